// One cause, one report: which findings follow from an earlier one.
//
// A back end says what only it can know, in clues. When a process's findings are worded, the clues become
// Finding::follows. That is kept as lists are merged and sifted, and last of all findings that have one
// verified remedy are joined. Without such evidence findings stay apart, however alike they look.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "findings/diagnosis.hpp"

namespace heisen::findings {

/// Names the memory that a diagnosis is about, where no allocation's line does.
void add_memory_clue(Diagnosis& diagnosis, std::string name);
/// Says that it comes of the overrun at `access`, or of what caused that.
void add_cause_clue(Diagnosis& diagnosis, Spot access);
/// A clue travels among the locations, and no report shows it.
bool is_clue(const Spot& spot);

/// The findings of one process, in words.
std::vector<Finding> word_and_link(const std::vector<Diagnosis>& diagnoses);

/// Lets `change` drop, reorder and alter findings, and puts `follows` right afterwards.
void keeping_links(std::vector<Finding>& findings, const std::function<void()>& change);

/// Joins the findings that the same edits were shown to end.
void link_by_remedy(std::vector<Finding>& findings);

}  // namespace heisen::findings
