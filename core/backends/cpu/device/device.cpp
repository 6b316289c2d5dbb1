#include "backends/cpu/device/device.hpp"

#include <cstring>
#include <deque>
#include <utility>

#include "backends/cpu/device/code/program.hpp"
#include "backends/cpu/device/memory/fresh_managed.hpp"
#include "backends/cpu/device/schedule/dispatcher.hpp"
#include "backends/cpu/device/schedule/rehearsal.hpp"
#include "backends/cpu/device/schedule/task_graph.hpp"
#include "backends/cpu/device/schedule/transfers.hpp"

namespace heisen::cpu {

struct Machine {
  explicit Machine(Observer& observer) : environment{&observer, memory} { restart(); }

  /// Drops whatever is running, and starts all that is seeded afresh.
  void restart() {
    Random seeds(settings.seed);
    dispatcher.reset();
    dispatcher.emplace(environment, by_policy(settings.policy), seeds.next(), [this](Task& task) {
      for (Task* ready : tasks.end(task, environment.nanoseconds)) dispatcher->add(*ready);
    });
    dispatcher->try_shortcut = [this](Task& task, std::uint64_t seed) { return try_shortcut(task, seed); };
    memory.reseed(seeds.next());
    environment.memory_model = settings.weak_memory ? memory_model : nullptr;
    if (memory_model != nullptr) memory_model->restart(seeds.next());
    steps_at_restart = steps;
  }

  std::optional<std::uint64_t> try_shortcut(Task& task, std::uint64_t seed) {
    if (!shortcut || !will_acknowledge || task.nesting || tasks.has_early_starts() ||
        tasks.has_work_beside(task))
      return std::nullopt;
    const std::uint64_t budget = settings.step_budget;
    return shortcut({task, environment.launches_started, memory, seed,
                     budget != 0 ? budget - (steps - steps_at_restart) : ~std::uint64_t{0}, pulse});
  }

  void pulse_if_due() {
    constexpr std::uint64_t steps_between_pulses = 1 << 16;
    if (steps < next_pulse || !pulse) return;
    if (const std::optional<Activity> activity = dispatcher->activity()) {
      next_pulse = steps + steps_between_pulses;
      pulse(*activity);
    }
  }

  /// No work will run any more, so none is left waiting.
  void stop(Halt reason) {
    halt = reason;
    restart();
    tasks.abandon();
  }

