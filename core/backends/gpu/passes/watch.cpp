// Watch: after a plain access, wait a moment and read the memory again (the idea of DataCollider).
// The thread synchronises with nobody in between, so a changed value proves an unordered write.
// Loads that follow each other share one wait, and are then all read again.
// Lanes that store to one address are found by comparing addresses, since equal values hide them.
// The same look at memory notices the pattern of a guard band.
//
// Blind spots: a race whose accesses do not come close in time, equal values from different warps,
// and volatile accesses. Large grids watch a sample of their blocks, and loops a sample of their rounds.
#include <algorithm>
#include <optional>
#include <utility>

#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

using Check = Probe::Check;
using Role = Access::Role;

constexpr std::size_t remembered_loads = 4;
/// The values of loads that share a wait stay in registers, of which a twin has no more than the original.
constexpr std::uint32_t most_bytes_in_a_look = 16;
constexpr std::uint32_t guard_word = protocol::guard_byte * 0x01010101U;

/// Up to 8 bytes of an access's value, in a 64-bit register.
struct Piece {
  std::uint32_t offset = 0, bytes = 0;
  std::uint64_t used_bits = 0;
  std::string value{};
};

/// An access that awaits its second look.
struct Look {
  const Access* access = nullptr;
  std::vector<Piece> pieces{};
};

class Watch {
 public:
  Watch(Twin& twin, Routine& routine, const Sampling& sampling)
      : m_twin(twin), m_routine(routine), m_sampling(sampling) {}

  void run(const std::vector<Access>& accesses) {
    auto access = accesses.begin();
    for (std::size_t at = 0; at < m_routine.size(); ++at) {
      const bool is_access = access != accesses.end() && access->at == at;
      if (is_access ? !can_join(*access) : !is_only_arithmetic(at)) look_again();
      if (is_access && access->plain) {
        watch(*access);
      } else if (is_access || may_order_threads(at)) {
        m_loads.clear();
      }
      if (is_access) ++access;
    }
    look_again();
  }

 private:
  /// True too where control flow joins, since the loads before it may not have run.
  bool may_order_threads(std::size_t at) const {
    if (m_sampling.starts_region(at)) return true;
    const ptx::Instruction* instruction = m_routine.instruction(at);
    constexpr std::string_view ordering[] = {"bar",   "barrier", "mbarrier",      "membar",
                                             "fence", "call",    "griddepcontrol"};
    return instruction != nullptr && std::ranges::count(ordering, instruction->opcode) != 0;
  }

  bool is_only_arithmetic(std::size_t at) const {
    const ptx::Instruction* instruction = m_routine.instruction(at);
    return is_private_step(m_routine.function().body[at]) &&
           (instruction == nullptr || address_operand(*instruction) == nullptr);
  }

  /// A guard or a generic address can take a load out of the sample that its neighbours are in.
  bool can_share_a_wait(const Access& access) const {
    return access.plain && access.role == Role::load && access.space != Access::Space::generic &&
           m_routine.instruction(access.at)->guard.empty();
  }

  bool can_join(const Access& access) const {
    std::uint32_t bytes = std::max(access.bytes(), 4U);
    for (const Look& earlier : m_looks) bytes += std::max(earlier.access->bytes(), 4U);
    return can_share_a_wait(access) && bytes <= most_bytes_in_a_look;
  }

  /// Nothing when an operand is of a kind that cannot be copied.
  std::optional<std::vector<Piece>> copy_value(Code& code, const Access& access) {
    const ptx::Instruction& instruction = *m_routine.instruction(access.at);
    const ptx::Operand& value = instruction.operands[access.role == Role::load ? 0 : 1];
    const auto operands =
        value.form == ptx::Operand::Form::vector ? std::span(value.elements) : std::span(&value, 1);
    if (operands.size() != access.elements) return std::nullopt;
    std::vector<Piece> pieces;
    for (std::uint32_t offset = 0; offset < access.bytes(); offset += pieces.back().bytes) {
      Piece& piece = pieces.emplace_back(Piece{offset, std::min(access.element_bytes, 8U)});
      const ptx::Operand& operand = operands[offset / access.element_bytes];
      for (std::uint32_t byte = 0; byte < piece.bytes && operand.name != "_"; ++byte)
        if ((access.used_bytes >> (offset + byte) & 1) != 0)
          piece.used_bits |= std::uint64_t{0xFF} << (8 * byte);
      if (piece.used_bits == 0) continue;
      piece.value = m_routine.new_register(64);
      if (!widen(code, access, operand, piece)) return std::nullopt;
    }
    std::erase_if(pieces, [](const Piece& piece) { return piece.used_bits == 0; });
    return pieces;
  }

