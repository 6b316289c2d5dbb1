#include "backends/cpu/detectors/remedies/stream_order.hpp"

#include <algorithm>
#include <cstring>

#include "backends/cpu/detectors/remedies/outline.hpp"
#include "backends/cpu/detectors/stream_names.hpp"
#include "backends/cpu/detectors/wording.hpp"
#include "findings/advice/faults.hpp"
#include "findings/advice/races.hpp"
#include "findings/benign.hpp"
#include "findings/changes.hpp"

namespace heisen::detectors {
namespace {

/// Innermost first.
std::vector<StackFrame> lines_of_spot(const Spot& spot) {
  std::vector<StackFrame> lines;
  if (spot.line != 0) lines.push_back({spot.file, spot.line});
  for (const StackFrame& caller : spot.stack) lines.push_back({caller.file, caller.line});
  return lines;
}

std::vector<StackFrame> lines_of_call(const cpu::Task& task) {
  const bool is_launch = std::holds_alternative<cpu::Launch>(task.submission.work);
  return lines_of_spot(is_launch ? locate_launch(task) : locate_call(task.submission.call, Act::none));
}

bool may_poll(const cpu::Task& task) {
  const auto* launch = std::get_if<cpu::Launch>(&task.submission.work);
  if (launch == nullptr) return std::holds_alternative<cpu::HostFunction>(task.submission.work);
  const cpu::Kernel& kernel = *launch->kernel;
  const auto polls = [](const cpu::Op& op) {
    return op.code == cpu::Code::call || (op.may_poll && op.is_strong_read() &&
                                          op.space != cpu::Space::shared && !op.is_compare_exchange());
  };
  return kernel.features.sees_schedule && !findings::is_library_code({kernel.info.name, {}}) &&
         std::ranges::any_of(kernel.entry->ops, polls);
}

/// In the order in which they were enqueued.
std::pair<const cpu::Task*, const cpu::Task*> by_id(const cpu::Task& one, const cpu::Task& other) {
  return one.id < other.id ? std::pair(&one, &other) : std::pair(&other, &one);
}

std::optional<Mend> wait_between(const cpu::Task& one, const cpu::Task& other) {
  // A node's line is where it was captured or added. That says neither when it runs, nor in which launch of
  // its graph.
  if (one.nesting || other.nesting || is_part_of_graph(one) || is_part_of_graph(other)) return std::nullopt;
  const auto [first, second] = by_id(one, other);
  // Memory cannot be used after its free or before its allocation, in whatever order.
  if (std::holds_alternative<cpu::Release>(first->submission.work) ||
      std::holds_alternative<cpu::Acquire>(second->submission.work))
    return std::nullopt;
  const std::vector<StackFrame> earlier = lines_of_call(*first), later = lines_of_call(*second);
  if (earlier.empty() || later.empty()) return std::nullopt;
  // Where both come through one helper, its callers tell them apart.
  auto [awaited, waiting] = std::mismatch(earlier.begin(), earlier.end(), later.begin(), later.end());
  if (awaited == earlier.end() || waiting == later.end())
    std::tie(awaited, waiting) = std::pair(earlier.begin(), later.begin());
  return Mend{.edits = {{Change::order_streams, EditPlace::before, waiting->file, waiting->line, *awaited}},
              .verified = pthread_equal(first->submission.call.thread, second->submission.call.thread) != 0 &&
                          !may_poll(*first)};
}

/// As far before the access as leaves the call above it; or else just after the call.
std::optional<Edit> place_wait(const std::vector<StackFrame>& call, const Spot& access,
                               bool may_leave_loops) {
  std::optional<Edit> edit;
  const auto wait_at = [&](const Statement& statement, EditPlace side, const std::string& file) {
    edit = {statement.is_python ? Change::wait_for_stream : Change::wait_for_device, side, file,
            side == EditPlace::before ? statement.first_line : statement.last_line, call.front()};
  };
  const std::vector<const Statement*> around = outline_of(access.file).around(access.line);
  for (const Statement* statement : around) {
    const auto is_within = [&](const StackFrame& frame) {
      return frame.file == access.file && statement->holds(frame.line);
    };
    const bool is_loop = statement->form == Statement::Form::loop;
    if (!statement->can_precede || std::ranges::any_of(call, is_within) || (is_loop && !may_leave_loops))
      continue;
    wait_at(*statement, EditPlace::before, access.file);
    if (is_loop) break;
  }
  if (edit || !may_leave_loops) return edit;
  const std::vector<const Statement*> at_call = outline_of(call.front().file).around(call.front().line);
  const bool is_on_its_line = call.front().line == access.line && call.front().file == access.file;
  if (is_on_its_line) return std::nullopt;
  if (!at_call.empty() && at_call.back()->can_follow && !at_call.back()->jumps)
    wait_at(*at_call.back(), EditPlace::after, call.front().file);
  if (!edit && around.empty())
    edit = {Change::wait_for_stream, EditPlace::before, access.file, access.line, call.front()};
  return edit;
}

std::optional<Mend> wait_on_host(const cpu::Task& work, const Spot& access, bool may_any_poll) {
  const std::vector<StackFrame> call = lines_of_call(work);
  if (work.nesting || call.empty() || access.line == 0) return std::nullopt;
  // A graph may be launched anywhere, into any stream.
  const bool is_in_graph = is_part_of_graph(work);
  std::optional<Edit> edit = place_wait(call, access, !is_in_graph);
  if (!edit || (is_in_graph && edit->change != Change::wait_for_device)) return std::nullopt;
  if (is_in_graph) edit->other = {};
  if (may_any_poll && !is_in_graph) edit->change = Change::wait_for_stream;
  const bool may_hang = may_poll(work) || (may_any_poll && is_in_graph);
  return Mend{.edits = {*edit},
              .verified = pthread_equal(work.submission.call.thread, pthread_self()) != 0 && !may_hang};
}

std::vector<cpu::Address> words_given_to(const cpu::Work& work) {
  if (const auto* copy = std::get_if<cpu::Copy>(&work)) return {copy->to, copy->from};
  if (const auto* fill = std::get_if<cpu::Fill>(&work)) return {fill->to};
  const auto* launch = std::get_if<cpu::Launch>(&work);
  std::vector<cpu::Address> words(launch != nullptr ? launch->parameters.size() / sizeof(cpu::Address) : 0);
  if (!words.empty())
    std::memcpy(words.data(), launch->parameters.data(), words.size() * sizeof(cpu::Address));
  return words;
}

}  // namespace

OrderSeeker::OrderSeeker(Inquiry& inquiry) : Detector(inquiry) {
  m_sightings.listen([this](const Sightings::Key&, const Contenders& contenders, Diagnosis& finding) {
    if (m_settings.remedies && finding.severity == Severity::error) mend(contenders, finding);
  });
}

void OrderSeeker::note_start(cpu::Task& task) {
  constexpr std::size_t most_remembered = 1024;
  if (!m_settings.remedies || (!m_started.empty() && m_started.back().task.lock().get() == &task)) return;
  if (m_started.size() == most_remembered) m_started.pop_front();
  m_started.push_back({task.weak_from_this(), words_given_to(task.submission.work)});
  for (auto pair = m_pairs.begin(); pair != m_pairs.end();) {
    const bool is_done = add_to(*pair, m_started.back());
    if (is_done) m_sightings.revise(pair->finding);
    pair = is_done ? m_pairs.erase(pair) : pair + 1;
  }
}

void OrderSeeker::note_use(const cpu::Task& task, const cpu::Region* region) {
  m_use_of_freed = {};
  const cpu::Allocation* allocation = region != nullptr ? cpu::as_allocation(*region) : nullptr;
  if (allocation == nullptr || !allocation->freed) return;
  // The free has run first, though it may have been enqueued last.
  const auto free = std::find_if(m_started.rbegin(), m_started.rend(), [&](const Started& started) {
    const auto ticket = started.task.lock();
    const auto* release = ticket ? std::get_if<cpu::Release>(&ticket->submission.work) : nullptr;
    return release != nullptr && release->allocation == allocation->base;
  });
  if (free != m_started.rend()) m_use_of_freed = {&task, free->task.lock().get(), region};
}

bool OrderSeeker::add_to(Pair& pair, const Started& started) {
  constexpr std::size_t most_tasks = 16;
  const auto task = started.task.lock();
  if (!task) return false;
  const findings::HostStack& call = task->submission.call.stack;
  std::vector<Pair::Use>& uses = call == pair.earlier_call ? pair.earlier : pair.later;
  if ((call != pair.earlier_call && call != pair.later_call) || uses.size() == most_tasks) return false;
  uses.push_back({task, started.words});
  std::erase_if(uses.back().pointers, [&](cpu::Address word) { return word - pair.base >= pair.bytes; });

  for (const Pair::Use& again : pair.earlier) {
    for (const Pair::Use& between : pair.later) {
      const auto had_same_memory = [&](const Pair::Use& before) {
        return before.task->id < between.task->id && before.pointers == again.pointers;
      };
      if (between.task->id > again.task->id || between.task->precedes(*again.task) ||
          std::ranges::none_of(pair.earlier, had_same_memory))
        continue;
      if (const std::optional<Mend> opposite = wait_between(*between.task, *again.task))
        pair.finding.mend = findings::join(*pair.finding.mend, *opposite);
      return true;
    }
  }
  return false;
}

void OrderSeeker::mend(const Contenders& contenders, Diagnosis& finding) {
  constexpr std::size_t most_pairs = 16;
  const auto advises = [&](Advice advice) { return finding.advice == std::vector{advice}; };
  const auto [one, other, region] =
      advises(FaultAdvice::free_after_last_use_on_stream) ? m_use_of_freed : contenders;
  if (advises(RaceAdvice::wait_before_host_access)) {
    // With a task on both sides it is a callback, which cannot wait.
    if (one != nullptr && other != nullptr) return;
    const bool may_any_poll = std::ranges::any_of(m_started, [](const Started& started) {
      const auto task = started.task.lock();
      return task && task->acknowledged_at == cpu::Task::never && may_poll(*task);
    });
    finding.mend = wait_on_host(one != nullptr ? *one : *other, finding.locations.at(one == nullptr ? 0 : 1),
                                may_any_poll);
    return;
  }
  if (one == nullptr || other == nullptr || one == other) return;
  if (finding.kind != Kind::use_after_free && !advises(RaceAdvice::order_streams)) return;
  finding.mend = wait_between(*one, *other);
  const auto [first, second] = by_id(*one, *other);
  Pair pair{finding, first->submission.call.stack, second->submission.call.stack, region->base,
            region->bytes};
  if (!finding.mend || finding.kind == Kind::use_after_free || pair.earlier_call == pair.later_call) return;
  const bool is_done =
      std::ranges::any_of(m_started, [&](const Started& started) { return add_to(pair, started); });
  finding.mend = pair.finding.mend;
  if (is_done) return;
  if (m_pairs.size() == most_pairs) m_pairs.pop_front();
  m_pairs.push_back(std::move(pair));
}

}  // namespace heisen::detectors
