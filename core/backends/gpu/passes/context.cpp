// The registers that inserted code relies on. The kernel loads or computes them on entry. If it
// calls anything, it also saves them in a frame in local memory, whose address every call passes on.
#include <algorithm>
#include <cstddef>
#include <set>

#include "backends/gpu/passes/launch_words.hpp"
#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

struct Slot {
  std::string name;
  std::uint32_t bits = 32;
  std::optional<std::size_t> parameter_offset{};  ///< Without one, the kernel's entry computes it.
  bool changes = false;                           ///< Calls must hand it back.
  std::size_t frame_offset = 0;
};

std::vector<Slot> slots_of(const Twin& twin) {
  std::vector<Slot> slots = {{"records", 64, offsetof(LaunchWords, records)},
                             {"poison_word", 32, offsetof(LaunchWords, poison_word)},
                             {"watched_rounds", 32, offsetof(LaunchWords, watched_rounds)},
                             {"wait_mask", 32, offsetof(LaunchWords, wait_mask)},
                             {"flags", 32, offsetof(LaunchWords, flags)},
                             {"seed", 32, offsetof(LaunchWords, seed)},
                             {"box_bytes", 32, offsetof(LaunchWords, box_bytes)},
                             {"window"},   // What a block's shared addresses have above their 18 bits.
                             {"who", 64},  // The second half of a Record.
                             {"sampled"},  // Not 0 in a block that looks at memory twice.
                             {"block_seed"},
                             {"warp_seed"},
                             {"started"},
                             {.name = "sleep", .changes = true},
                             {.name = "rounds", .changes = true}};
  const std::size_t point_words = (std::min(twin.result.points.size(), LaunchWords::point_bits) + 31) / 32;
  for (std::size_t i = 0; i < point_words; ++i)
    slots.push_back({fmt::format("points{}", i), 32, offsetof(LaunchWords, points) + 4 * i});
  for (std::size_t i = 0; i < twin.result.variables.size(); ++i)
    slots.push_back({fmt::format("variable{}", i), 64, sizeof(LaunchWords) + 8 * i});
  for (std::size_t i = 0; i < slots.size(); ++i) slots[i].frame_offset = twin.scratch_bytes + 8 * i;
  return slots;
}

void load_word(Code& code, const char* into, std::size_t offset) {
  code.add("ld.param.u32 {}, [hl_words+{}];", into, offset);
}

/// Stirs a 32-bit register (the finaliser of MurmurHash3).
void stir(Code& code, const char* value) {
  code.add(R"(
    shr.u32 %hl_t7, {0}, 16; xor.b32 {0}, {0}, %hl_t7; mul.lo.u32 {0}, {0}, 0x85EBCA6B;
    shr.u32 %hl_t7, {0}, 13; xor.b32 {0}, {0}, %hl_t7; mul.lo.u32 {0}, {0}, 0xC2B2AE35;
    shr.u32 %hl_t7, {0}, 16; xor.b32 {0}, {0}, %hl_t7;)",
           value);
}

void linear_index(Code& code, const char* into, const char* index, const char* extent) {
  code.add("mov.u32 {}, %{}.z;", into, index);
  for (const char axis : {'y', 'x'})
    code.add("mov.u32 %hl_t0, %{1}.{3}; mov.u32 %hl_t1, %{2}.{3}; mad.lo.u32 {0}, {0}, %hl_t1, %hl_t0;", into,
             index, extent, axis);
}

