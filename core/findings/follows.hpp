// One cause, one report: which findings follow from an earlier one.
//
// A back end says what only it can know, in Diagnosis::memory and ::cause. When findings are worded, that
// becomes Finding::follows. That is kept as lists are merged and sifted, and last of all findings that have
// one verified remedy are joined. Without such evidence findings stay apart, however alike they look.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "findings/diagnosis.hpp"

namespace heisen::findings {

/// The findings of one process, in words.
std::vector<Finding> word_and_link(const std::vector<Diagnosis>& diagnoses);

/// Lets `change` drop, reorder and alter findings, and puts `follows` right afterwards.
void keeping_links(std::vector<Finding>& findings, const std::function<void()>& change);

/// Joins the findings that the same edits were shown to end.
void link_by_remedy(std::vector<Finding>& findings);

}  // namespace heisen::findings
