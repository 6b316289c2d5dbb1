// What a long check says before it is over.
#pragma once

#include <functional>
#include <set>

#include "engine/flags/choices.hpp"
#include "findings/evidence.hpp"
#include "protocol/check_link.hpp"
#include "support/os/process.hpp"

namespace heisen::programs {

/// The terminal on which a back end may show its progress; empty for none.
std::string terminal_for_progress(const flags::Choices& choices);

/// For the gap of a run that was cut short: where it was, and what would help. Empty if that is not known.
std::string explain_stop(const protocol::LaunchProgress& latest, const protocol::BackendSettings& settings);

/// Prints the findings of a run on standard error as they come, once it has gone on for a while.
class Commentary {
 public:
  /// `prepare` puts right the paths and sources of a result.
  Commentary(const flags::Choices& choices, findings::Criteria criteria,
             std::function<void(Result&)> prepare);

  /// Call it often, from one thread.
  void follow(const protocol::CheckFolder& folder);

 private:
  findings::Criteria m_criteria;
  std::function<void(Result&)> m_prepare;
  bool m_on_terminal;
  os::Clock::time_point m_next_look;
  std::set<std::string> m_printed;  ///< Identities.
};

}  // namespace heisen::programs