/// Says who this thread is, and whether its block is sampled. Every thread pays for each instruction.
void enter_kernel(Code& code) {
  linear_index(code, "%hl_thread", "tid", "ntid");
  linear_index(code, "%hl_t4", "ctaid", "nctaid");
  load_word(code, "%hl_t0", offsetof(LaunchWords, tag));
  code.add(R"(
    mad.lo.u32 %hl_t0, %hl_t0, 65536, %hl_thread;
    mov.b64 %hl_who, {{%hl_t4, %hl_t0}};
    mad.lo.u32 %hl_t0, %hl_t4, 0x9E3779B1, %hl_seed;
    shr.u32 %hl_t1, %hl_t0, 16;
    xor.b32 %hl_t0, %hl_t0, %hl_t1;
    mul.lo.u32 %hl_block_seed, %hl_t0, 0x85EBCA6B;
    shr.u32 %hl_t0, %hl_thread, 5;
    mad.lo.u32 %hl_warp_seed, %hl_t0, 0x2545F491, %hl_block_seed;)");

  // Bugs gather at the edges, so the first and the last block are in every sample.
  load_word(code, "%hl_t3", offsetof(LaunchWords, last_block));
  code.add("setp.eq.u32 %hl_q, %hl_t4, %hl_t3; setp.eq.or.u32 %hl_q, %hl_t4, 0, %hl_q;");
  load_word(code, "%hl_t1", offsetof(LaunchWords, watched_blocks));
  code.add("shr.u32 %hl_t0, %hl_block_seed, 16; setp.lt.or.u32 %hl_p, %hl_t0, %hl_t1, %hl_q;");
  code.add("and.b32 %hl_t0, %hl_flags, {}; selp.u32 %hl_sampled, %hl_t0, 0, %hl_p;",
           LaunchWords::watch | LaunchWords::guards);
  code.add("mov.u32 %hl_rounds, 0;");
}

/// Follows `enter_kernel`, whose %hl_q says whether the block is at an edge.
void choose_delay(Code& code) {
  load_word(code, "%hl_t3", offsetof(LaunchWords, delay_ns));
  code.add(
      "mov.u32 %hl_sleep, 0; mov.u32 %hl_started, 0; setp.eq.u32 %hl_p, %hl_t3, 0; @%hl_p bra.uni "
      "$hl_undelayed;");
  load_word(code, "%hl_t1", offsetof(LaunchWords, delayed_blocks));
  code.add("and.b32 %hl_t0, %hl_block_seed, 65535; setp.lt.or.u32 %hl_q, %hl_t0, %hl_t1, %hl_q;");

  load_word(code, "%hl_t0", offsetof(LaunchWords, unit_mask));
  code.add("and.b32 %hl_t2, %hl_thread, %hl_t0; xor.b32 %hl_t2, %hl_t2, %hl_block_seed;");
  stir(code, "%hl_t2");
  load_word(code, "%hl_t1", offsetof(LaunchWords, delayed_units));
  // A unit's delay is from a quarter of the plan's to all of it, and is slept in two halves.
  code.add(R"(
    shr.u32 %hl_t0, %hl_t2, 16;
    setp.lt.and.u32 %hl_p, %hl_t0, %hl_t1, %hl_q;
    and.b32 %hl_t0, %hl_t2, 127;
    mad.lo.u32 %hl_t0, %hl_t0, 3, 128;
    mul.lo.u32 %hl_t0, %hl_t0, %hl_t3;
    shr.u32 %hl_t0, %hl_t0, 10;
    selp.u32 %hl_sleep, %hl_t0, 0, %hl_p;
    mov.u32 %hl_started, %clock;
    $hl_undelayed:)");
}

void derive_predicates(Code& code) {
  const auto test = [&](const char* predicate, LaunchWords::Flag flag) {
    code.add("and.b32 %hl_t0, %hl_flags, {}; setp.ne.u32 {}, %hl_t0, 0;", static_cast<unsigned>(flag),
             predicate);
  };
  test("%hl_poisons", LaunchWords::poison);
  test("%hl_holds_copies", LaunchWords::hold_copies);
  test("%hl_watch_races", LaunchWords::watch);
  code.add("setp.ne.u32 %hl_watch_block, %hl_sampled, 0; mov.pred %hl_watch_round, %hl_watch_block;");
}

class Context {
 public:
  Context(const Twin& twin, const std::vector<ptx::Function>& functions)
      : m_twin(twin), m_slots(slots_of(twin)) {
    for (const ptx::Function& function : functions)
      if (!function.is_kernel) m_callees.insert(function.name);
  }

