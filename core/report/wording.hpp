// What every format says in the same words.
#pragma once

#include <span>
#include <string>

#include "heisen/result.hpp"

namespace heisen::report {

enum class Tone : std::uint8_t { plain, strong, faint, good, doubtful, bad };

Tone tone_of(Outcome outcome);
Tone tone_of(Verdict verdict);
Tone tone_of(Severity severity);

bool is_race(Kind kind);
/// The variant did what its scenario says that it does.
bool is_expected(Outcome outcome);
/// Whether the device stood in the way, for the reason in `cannot_show_because`.
bool is_excused(Outcome outcome);

/// A sentence each.
std::string_view meaning_of(Kind kind);
std::string_view meaning_of(Outcome outcome);

/// Two significant digits of the distance from 0 or from 100, whichever is nearer.
std::string percent(double fraction);
/// "3 of 32".
std::string count_text(Rate rate);
/// "9.4% (2.0% to 25%)", or "below 8.9%" when none failed. Empty with no trials.
std::string rate_text(Rate rate);

/// "buggy: global-race" or "fixed".
std::string role_text(std::optional<Kind> bug);
/// "lost-update ids=4096".
std::string title_of(const ScenarioResult& scenario);
/// "global-race on bins[17] (4 bytes)".
std::string headline_of(const Finding& finding);
/// "by block 0, thread 5 in count_plain<<<8, 64>>>", and the stream if it has one; may be empty.
std::string actor_text(const Location& location);
/// "lost_update.cu:3" or "(no line)".
std::string line_text(const Location& location);
std::string line_text(const StackFrame& frame);
/// "called from main".
std::string caller_text(const StackFrame& caller);

/// Those that follow from `findings[cause]`.
std::vector<const Finding*> followers_of(const std::vector<Finding>& findings, std::size_t cause);
/// Whether it is among the followers of another, and so has no place of its own.
bool is_folded(const std::vector<Finding>& findings, std::size_t index);
/// "4 more findings have this cause".
std::string followers_text(std::size_t count);

/// An edit's statement, indented like its line; empty for an edit that inserts none.
std::string inserted_line(const SourceEdit& edit, std::span<const SourceFile> sources);

/// "2 errors", "0 warnings", "5 launches"; or the count of each outcome.
std::vector<std::string> totals_of(const Result& result);
/// "cpu back end", the device, "seed 7", "shard 0/2".
std::vector<std::string> circumstances_of(const Result& result);

}  // namespace heisen::report
