// The parts of the HTML page.
#pragma once

#include "report/markup.hpp"
#include "report/sweeps.hpp"
#include "report/wording.hpp"

namespace heisen::report {

Markup page_style();
std::string_view class_of(Tone tone);
Markup badge(std::string_view text, Tone tone);

/// Errors, gaps and notes.
Markup remarks_list(const Evidence& evidence);

/// The first few are unfolded.
Markup findings_list(const Evidence& evidence, const Result& result);

/// The two sides of a race or of a split barrier, and the barriers around them. Empty for other findings.
/// A GPU does not count barriers.
Markup threads_picture(const Finding& finding, bool barriers_counted, std::span<const SourceFile> sources);

/// One scenario, at one setting or at all those of a sweep.
Markup scenario_section(Settings settings, std::size_t number, const Result& result);

}  // namespace heisen::report