  GlobalMemory memory{};
  Environment environment;
  std::deque<Program> programs{};
  TaskGraph tasks{};
  protocol::BackendSettings settings{};
  std::optional<Dispatcher> dispatcher{};
  std::optional<Halt> halt{};
  std::uint64_t steps = 0, steps_at_restart = 0, next_pulse = 0;
  MemoryModel* memory_model = nullptr;
  Pulse pulse{};
  Shortcut shortcut{};
  bool will_acknowledge = false;
};

namespace {

AllocationInfo summary_of(const Allocation& allocation) {
  return {allocation.base,
          allocation.bytes,
          allocation.kind,
          allocation.freed.has_value(),
          std::max<std::size_t>(allocation.element_bytes, 1),
          allocation.name};
}

}  // namespace

Device::Device(Observer& observer) : m_machine(std::make_unique<Machine>(observer)) {}
Device::~Device() = default;

void Device::configure(const protocol::BackendSettings& settings) {
  Machine& machine = *m_machine;
  machine.settings = settings;
  if (machine.tasks.has_unfinished()) return;
  machine.restart();
  machine.environment.nanoseconds = 0;
}

void Device::set_memory_model(MemoryModel& model) { m_machine->memory_model = &model; }
void Device::set_pulse(Pulse pulse) { m_machine->pulse = std::move(pulse); }
void Device::set_shortcut(Shortcut shortcut) { m_machine->shortcut = std::move(shortcut); }
void Device::outlive_gaps(bool outlives) { m_machine->environment.outlives_gaps = outlives; }

void Device::set_facts(DeviceFacts facts) { m_machine->environment.facts = std::move(facts); }

std::uint64_t Device::id_of(const Ticket& ticket) { return ticket->id; }

Program& Device::load(std::vector<ptx::Module> modules) {
  return m_machine->programs.emplace_back(std::move(modules), m_machine->memory);
}

Kernel* Device::find_kernel(Program& program, std::string_view name) { return program.find_kernel(name); }

const KernelInfo& Device::describe(const Kernel& kernel) { return kernel.info; }

std::optional<AllocationInfo> Device::find_variable(Program& program, std::string_view name) {
  const Allocation* allocation = program.find_variable(name);
  return allocation != nullptr ? std::optional(summary_of(*allocation)) : std::nullopt;
}

Address Device::allocate(MemoryKind kind, std::size_t bytes, const HostCall& call) {
  Allocation* allocation = m_machine->memory.allocate(kind, bytes, {call});
  if (allocation == nullptr) return 0;
  if (kind == MemoryKind::managed) mark_as_fresh(*allocation);
  m_machine->environment.observer->allocated(*allocation);
  return allocation->base;
}

Address Device::allocate_recurring(std::size_t bytes, const HostCall& call) {
  Allocation* allocation = m_machine->memory.allocate(MemoryKind::device, bytes, {call});
  if (allocation == nullptr) return 0;
  allocation->recurs = true;
  m_machine->memory.release(*allocation, {call});
  return allocation->base;
}

Address Device::reserve(std::size_t bytes, std::size_t alignment, Address wanted) {
  return m_machine->memory.reserve(bytes, alignment, wanted);
}

void Device::unreserve(Address address) { m_machine->memory.unreserve(address); }
bool Device::is_reserved(Address address) const { return m_machine->memory.is_reserved(address); }
void Device::move_allocation(Address from, Address to) { m_machine->memory.move(from, to); }

void Device::register_host(Address address, std::size_t bytes, const HostCall& call, bool read_only) {
  Allocation& allocation = m_machine->memory.register_host(address, bytes, {call});
  allocation.read_only = read_only;
  m_machine->environment.observer->allocated(allocation);
}

void Device::release(Address address, const HostCall& call) {
  Allocation* allocation = m_machine->memory.owner(address);
  if (allocation == nullptr || allocation->base != address || allocation->is_variable) return;
  if (allocation->freed) return m_machine->environment.observer->freed_twice(*allocation, call);
  m_machine->memory.release(*allocation, {call});
}

std::optional<AllocationInfo> Device::find_allocation(Address address) const {
  const Allocation* allocation = m_machine->memory.owner(address);
  if (allocation == nullptr || address - allocation->base >= std::max<std::size_t>(allocation->bytes, 1))
    return std::nullopt;
  return summary_of(*allocation);
}

std::vector<AllocationInfo> Device::allocations() const {
  std::vector<AllocationInfo> result;
  for (const Allocation* allocation : m_machine->memory.live()) result.push_back(summary_of(*allocation));
  return result;
}

void Device::name_allocation(Address address, std::size_t element_bytes, std::string name) {
  if (Allocation* allocation = m_machine->memory.owner(address)) {
    allocation->name = std::move(name);
    allocation->element_bytes = element_bytes;
  }
}

std::size_t Device::bytes_allocated() const { return m_machine->memory.device_bytes(); }

void Device::set_heap_limit(std::size_t bytes) { m_machine->memory.set_heap_limit(bytes); }

void Device::copy_unobserved(Address to, Address from, std::size_t bytes) {
  const std::byte* source = bytes_at(span_at(m_machine->memory, from, bytes), from, false);
  std::byte* target = source != nullptr ? bytes_at(span_at(m_machine->memory, to, bytes), to, true) : nullptr;
  if (target != nullptr) std::memmove(target, source, bytes);
}

Ticket Device::enqueue(Submission submission) {
  Machine& machine = *m_machine;
  Ticket task = machine.tasks.add(std::move(submission));
  if (machine.halt) {
    machine.tasks.abandon();
  } else if (task->unfinished_predecessors == 0) {
    machine.dispatcher->add(*task);
  }
  return task;
}

Progress Device::run(const Ticket& ticket, std::uint64_t steps, bool will_acknowledge) {
  Machine& machine = *m_machine;
  machine.will_acknowledge = will_acknowledge;
  if (machine.halt) return Progress::halted;
  const std::uint64_t start = machine.steps, budget = machine.settings.step_budget;
  machine.dispatcher->notice_host();
  try {
    while (ticket ? !ticket->ended : machine.tasks.has_unfinished()) {
      if (steps != 0 && machine.steps - start >= steps) return Progress::unfinished;
      const std::optional<std::uint64_t> executed = machine.dispatcher->take_turn();
      if (!executed) return Progress::stalled;
      machine.steps += *executed;
      machine.pulse_if_due();
      if (budget == 0 || machine.steps - machine.steps_at_restart <= budget) continue;
      machine.dispatcher->report_budget_spent(budget);
      throw Halted{Halt::budget_spent};
    }
  } catch (const Halted& halted) {
    machine.stop(halted.reason);
    return Progress::halted;
  }
  return Progress::done;
}

void Device::acknowledge(const Ticket& ticket) {
  TaskGraph& tasks = m_machine->tasks;
  tasks.acknowledge(ticket.get());
  m_machine->environment.observer->host_acknowledged(tasks.oldest_unfinished_id());
}

bool Device::let_time_pass() { return m_machine->dispatcher->let_time_pass(); }

void Device::give_up() {
  m_machine->dispatcher->report_deadlock();
  m_machine->stop(Halt::deadlock);
}

bool Device::waits_for(const Ticket& later, const Ticket& earlier) {
  return later == earlier || earlier->precedes(*later);
}
bool Device::has_work_beside(const Ticket& ticket) const { return m_machine->tasks.has_work_beside(*ticket); }
bool Device::doubt(const Ticket& ticket) { return m_machine->tasks.doubt(*ticket); }
bool Device::has_ended(const Ticket& ticket) { return !ticket || ticket->ended; }
std::uint64_t Device::end_nanoseconds(const Ticket& ticket) { return ticket ? ticket->end_nanoseconds : 0; }
bool Device::has_unfinished_work() const { return m_machine->tasks.has_unfinished(); }
bool Device::has_unacknowledged_work() const { return m_machine->tasks.has_unacknowledged(); }

std::optional<std::string> Device::rehearse(const Launch& launch) {
  return cpu::rehearse(launch, m_machine->memory, m_machine->settings, m_machine->environment.output);
}

void Device::host_access(Address address, std::size_t bytes, bool writes, const findings::HostStack& stack,
                         const Ticket& callback) {
  Allocation* allocation = m_machine->memory.owner(address);
  if (allocation == nullptr || allocation->freed || address - allocation->base >= allocation->bytes) return;
  const std::size_t offset = address - allocation->base;
  const Span span{allocation, offset, std::min(bytes, allocation->bytes - offset)};
  Observer& observer = *m_machine->environment.observer;
  if (callback) return observer.callback_access(*callback, span, writes, stack);
  observer.host_access(span, writes, stack, m_machine->tasks.next_id());
}

bool Device::may_be_in_use(Address address, std::size_t bytes, bool host_writes) const {
  if (has_unfinished_work()) return true;
  Allocation* allocation = m_machine->memory.owner(address);
  if (allocation == nullptr || allocation->freed || address - allocation->base >= allocation->bytes)
    return false;
  const std::size_t offset = address - allocation->base;
  return m_machine->environment.observer->is_in_use(
      {allocation, offset, std::min(bytes, allocation->bytes - offset)}, host_writes);
}

std::optional<Halt> Device::halt() const { return m_machine->halt; }

void Device::reset() {
  Machine& machine = *m_machine;
  machine.restart();
  machine.tasks.abandon();
  acknowledge(nullptr);
  for (Allocation* allocation : machine.memory.live()) {
    if (!allocation->is_variable) machine.memory.release(*allocation, {{"cudaDeviceReset"}});
  }
  for (Program& program : machine.programs) program.reinitialize_variables();
  machine.halt.reset();
}

std::string Device::take_output() { return std::exchange(m_machine->environment.output, {}); }
std::string Device::take_error_output() { return std::exchange(m_machine->environment.error_output, {}); }
std::uint64_t Device::steps() const { return m_machine->steps; }

}  // namespace heisen::cpu
