// A bulk store may read its source at any time up to its wait, and usually does so at once. Here its operands
// wait in a queue in local memory, and it is issued only when a wait covers it or the thread ends. A source
// that was refilled too early then sends the wrong bytes.
//
// Some run as they are: a store that finds the queue full, a reduction, whose effect another thread may
// rightly poll for, and a tensor's store in a kernel that changes tensor maps.
#include <algorithm>

#include "backends/gpu/passes/group_queue.hpp"

namespace heisen::gpu {
namespace {

// After its group, an entry has the store's number, and 8 bytes for each of its registers.
constexpr std::uint32_t held_stores = 8, most_store_registers = 8,
                        store_entry_bytes = 8 + 8 * most_store_registers;

/// The store is then complete, so the program's own groups need not count it.
constexpr const char* release_store = R"(
  .reg .b32 number, word<{registers}>;
  .reg .b16 half<{registers}>;
  .reg .b64 wide<{registers}>;
  ld.local.u32 number, [entry+4];
  {stores}
issued:
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;)";

class HeldStores {
 public:
  explicit HeldStores(Twin& twin) : m_queue(twin, held_stores, store_entry_bytes) {}

  void hold(Routine& routine, std::size_t at) {
    ptx::Instruction store = *routine.instruction(at);
    Move move{routine, at};
    std::string operands;
    for (ptx::Operand& operand : store.operands) {
      carry(move, operand);
      operands += (operands.empty() ? "" : ", ") + ptx::print(operand);
    }
    if (move.registers > most_store_registers) return;
    m_stores += fmt::format(
        "setp.ne.u32 %hl_p, number, {0}; @%hl_p bra after{0}; {1} {2} {3}; bra issued; after{0}:\n", m_count,
        move.loads, store.spelling(), operands);

    const std::string held = routine.new_label();
    const Gate gate(routine, routine.before(at), "%hl_holds_copies");
    gate.code.add("{} st.local.u32 [%hl_d1+4], {};", m_queue.push(gate.end), m_count++).add(move.saves);
    gate.code.add("bra {};", held);
    routine.after(at).add("{}:", held);
  }

  void add_releases(Routine& routine) const {
    for (std::size_t at = 0; at < routine.size(); ++at) {
      const ptx::Instruction* instruction = routine.instruction(at);
      const bool is_bulk = instruction != nullptr && instruction->opcode == "cp" && instruction->has("bulk");
      if (is_bulk && instruction->has("commit_group")) m_queue.commit(routine.before(at));
      if (!routine.ends_thread(at) && !(is_bulk && instruction->has("wait_group"))) continue;
      Gate(routine, routine.before(at), "%hl_holds_copies")
          .code.call("hl_release_stores", {is_bulk ? ptx::print(instruction->operands.at(0)) : "-1"});
    }
  }

  std::string release_function() const {
    return m_queue.walker("hl_release_stores",
                          fmt::format(fmt::runtime(release_store), fmt::arg("stores", m_stores),
                                      fmt::arg("registers", most_store_registers)));
  }

 private:
  /// How one store's registers go through its entry.
  struct Move {
    const Routine& routine;
    std::size_t at;
    std::uint32_t registers = 0;
    Code saves{};
    std::string loads{};
  };

  /// Renames what the operand names to registers of the releasing function.
  static void carry(Move& move, ptx::Operand& operand) {
    for (ptx::Operand& element : operand.elements) carry(move, element);
    if (operand.name.empty()) return;
    const std::uint32_t declared = move.routine.register_bits(move.at, operand.name),
                        bits = declared == 0 ? 64 : declared;
    const std::uint32_t offset = 8 + 8 * move.registers;
    if (declared == 0) move.saves.add("mov.u64 %hl_d0, {};", operand.name);
    move.saves.add("st.local.b{} [%hl_d1+{}], {};", bits, offset, declared == 0 ? "%hl_d0" : operand.name);
    operand.name = fmt::format("{}{}", bits == 64 ? "wide" : bits == 32 ? "word" : "half", move.registers++);
    move.loads += fmt::format("ld.local.b{} {}, [entry+{}];", bits, operand.name, offset);
  }

  GroupQueue m_queue;
  std::uint32_t m_count = 0;
  std::string m_stores;
};

}  // namespace

void hold_bulk_stores(Twin& twin, std::span<const Analysis> analyses) {
  std::optional<HeldStores> stores;
  for (const Analysis& found : analyses) {
    for (const Place& place : found.places) {
      if (place.role != Place::Role::bulk_store ||
          (twin.result.changes_maps && found.routine.instruction(place.at)->has("tensor")))
        continue;
      if (!stores) stores.emplace(twin);
      stores->hold(found.routine, place.at);
    }
  }
  if (!stores) return;
  for (Routine& routine : twin.routines) stores->add_releases(routine);
  twin.add_helpers(stores->release_function());
}

}  // namespace heisen::gpu
