// The executor and all its detectors, over the real device's memory and the order of the program's calls.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/gpu/mirror/memory.hpp"
#include "backends/gpu/mirror/order.hpp"
#include "backends/gpu/mirror/sampler.hpp"
#include "backends/gpu/mirror/unwritten.hpp"
#include "findings/diagnosis.hpp"

namespace heisen::cpu {
class GlobalMemory;
}

namespace heisen::mirror {

/// One try at a launch.
struct Attempt {
  enum class Schedule : std::uint8_t { by_policy, ascending, descending };

  cpu::Launch launch{};
  Stream stream{};
  cpu::HostCall call{};
  std::vector<cpu::Ticket> after{};
  Allowance allowance{};
  bool is_whole = false;  ///< No block may be left out.
  Schedule schedule = Schedule::by_policy;
};

struct Execution {
  enum class Ending : std::uint8_t {
    finished,  ///< All blocks that started have ended.
    spent,
    faulted,  ///< Or deadlocked within a block.
    waits,    ///< For what has not run.
    gave_up,  ///< The same, but it went on, so neither its findings nor its writes mean anything.
    inexact,
  };
  struct Poll {
    Spot place{};
    Address address = 0;
    std::size_t bytes = 0;
  };

  Ending ending = Ending::finished;
  cpu::Ticket task{};
  std::uint64_t steps = 0, blocks_started = 0, blocks_ended = 0;
  std::vector<Diagnosis> findings{};
  std::optional<Diagnosis> suspicion{};  ///< See Warden::take_suspicion.
  bool may_fault = false;
  std::string because{};       ///< If inexact.
  std::optional<Poll> poll{};  ///< If it waits.
};

class Replica {
 public:
  Replica(RealDevice& device, const protocol::BackendSettings& settings);
  ~Replica();
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;

  /// It leaves its writes in the private copy.
  Execution execute(Attempt attempt);

  /// Takes a copy, a fill, or a stream-ordered allocation or free into the order, and judges its accesses. It
  /// moves no bytes.
  void transfer(Stream stream, const cpu::Work& work, const cpu::HostCall& call);
  /// Of those since the last call.
  std::vector<Diagnosis> take_findings();
  /// Cut to the piece that it starts in. It has no region if there is none.
  cpu::Span span_of(Address address, std::size_t bytes) const;

  cpu::GlobalMemory& global_memory();

  Memory memory;
  Unwritten unwritten{memory};
  Order order;

 private:
  struct Machinery;
  std::unique_ptr<Machinery> m_machinery;
};

}  // namespace heisen::mirror
