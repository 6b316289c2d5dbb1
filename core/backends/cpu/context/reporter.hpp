#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/common/launch_chooser.hpp"
#include "backends/common/refusals.hpp"
#include "backends/cpu/context/heartbeat.hpp"
#include "backends/cpu/context/refusal.hpp"
#include "backends/cpu/detectors/checker.hpp"
#include "backends/cpu/device/device.hpp"

namespace heisen::context {

/// The call's name, with its line where that is known.
std::string describe(const cpu::HostCall& call);

/// Joins what the checks and the context find into one report, and keeps `check` told of it.
class Reporter {
 public:
  Reporter(common::Journal& journal, detectors::Checker& checker, cpu::Device& device);

  const protocol::BackendSettings& settings() const { return m_settings; }
  /// True under `check`.
  bool is_linked() const { return m_journal.link().has_value(); }
  void configure(const protocol::BackendSettings& settings);

  void add(Diagnosis finding) { m_journal.add(std::move(finding)); }
  void note(std::string text) { m_journal.note(std::move(text)); }
  void add(Gap gap) { m_journal.add(std::move(gap)); }
  void note_unsupported(const std::string& what) { add({Gap::Reason::unsupported, what}); }
  /// Under `check`: a warning if the program throws the result away, until it asks for the error. Else a
  /// note, for the first few.
  void call_failed(const cpu::HostCall& call, Error error, const char* error_name);
  void count_launch();
  /// Counts the launch, and returns whether it is to be checked.
  bool admit(const cpu::Launch& launch);
  /// Call these as the host begins and ends a wait in a call.
  void begin_wait() const;
  void end_wait() { m_heartbeat.rest(); }
  /// Whether the run goes on after a launch that cannot be executed. Only the checks can tell what depends on
  /// it.
  bool outlives_gaps() const { return is_linked() && m_settings.checks; }
  std::uint64_t times_host_was_misled() const { return m_journal.times_host_was_misled(); }
  bool has_lost_launches() const { return m_journal.totals.ended_program; }
  /// The run's error, should no launch at all turn out to be executed.
  void fail_if_nothing_runs(std::string why) { m_why_nothing_ran = std::move(why); }
  /// Call it after the device has run.
  void run_reruns() { m_checker.run_reruns(); }
  /// Until the last report, enqueued work counts as possibly unchecked.
  void expect_work();

  common::Refusals& refusals() { return m_refusals; }

  /// These end the run: under `check` with the process, in a worker with a sticky error.
  [[noreturn]] void unsupported(const std::string& what);
  [[noreturn]] void cannot_run(std::string why, Error code);
  /// The error that every call has returned since one of those two.
  Error sticky_error() const { return m_sticky_error; }
  /// Returns only in a worker.
  void end_program();

  /// All records since the last call.
  std::string collect();
  void publish_last();

 private:
  [[noreturn]] void stop(Error code);

  common::Journal& m_journal;
  detectors::Checker& m_checker;
  cpu::Device& m_device;
  protocol::BackendSettings m_settings;
  common::LaunchChooser m_chooser;
  Heartbeat m_heartbeat{m_journal, m_settings};
  common::Refusals m_refusals{m_journal};
  std::vector<findings::HostStack> m_failed_calls;
  std::uint64_t m_steps_collected = 0;
  std::string m_why_nothing_ran;
  Error m_sticky_error = Error::none;
};

}  // namespace heisen::context