  bool widen(Code& code, const Access& access, const ptx::Operand& operand, const Piece& piece) const {
    const bool literal = operand.form != ptx::Operand::Form::name;
    const std::uint32_t bits = literal ? 0 : m_routine.register_bits(access.at, operand.name);
    const bool single = m_routine.instruction(access.at)->has("f32");
    if (literal && operand.form != ptx::Operand::Form::integer && piece.bytes == 4) {
      code.add("mov.f32 %hl_t0, {}; cvt.u64.u32 {}, %hl_t0;", ptx::print(operand), piece.value);
    } else if (literal && !single && operand.form != ptx::Operand::Form::float32) {
      code.add("mov.b64 {}, {};", piece.value, operand.value);
    } else if (bits == 128) {
      code.add("mov.b128 {{%hl_d0, %hl_d1}}, {}; mov.b64 {}, %hl_d{};", operand.name, piece.value,
               piece.offset / 8);
    } else if (bits == 16 || bits == 32 || bits == 64) {
      code.add("{{ .reg .b{0} %hl_raw; mov.b{0} %hl_raw, {1}; cvt.u64.u{0} {2}, %hl_raw; }}", bits,
               operand.name, piece.value);
    } else {
      return false;
    }
    return true;
  }

  /// A generic address may lie in the thread's own local memory, where all lanes have the same one.
  void skip_unless_watched(Code& code, const Access& access, const std::string& label) const {
    code.add("@!{} bra {};", m_sampling.predicate(access.at), label);
    if (access.space != Access::Space::generic) return;
    code.add("isspacep.global %hl_p, {0}; isspacep.shared %hl_q, {0};", access.address);
    code.add("or.pred %hl_p, %hl_p, %hl_q; @!%hl_p bra {};", label);
  }

  void look_for_guard(Code& code, const Access& access, const Piece& piece, const std::string& value) {
    code.add("cvt.u32.u64 %hl_t0, {}; setp.eq.and.u32 %hl_p, %hl_t0, {}, {};", value, guard_word,
             m_sampling.predicate(access.at));
    Access element = access;
    element.address = "%hl_d2";
    code.add("add.u64 %hl_d2, {}, {};", access.address, piece.offset);
    m_twin.report_if(code, Check::guard_value, element);
  }

