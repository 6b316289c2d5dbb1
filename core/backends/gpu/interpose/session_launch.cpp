// What happens to a launch or a transfer in the trial phase.
#include <fmt/format.h>

#include "backends/common/replay.hpp"
#include "backends/gpu/interpose/gather.hpp"
#include "backends/gpu/interpose/session.hpp"

namespace heisen::gpu {

CUresult Session::launch_attentively(const Launch& launch, const std::function<CUresult()>& original) {
  std::unique_lock lock(m_mutex);
  begin_work();
  const std::shared_ptr<Kernel> kernel = m_program.kernel(launch.function, launch.return_address);
  using Choice = common::LaunchChooser::Choice;
  const auto &grid = launch.grid(), &block = launch.block();
  const Choice choice =
      m_chooser.choose(m_settings, kernel->name, {grid[0], grid[1], grid[2], block[0], block[1], block[2]});
  const bool is_checked = choice == Choice::check;
  m_journal.totals.filtered_out += choice == Choice::filtered_out;
  Mirroring::Pending pending;
  use_mirror(
      [&](Mirroring& mirroring) { pending = mirroring.before_launch(lock, kernel, launch, is_checked); });
  const auto note_attributes = [&](Mirroring& mirroring) { mirroring.note_attributes(launch, is_checked); };
  if (!is_checked) {
    lock.unlock();
    return mirrored(original(), note_attributes);
  }
  std::optional<TwinLaunch> twin = m_provoker.twin_launch(kernel, launch);
  Hold hold = m_provoker.hold(Act::launch, kernel->short_name, launch.caller, launch.config.hStream);
  const bool replays = m_settings.replay_passes > 1 && !kernel->is_nvidias();
  lock.unlock();

  // A hold is a kernel, and would stand between a dependent launch and the one that it overlaps.
  if (!launch.is_dependent()) hold.enqueue(launch.config.hStream);
  const bool provoked = twin && twin->enqueue(launch);
  if (provoked) m_ran_rewritten = true;
  // The original gives the very error that the program would have got.
  const CUresult result = after_launch(launch, provoked ? CUDA_SUCCESS : original());
  if (!pending.items.empty()) {
    pending.items.front().is_watched = provoked;
    finish_mirror(std::move(pending), launch.config.hStream, result);
  }
  if (mirrored(result, note_attributes) != CUDA_SUCCESS) return result;
  if (twin && !provoked) {
    const std::lock_guard relock(m_mutex);
    m_provoker.not_watched(kernel->short_name, "the driver refused to launch it rewritten");
  }
  if (replays) replay(launch, kernel, original);
  return result;
}

CUresult Session::after_launch(const Launch& launch, CUresult result) {
  if (result == CUDA_SUCCESS) {
    m_launches.fetch_add(1, std::memory_order_relaxed);
  } else if (common::refuses_launch(static_cast<common::Error>(result))) {
    const std::lock_guard lock(m_mutex);
    const std::shared_ptr<Kernel> kernel = m_program.kernel(launch.function, launch.return_address);
    if (kernel->is_nvidias() || !kernel->is_named_by(m_settings)) return result;
    const OwnCalls own_calls;
    m_refusals.add(static_cast<common::Error>(result), refused_launch(launch, *kernel, result));
    m_has_refusals = true;
    publish_news();
  }
  return result;
}

void Session::refused_by_runtime(const Launch& launch, CUresult error) {
  if (m_in_trial) after_launch(launch, error);
}

CUresult Session::after_error_query(CUresult result, bool clears) {
  // The engine's own look at the error, outside the trial, excuses nothing.
  if (result == CUDA_SUCCESS || !m_has_refusals || !m_in_trial) return result;
  const std::lock_guard lock(m_mutex);
  m_refusals.error_seen(static_cast<common::Error>(result));
  if (clears) m_refusals.error_cleared();
  publish_news();
  return result;
}

void Session::uncovered_launch(CUfunction function, const void* caller, const char* because) {
  if (!m_in_trial) return;
  const std::lock_guard lock(m_mutex);
  begin_work();
  const std::shared_ptr<Kernel> kernel = m_program.kernel(function, caller);
  if (!kernel->is_named_by(m_settings)) return;
  ++m_launches;
  if (!m_provoker.plan().features.empty()) m_provoker.not_watched(kernel->short_name, because);
}

void Session::hide_twin(CUDA_KERNEL_NODE_PARAMS& node) {
  const std::lock_guard lock(m_mutex);
  m_provoker.hide_twin(node);
}

void Session::hold_transfer(Act act, CUstream stream) {
  std::unique_lock lock(m_mutex);
  begin_work();
  Hold hold = m_provoker.hold(act, {}, {}, stream);
  lock.unlock();
  hold.enqueue(stream);
}

void Session::replay(const Launch& launch, const std::shared_ptr<Kernel>& kernel,
                     const std::function<CUresult()>& original) {
  const OwnCalls own_calls;
  if (is_capturing(launch.config.hStream)) {
    const std::lock_guard lock(m_mutex);
    return m_journal.add(Gap{Gap::Reason::replay_in_graph, kernel->short_name});
  }
  if (REAL(cuCtxSynchronize)() != CUDA_SUCCESS) return;

  bool faulted = false;
  const auto run_pass = [&]() -> std::optional<std::string> {
    CUresult error = original();
    if (error == CUDA_SUCCESS) error = REAL(cuCtxSynchronize)();
    faulted = error != CUDA_SUCCESS;
    return faulted ? std::optional(describe_error(error)) : std::nullopt;
  };
  const auto copy = [](void* to, const void* from, std::size_t bytes) {
    REAL(cuMemcpy)(reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from), bytes);
    REAL(cuCtxSynchronize)();
  };
  std::unique_lock lock(m_mutex);
  common::ReplayTarget target{m_allocations.replay_buffers(), run_pass, copy,
                              [&] { return line_of(launch, *kernel); }};
  if (m_allocations.are_all_in(current_context())) target.gather = gather_small;
  try {
    for (const common::ReplayBuffer& variable : m_program.variables(kernel))
      target.buffers.push_back(variable);
  } catch (const std::runtime_error& error) {
    return m_journal.error(fmt::format("{} cannot be replayed: {}", kernel->short_name, error.what()));
  }
  const std::uint32_t passes = m_settings.replay_passes;
  const bool must_hold = m_settings.replay_must_hold;
  lock.unlock();

  std::optional<Diagnosis> finding = common::replay_launch(target, passes, must_hold);
  lock.lock();
  m_fault_reported |= faulted;
  if (finding) m_journal.add(std::move(*finding));
  publish_news();
}

}  // namespace heisen::gpu
