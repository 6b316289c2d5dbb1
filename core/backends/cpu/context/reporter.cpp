#include "backends/cpu/context/reporter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "backends/cpu/host_watch/machine_code.hpp"

namespace heisen::context {
namespace {

constexpr int ended_status = 4;
constexpr std::size_t failed_calls_noted = 5;

}  // namespace

std::string describe(const cpu::HostCall& call) {
  const Spot place = call.stack.user_line();
  return place.file.empty() ? call.name : fmt::format("{} at {}:{}", call.name, place.file, place.line);
}

Reporter::Reporter(common::Journal& journal, detectors::Checker& checker, cpu::Device& device)
    : m_journal(journal), m_checker(checker), m_device(device) {
  m_device.set_memory_model(m_checker.memory_model());
  configure(is_linked() ? journal.link()->settings() : protocol::BackendSettings{});
  if (!is_linked()) return;
  m_checker.allow_reruns();
  m_device.set_shortcut(m_checker.parallel_pass());
  m_device.set_pulse([this](const cpu::Activity& activity) { m_heartbeat.beat(activity); });
}

void Reporter::configure(const protocol::BackendSettings& settings) {
  m_settings = settings;
  m_checker.configure(settings);
  m_device.configure(settings);
  m_device.outlive_gaps(outlives_gaps());
}

void Reporter::call_failed(const cpu::HostCall& call, Error error, const char* error_name) {
  if (!is_linked()) return;
  if (m_settings.checks && host_watch::ignores_result(call.stack)) {
    m_refusals.add(error, common::failed_call(call.spot(Act::none), error_name));
  } else if (m_failed_calls.size() < failed_calls_noted &&
             std::ranges::count(m_failed_calls, call.stack) == 0) {
    m_failed_calls.push_back(call.stack);
    note(fmt::format("{} returned {}", describe(call), error_name));
  }
}

void Reporter::count_launch() {
  if (++m_journal.totals.launches == 1) m_journal.flush();
}

bool Reporter::admit(const cpu::Launch& launch) {
  using Choice = common::LaunchChooser::Choice;
  const auto &grid = launch.grid, &block = launch.block;
  const Choice choice = m_chooser.choose(m_settings, cpu::Device::describe(*launch.kernel).name,
                                         {grid[0], grid[1], grid[2], block[0], block[1], block[2]});
  if (choice == Choice::check) count_launch();
  m_journal.totals.filtered_out += choice == Choice::filtered_out;
  return choice == Choice::check;
}

// A wait may outlast the check's patience, and what the program has printed must not die in its buffer.
void Reporter::begin_wait() const {
  if (!is_linked() || ftrylockfile(stdout) != 0) return;
  std::fflush(stdout);
  funlockfile(stdout);
}

void Reporter::expect_work() {
  if (!std::exchange(m_journal.totals.work_pending, true)) m_journal.flush();
}

void Reporter::unsupported(const std::string& what) {
  note_unsupported(what);
  stop(Error::not_supported);
}

void Reporter::cannot_run(std::string why, Error code) {
  m_journal.error(std::move(why));
  stop(code);
}

void Reporter::stop(Error code) {
  end_program();
  m_sticky_error = code;
  throw Refusal{code, true};
}

void Reporter::end_program() {
  if (!is_linked()) return;
  m_journal.totals.ended_program = true;
  publish_last();
  std::cout.flush();
  const std::string output = m_device.take_output();
  std::fwrite(output.data(), 1, output.size(), stdout);
  fcloseall();  // Unlike fflush, it does not wait for a thread that is reading a stream.
  std::_Exit(ended_status);
}

void Reporter::publish_last() {
  m_heartbeat.rest();
  if (!m_why_nothing_ran.empty() && m_journal.totals.launches == 0) m_journal.error(m_why_nothing_ran);
  m_journal.totals.steps = m_device.steps() - m_steps_collected;
  m_journal.totals.work_pending = m_device.has_unfinished_work() && !m_device.halt();
  m_journal.flush();
}

std::string Reporter::collect() {
  publish_last();
  m_checker.forget_sightings();
  m_refusals.forget_all();
  m_why_nothing_ran.clear();
  m_steps_collected = m_device.steps();
  return m_journal.take();
}

}  // namespace heisen::context