  void compare_addresses(Code& code, const Access& access) {
    code.add("cvt.u32.u64 %hl_t1, {}; activemask.b32 %hl_t0;", access.address);
    // match.any takes a turn for each distinct value. Most warps store side by side, which is quick to see.
    code.add(R"(
      mov.b64 {{_, %hl_t2}}, %hl_who;
      mad.lo.s32 %hl_t2, %hl_t2, -{}, %hl_t1;
      match.all.sync.b32 %hl_t2|%hl_p, %hl_t2, %hl_t0;
      not.pred %hl_p, %hl_p;)",
             access.bytes());
    const Gate scattered(m_routine, code, "%hl_p");
    if (m_twin.result.sites[access.site].shared) {
      code.add("match.any.sync.b32 %hl_t0, %hl_t1, %hl_t0;");
    } else {
      code.add("match.any.sync.b64 %hl_t0, {}, %hl_t0;", access.address);
    }
    code.add("popc.b32 %hl_t2, %hl_t0; setp.gt.u32 %hl_p, %hl_t2, 1;");
    m_twin.report_if(code, Check::same_address, access);
    bool any = false;
    for (const Access* load : m_loads) {
      if (load->space != access.space) continue;
      if (!std::exchange(any, true)) code.add("setp.ne.u32 %hl_p, 0, 0;");
      code.add("setp.eq.or.u64 %hl_p, {}, {}, %hl_p;", load->address, access.address);
    }
    if (!any) return;
    code.add("setp.gt.and.u32 %hl_p, %hl_t2, 1, %hl_p;");
    m_twin.report_if(code, Check::lost_update, access);
  }

  void wait_and_compare(Code& code) {
    // Half of the warps wait at a site, each for its own time, so that they pass one another.
    code.add(R"(
      mul.lo.u32 %hl_t0, %hl_warp_seed, {};
      setp.lt.s32 %hl_p, %hl_t0, 0;
      shr.u32 %hl_t0, %hl_t0, 16;
      and.b32 %hl_t0, %hl_t0, %hl_wait_mask;
      @%hl_p nanosleep.u32 %hl_t0;
      mov.b64 %hl_d1, 0;)",
             static_cast<std::uint32_t>(protocol::mix(0, m_looks.back().access->site)) | 1);
    // Each piece is left with the bits that have changed.
    for (const auto& [access, pieces] : m_looks) {
      for (const Piece& piece : pieces) {
        code.add("ld.volatile{}.u{} %hl_d0, [{}+{}];", access->space_modifier(), 8 * piece.bytes,
                 access->address, piece.offset);
        code.add("xor.b64 {0}, {0}, %hl_d0; and.b64 {0}, {0}, {1}; or.b64 %hl_d1, %hl_d1, {0};", piece.value,
                 piece.used_bits);
      }
    }
    code.add("setp.ne.u64 %hl_p, %hl_d1, 0;");
    if (m_looks.size() == 1) return m_twin.report_if(code, Check::value_changed, *m_looks.front().access);
    const Gate changed(m_routine, code, "%hl_p");
    for (const auto& [access, pieces] : m_looks) {
      code.add("setp.ne.u32 %hl_p, 0, 0;");
      for (const Piece& piece : pieces) code.add("setp.ne.or.u64 %hl_p, {}, 0, %hl_p;", piece.value);
      m_twin.report_if(code, Check::value_changed, *access);
    }
  }

  void look_again() {
    if (m_looks.empty()) return;
    const Access& last = *m_looks.back().access;
    Code& code = m_routine.after(last.at);
    const std::string unwatched = m_routine.new_label();
    skip_unless_watched(code, last, unwatched);
    code.add("@!%hl_watch_races bra {};", unwatched);
    if (last.role == Role::store) compare_addresses(code, last);
    wait_and_compare(code);
    code.add("{}:", unwatched);
    m_looks.clear();
  }

  void watch(const Access& access) {
    Code copying;
    const auto pieces = copy_value(copying, access);
    if (!pieces || pieces->empty()) return;
    const Piece& last = pieces->back();
    const bool may_meet_guard =
        !m_twin.result.sites[access.site].shared && (~last.used_bits & 0xFFFFFFFF) == 0;
    if (may_meet_guard && access.role == Role::store) {
      Code& before = m_routine.before(access.at);
      const std::string unwatched = m_routine.new_label();
      skip_unless_watched(before, access, unwatched);
      // The store waits for the answer: one that overtakes a load of its own address is several times slower.
      before.add("ld.volatile{}.u32 %hl_d0, [{}+{}];", access.space_modifier(), access.address, last.offset);
      look_for_guard(before, access, last, "%hl_d0");
      before.add("{}:", unwatched);
    }

    Code& after = m_routine.after(access.at);
    after.add(copying);
    if (may_meet_guard && access.role == Role::load) look_for_guard(after, access, last, last.value);
    m_looks.push_back({&access, *pieces});
    if (!can_share_a_wait(access)) look_again();

    if (access.role != Role::load || !m_routine.instruction(access.at)->guard.empty()) return;
    if (m_loads.size() == remembered_loads) m_loads.erase(m_loads.begin());
    m_loads.push_back(&access);
  }

  Twin& m_twin;
  Routine& m_routine;
  const Sampling& m_sampling;
  std::vector<const Access*> m_loads;  ///< Those that surely ran, with no synchronisation since.
  std::vector<Look> m_looks;
};

}  // namespace

void add_watch(Twin& twin, Routine& routine, const Sampling& sampling, const std::vector<Access>& accesses) {
  Watch(twin, routine, sampling).run(accesses);
}

}  // namespace heisen::gpu
