// The CPU back end's device: memory, loaded programs, and a graph of work that runs only while the
// host waits for it. Nothing here depends on the wall clock, so a seed repeats a run exactly.
// One thread at a time may call it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cpu/device/shortcut.hpp"
#include "backends/cpu/device/work.hpp"
#include "protocol/messages.hpp"
#include "ptx/module.hpp"

namespace heisen::cpu {

class MemoryModel;
class Observer;
class Program;
struct Machine;

enum class MemoryKind : std::uint8_t { device, pinned, managed, registered, variable, heap };

struct AllocationInfo {
  Address address = 0;
  std::size_t bytes = 0;
  MemoryKind kind = MemoryKind::device;
  bool freed = false;
  std::size_t element_bytes = 1;
  std::string name{};  ///< Empty unless it is a variable or was named.
};

/// Why the device runs no more. The observer has been told the details.
enum class Halt : std::uint8_t {
  illegal_address,
  invalid_address_space,
  misaligned_address,
  illegal_instruction,
  failed_assertion,
  trap,
  deadlock,
  unsupported,
  budget_spent,
};

enum class Progress : std::uint8_t {
  done,
  unfinished,  ///< The steps allowed for this call ran out.
  stalled,     ///< Only the host, or work not yet enqueued, could let it go on. Try again, or give up.
  halted,
};

class Device {
 public:
  /// The observer must outlive the device.
  explicit Device(Observer& observer);
  ~Device();
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Takes the seed, policy, kind of memory and step budget, and starts the schedule, the garbage, the device
  /// clock and the budget afresh. Call it while idle.
  void configure(const protocol::BackendSettings& settings);
  /// Whether a launch that cannot be executed is dropped, and does not halt the device.
  void outlive_gaps(bool outlives);
  void set_facts(DeviceFacts facts);

  /// For when the settings ask for weak memory. It must outlive the device. Call it before `configure`.
  void set_memory_model(MemoryModel& model);
  void set_pulse(Pulse pulse);
  void set_shortcut(Shortcut shortcut);

  /// Links the translation units of one fat binary. Kernels are decoded when first launched.
  Program& load(std::vector<ptx::Module> modules);
  /// Null when the program has no such kernel. Both live as long as the device.
  Kernel* find_kernel(Program& program, std::string_view name);
  static const KernelInfo& describe(const Kernel& kernel);
  /// A __device__, __constant__ or __managed__ variable, allocated when first asked for.
  std::optional<AllocationInfo> find_variable(Program& program, std::string_view name);

  /// Device, pinned or managed memory; 0 when there is not enough. The last two are host pointers.
  Address allocate(MemoryKind kind, std::size_t bytes, const HostCall& call);
  /// Device memory that keeps its address through any number of Acquire and Release. It starts out freed.
  Address allocate_recurring(std::size_t bytes, const HostCall& call);
  /// Addresses that no allocation gets, at `wanted` if that is free; 0 when there are none. Whole slots.
  Address reserve(std::size_t bytes, std::size_t alignment, Address wanted);
  void unreserve(Address address);
  bool is_reserved(Address address) const;
  /// Takes device memory, with all that is known of it, to reserved addresses or back to its first ones.
  void move_allocation(Address from, Address to);
  /// The range must overlap no allocation.
  void register_host(Address address, std::size_t bytes, const HostCall& call, bool read_only = false);
  /// Frees or unregisters the allocation that starts there, at once. Freeing one twice is reported.
  void release(Address address, const HostCall& call);
  /// The allocation that holds the address, a recently freed one included.
  std::optional<AllocationInfo> find_allocation(Address address) const;
  /// Those not freed, in the order of their addresses.
  std::vector<AllocationInfo> allocations() const;
  void name_allocation(Address address, std::size_t element_bytes, std::string name);
  std::size_t bytes_allocated() const;
  void set_heap_limit(std::size_t bytes);
  /// Copies at once, unseen by the observer. Either side may be host memory.
  void copy_unobserved(Address to, Address from, std::size_t bytes);

  Ticket enqueue(Submission submission);
  /// Runs work of all queues, by the schedule, until `ticket` has ended, or all work when it is null.
  /// `steps` limits this call; 0 for no limit. Running alone orders nothing: see `acknowledge`.
  /// A caller that `will_acknowledge` the ticket before it does anything else allows the shortcut.
  Progress run(const Ticket& ticket, std::uint64_t steps = 0, bool will_acknowledge = false);
  /// The host has seen `ticket` end, or all work when it is null, so all that the host does from now
  /// on is ordered after it.
  void acknowledge(const Ticket& ticket);
  /// After a stall that nothing can mend: reports the deadlock and halts.
  void give_up();
  /// For a stall that the host will not end. True if a thread may have a time limit: the clock has then
  /// leapt, and the device should run again.
  bool let_time_pass();
  /// Whether `later` cannot end before `earlier` has.
  static bool waits_for(const Ticket& later, const Ticket& earlier);
  /// Whether any work that the host has not acknowledged is ordered neither before nor after this.
  bool has_work_beside(const Ticket& ticket) const;
  /// True if the ticket waits for unacknowledged work that this has not been asked about before. On a GPU, a
  /// first query about such work may well come too early.
  bool doubt(const Ticket& ticket);
  static bool has_ended(const Ticket& ticket);
  static std::uint64_t id_of(const Ticket& ticket);
  /// When it ended, on the device's clock.
  static std::uint64_t end_nanoseconds(const Ticket& ticket);
  bool has_unfinished_work() const;
  bool has_unacknowledged_work() const;

  /// Runs a launch alone and unobserved, for profiler replay. Returns how it faulted, if it did; the
  /// device does not halt. Call it while idle.
  std::optional<std::string> rehearse(const Launch& launch);

  /// Tells the observer that host code touches pinned, managed or registered memory. A callback's access
  /// comes with its ticket.
  void host_access(Address address, std::size_t bytes, bool writes, const findings::HostStack& stack,
                   const Ticket& callback = nullptr);
  /// True when such an access by the host would conflict with unacknowledged work, or might with unfinished.
  bool may_be_in_use(Address address, std::size_t bytes, bool host_writes = true) const;

  std::optional<Halt> halt() const;
  /// Drops all work and allocations, sets variables back to their initial values and ends a halt.
  /// Variables keep their addresses.
  void reset();

  /// What device code has printed since the last call, to standard output and (failed assertions) to
  /// standard error.
  std::string take_output();
  std::string take_error_output();
  /// Warp-instructions executed in all.
  std::uint64_t steps() const;

 private:
  std::unique_ptr<Machine> m_machine;
};

}  // namespace heisen::cpu