  void add_to(ptx::Function& function) const {
    std::vector<ptx::Statement> body;
    entry(function).append_to(body);
    for (ptx::Statement& statement : function.body) {
      auto* instruction = std::get_if<ptx::Instruction>(&statement);
      if (instruction != nullptr && instruction->opcode == "call" &&
          m_callees.contains(callee(*instruction).name)) {
        pass_frame(std::move(*instruction), body);
        continue;
      }
      if (instruction != nullptr && instruction->opcode == "ret" && !function.is_kernel)
        save(true).append_to(body);
      body.push_back(std::move(statement));
    }
    function.body = std::move(body);
  }

 private:
  Code save(bool only_changing) const {
    Code code;
    for (const Slot& slot : m_slots)
      if (slot.changes || !only_changing)
        code.add("st.local.b{} [%hl_frame+{}], %hl_{};", slot.bits, slot.frame_offset, slot.name);
    return code;
  }

  Code restore(bool only_changing) const {
    Code code;
    for (const Slot& slot : m_slots)
      if (slot.changes || !only_changing)
        code.add("ld.local.b{} %hl_{}, [%hl_frame+{}];", slot.bits, slot.name, slot.frame_offset);
    return code;
  }

  Code entry(ptx::Function& function) const {
    Code code;
    code.add(R"(
      .reg .pred %hl_p, %hl_q, %hl_poisons, %hl_holds_copies, %hl_watch_races, %hl_watch_block, %hl_watch_round;
      .reg .b32 %hl_t<8>, %hl_thread;
      .reg .b64 %hl_d<4>, %hl_frame;)");
    for (const Slot& slot : m_slots) code.add(".reg .b{} %hl_{};", slot.bits, slot.name);
    if (function.is_kernel) {
      kernel_entry(code, function);
    } else {
      function.parameters.push_back({.space = ptx::Space::param, .type = "b64", .name = "hl_frame"});
      code.add("ld.param.u64 %hl_frame, [hl_frame];").add(restore(false));
    }
    derive_predicates(code);
    return code;
  }

  void kernel_entry(Code& code, ptx::Function& kernel) const {
    kernel.parameters.push_back({.space = ptx::Space::param,
                                 .type = "b8",
                                 .name = "hl_words",
                                 .alignment = 8,
                                 .extents = {sizeof(LaunchWords) + 8 * m_twin.result.variables.size()}});
    for (const Slot& slot : m_slots)
      if (slot.parameter_offset)
        code.add("ld.param.b{} %hl_{}, [hl_words+{}];", slot.bits, slot.name, *slot.parameter_offset);
    enter_kernel(code);
    choose_delay(code);
    code.add("mov.u32 %hl_window, 0;");
    if (m_twin.needs_window)
      code.add("mov.u32 %hl_t0, %cluster_ctarank; mapa.shared::cluster.u32 %hl_window, %hl_window, %hl_t0;");
    if (m_callees.empty()) return;
    code.add(".local .align 16 .b8 hl_local[{}]; mov.u64 %hl_frame, hl_local;",
             m_slots.back().frame_offset + 8);
    for (const std::uint32_t part : m_twin.scratch_parts)
      code.add("st.local.v4.u32 [%hl_frame+{}], {{0, 0, 0, 0}};", part);
    code.add(save(false));
  }

  void pass_frame(ptx::Instruction call, std::vector<ptx::Statement>& body) const {
    if (call.operands.back().form != ptx::Operand::Form::list)
      call.operands.push_back({.form = ptx::Operand::Form::list});
    call.operands.back().elements.push_back({.name = "hl_passed"});
    body.emplace_back(ptx::Brace{true});
    Code().add(".param .b64 hl_passed; st.param.b64 [hl_passed], %hl_frame;").append_to(body);
    save(true).append_to(body);
    body.emplace_back(std::move(call));
    restore(true).append_to(body);
    body.emplace_back(ptx::Brace{false});
  }

  const Twin& m_twin;
  std::vector<Slot> m_slots;
  std::set<std::string> m_callees;
};

}  // namespace

void add_context(const Twin& twin, std::vector<ptx::Function>& functions) {
  const Context context(twin, functions);
  for (ptx::Function& function : functions) context.add_to(function);
}

}  // namespace heisen::gpu
