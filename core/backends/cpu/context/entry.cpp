#include "backends/cpu/context/entry.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "backends/cpu/context/launches.hpp"
#include "backends/cpu/host_watch/crash_handler.hpp"
#include "backends/cpu/host_watch/edge_watch.hpp"
#include "backends/cpu/host_watch/fault_handler.hpp"
#include "backends/cpu/host_watch/machine_code.hpp"
#include "backends/cpu/host_watch/sleeps.hpp"

namespace heisen::context {
namespace {

std::atomic<Context*> instance = nullptr;
std::atomic<bool> device_in_use = false;
/// A child that was forked from a process with a device cannot use CUDA, as on a real one.
bool is_orphan = false;
/// Tells apart a child of vfork, which shares this memory and gets no fork handlers.
pid_t owning_process = 0;
thread_local bool locked_for_fork = false;

void before_fork() {
  locked_for_fork = !is_orphan && !Gate::is_held_here();
  if (!locked_for_fork) return;
  instance.load()->gate.lock();
  instance.load()->guard.open_all();
}

void after_fork_in_parent() {
  if (locked_for_fork) instance.load()->gate.unlock();
}

void after_fork_in_child() {
  owning_process = getpid();
  is_orphan = device_in_use;
  if (is_orphan) return host_watch::HostWatch::make_current(nullptr);
  after_fork_in_parent();
}

void prepare_for_the_end(const Context& context) {
  // Registered now, it runs before the destructors of the statics that are made so far.
  std::atexit(finish_work);
  if (context.reporter.is_linked()) host_watch::install_crash_handlers();
}

std::vector<host_watch::Span> edges_to_watch(Context& context) {
  const bool is_worth_it = !context.guard.edges().empty() && context.reporter.settings().checks &&
                           host_watch::edge_watch::is_worth_a_spell() &&
                           !context.work_queue.has_other_threads();
  return is_worth_it ? context.guard.edges() : std::vector<host_watch::Span>{};
}

Error run_guarded(Context& context, const Entry& entry, Error (*run)(Context&, void*), void* body) {
  try {
    // The back end's own entries, such as registration, do not start the driver.
    if (entry.error_name != nullptr || entry.needs == Needs::device)
      context.contexts.bind(entry.binding, entry.needs == Needs::device);
    if (entry.needs == Needs::device) {
      if (!device_in_use.exchange(true)) prepare_for_the_end(context);
      enter_context(context, Contexts::current());
      context.work_queue.limit_backlog();
      context.work_queue.require_health();
    }
    return run(context, body);
  } catch (const std::bad_alloc&) {
    context.reporter.cannot_run("the CPU back end ran out of host memory", Error::out_of_memory);
  } catch (const std::exception& error) {
    context.reporter.cannot_run(fmt::format("the CPU back end failed: {}", error.what()), Error::unknown);
  }
}

Error run_and_report(Context& context, const Entry& entry, Error (*run)(Context&, void*), void* body) {
  try {
    return run_guarded(context, entry, run, body);
  } catch (const RefusedLaunch& refused) {
    const Error code = refused.limit.code;
    if (entry.error_name == nullptr) return code;
    const bool has_result = refused.has_result && !host_watch::ignores_result(findings::HostStack::capture());
    context.reporter.refusals().add(
        code, common::refused_launch(refused.launch, refused.limit, entry.error_name(code), has_result));
    return code;
  } catch (const Refusal& refusal) {
    if (entry.error_name != nullptr && !refusal.is_reported)
      context.reporter.call_failed({entry.name, findings::HostStack::capture()}, refusal.code,
                                   entry.error_name(refusal.code));
    return refusal.code;
  }
}

}  // namespace

Context& Context::get() {
  static Context* const context = [] {
    // Not on the heap, whose pages the program may register.
    alignas(Context) static std::array<std::byte, sizeof(Context)> room;
    instance = new (room.data()) Context;
    share_facts_with_kernels(*instance);
    host_watch::HostWatch::make_current(&instance.load()->watch);
    owning_process = getpid();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    return instance.load();
  }();
  return *context;
}

Context* Context::existing() { return is_orphan ? nullptr : instance.load(); }

Error enter_erased(const Entry& entry, Error (*run)(Context&, void*), void* body) {
  if (is_orphan) return Error::not_initialized;
  if (Gate::is_held_here()) return Error::not_permitted;  // From a host callback.
  Context& context = Context::get();
  std::unique_lock lock(context.gate);
  context.background.notice_call();
  context.guard.catch_up();
  const std::uint64_t enqueued = context.work_queue.enqueued();
  const Error result = run_and_report(context, entry, run, body);
  if (context.work_queue.enqueued() != enqueued) host_watch::expect_first_sleep();
  if (context.guard.watches_anything()) host_watch::install_fault_handlers();
  context.background.start_if_needed();
  const auto edges = edges_to_watch(context);
  lock.unlock();
  if (!edges.empty()) host_watch::edge_watch::start(edges);
  return result;
}

void give_up_on(Context& context, const std::string& unsupported) {
  context.work_queue.run_until_stalled();
  context.reporter.unsupported(unsupported);
}

void finish_work() {
  if (Context::existing() == nullptr || owning_process != getpid()) return;
  enter({}, [](Context& context) {
    // A thread that exits while another waits for the device does not mean to wait as well.
    if (!context.work_queue.has_waiters()) context.work_queue.synchronize(nullptr);
  });
  enter({}, [](Context& context) { context.reporter.publish_last(); });
}

}  // namespace heisen::context
