// What tests know about mirrored.cu, and about the marks in a program with a bug.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "backends/gpu/subjects.hpp"
#include "support/os/text.hpp"

namespace heisen::test {

/// One default run reports each at its marked lines.
inline const std::vector<SightedBug> mirrored_bugs = {{"last-block", Kind::out_of_bounds},
                                                      {"far-overrun", Kind::out_of_bounds},
                                                      {"null-pointer", Kind::out_of_bounds},
                                                      {"variable-overrun", Kind::out_of_bounds},
                                                      {"assertion", Kind::crash},
                                                      {"missing-barrier", Kind::shared_race},
                                                      {"later-node", Kind::shared_race},
                                                      {"ticket", Kind::global_race},
                                                      {"function-pointer", Kind::global_race},
                                                      {"stream-race", Kind::stream_race},
                                                      {"graph-race", Kind::stream_race},
                                                      {"graph-memset", Kind::stream_race},
                                                      {"use-after-free", Kind::use_after_free}};

struct MirroredRemedy {
  const char* name;
  std::string action;
};

inline const std::vector<MirroredRemedy> mirrored_remedies = {{"missing-barrier", "insert-barrier"},
                                                              {"later-node", "insert-barrier"},
                                                              {"ticket", "insert-fence"},
                                                              {"stream-race", "order-streams"}};

/// Of its remedy's first edit; empty unless that was verified.
inline std::string verified_action(const Finding& finding) {
  return finding.remedy && finding.remedy->verified ? finding.remedy->edits.at(0).action : "";
}

struct MirroredProgram {
  const char* name;
  const char* not_mirrored = nullptr;  ///< A kernel that cannot be.
};

inline const std::vector<MirroredProgram> mirrored_programs = {{"look-back"},
                                                               {"grid-barrier"},
                                                               {"other-stream", "receive"},
                                                               {"host-flag", "receive"},
                                                               {"host-learns"},
                                                               {"host-threads"},
                                                               {"objects", "measure"},
                                                               {"written-unseen"},
                                                               {"stale-graph", "gather"},
                                                               {"changed-graph"},
                                                               {"loop"}};

/// Whether it is an error that lies on lines whose comments hold the mark: on both of them, for a race.
inline bool is_error_at(const Finding& finding, const std::string& source, const std::string& mark) {
  const std::string text = os::read_file(source);
  const auto has_mark = [&](const Location& location) {
    std::size_t start = 0;
    for (std::uint32_t line = 1; line < location.line; ++line) start = text.find('\n', start) + 1;
    const std::string line = text.substr(start, text.find('\n', start) - start) + ' ';
    return location.line != 0 && line.find(' ' + mark + ' ', line.find("  //")) != std::string::npos;
  };
  const bool is_race = finding.kind == Kind::global_race || finding.kind == Kind::shared_race ||
                       finding.kind == Kind::stream_race;
  const std::size_t sides = is_race ? 2 : 1;
  return finding.severity == Severity::error && finding.locations.size() >= sides &&
         std::all_of(finding.locations.data(), finding.locations.data() + sides, has_mark);
}

/// Those that say what was not mirrored.
inline std::string not_mirrored(const std::vector<std::string>& notes) {
  std::string all;
  for (const std::string& note : notes)
    if (note.starts_with("not mirrored")) all += note + '\n';
  return all;
}

}  // namespace heisen::test
