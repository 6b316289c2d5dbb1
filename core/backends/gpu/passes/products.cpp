// A wgmma may read its operands at any time up to the wait for its group. So each thread samples 16 bytes of
// each operand at the wgmma, keeps them in a queue in local memory, and looks again just before that wait. A
// change proves a write while the product was in flight.
//
// One warp's wait counts for its whole warpgroup, and a slower warp may then see the tile refilled. So each
// warp counts the groups that it has waited for in a table, and a change is excused if the count has moved.
#include "backends/gpu/passes/products.hpp"

#include <algorithm>
#include <cctype>

#include "backends/gpu/passes/group_queue.hpp"
#include "backends/gpu/passes/tables.hpp"

namespace heisen::gpu {
namespace {

// After its group, an entry has that group's count, the address, its digest and the offset of its record. The
// queue's spare word counts the groups waited for.
constexpr std::uint32_t kept_samples = 16, sample_entry_bytes = 32;

constexpr const char* check_sample = R"(
  .reg .b32 address, count, digest, kept;
  .reg .b64 counter, record;
  ld.local.v4.u32 {{_, count, address, kept}}, [entry];
  {read_digest}
  setp.eq.u32 %hl_p, digest, kept;
  @%hl_p bra next;
  membar.gl;
  {find_counter}
  ld.volatile.global.u32 %hl_t0, [counter];
  setp.eq.u32 %hl_p, %hl_t0, count;
  ld.local.u32 %hl_t0, [entry+16];
  mad.wide.u32 record, %hl_t0, 1, %hl_records;
  cvt.u64.u32 %hl_d0, address;
  @%hl_p st.volatile.global.v2.u64 [record], {{%hl_d0, %hl_who}};)";

constexpr const char* sample_functions = R"(
.func hl_keep_sample(.param .b32 place, .param .b32 probe) {{
  .reg .b32 address, group, count, digest;
  .reg .b64 entry, counter;
  {push}
  mov.u64 entry, %hl_d1;
  mov.u32 group, %hl_t2;
  ld.param.u32 address, [place];
  {find_counter}
  ld.volatile.global.u32 count, [counter];
  {read_digest}
  st.local.v4.u32 [entry], {{group, count, address, digest}};
  ld.param.u32 %hl_t0, [probe];
  st.local.u32 [entry+16], %hl_t0;
done:
  ret;
}}

.func hl_count_waited(.param .b32 spared) {{
  .reg .b32 limit, group;
  .reg .b64 counter;
  ld.local.v2.u32 {{limit, group}}, [%hl_frame+{committed}];
  ld.param.u32 %hl_t0, [spared];
  sub.u32 limit, limit, %hl_t0;
next:
  setp.ge.s32 %hl_p, group, limit;
  @%hl_p bra done;
  {find_counter}
  red.global.add.u32 [counter], 1;
  membar.cta;
  add.u32 group, group, 1;
  bra next;
done:
  st.local.u32 [%hl_frame+{committed}+4], group;
  ret;
}})";

constexpr const char* read_digest = R"(
  ld.volatile.shared.v4.u32 {digest, %hl_t1, %hl_t2, %hl_t3}, [address];
  mad.lo.u32 digest, digest, 0x9E3779B1, %hl_t1;
  mad.lo.u32 digest, digest, 0x9E3779B1, %hl_t2;
  mad.lo.u32 digest, digest, 0x9E3779B1, %hl_t3;)";

std::string find_group_counter() {
  return block_key("%hl_t0") + R"(
    mov.b64 {_, %hl_t1}, %hl_who;
    bfe.u32 %hl_t1, %hl_t1, 7, 3;
    mad.lo.u32 %hl_t1, group, 8, %hl_t1;
    add.u32 %hl_t0, %hl_t0, %hl_t1;
    add.u32 %hl_t0, %hl_t0, 1;)" +
         counter_table.find("counter", "%hl_t0");
}

/// The layouts are those of the PTX manual's matrix descriptors. A matrix is made of cores of 8 lines, each
/// as long as its swizzle's span.
std::string sample_matrix(Code& code, Routine& routine, const ptx::Operand& descriptor, unsigned rows,
                          bool is_transposed) {
  std::string address = routine.new_register(32);
  code.add(R"({{
    .reg .b32 hl_start, hl_leading, hl_stride, hl_base, hl_span, hl_line, hl_group, hl_half;
    mov.b64 %hl_d0, {};
    mov.b64 {{%hl_t0, %hl_t1}}, %hl_d0;
    bfe.u32 hl_start, %hl_t0, 0, 14;
    bfe.u32 hl_leading, %hl_t0, 16, 14;
    bfe.u32 hl_stride, %hl_t1, 0, 14;
    bfe.u32 hl_base, %hl_t1, 17, 3;
    shr.u32 %hl_t1, %hl_t1, 30;
    setp.eq.u32 %hl_q, %hl_t1, 0;
    shr.u32 hl_span, 16, %hl_t1;
    selp.u32 hl_span, 1, hl_span, %hl_q;
    mov.b64 {{_, %hl_t0}}, %hl_who;
    and.b32 hl_line, %hl_t0, 7;
    bfe.u32 hl_half, %hl_t0, 3, 1;
    bfe.u32 hl_group, %hl_t0, 4, 3;
    rem.u32 hl_group, hl_group, {};
    mad.lo.u32 hl_start, hl_line, hl_span, hl_start;)",
           ptx::print(descriptor), rows / 8);
  // All of this counts in units of 16 bytes, and %hl_q says that there is no swizzle.
  if (is_transposed) {
    code.add(R"(
      div.u32 %hl_t0, hl_group, hl_span;
      rem.u32 %hl_t1, hl_group, hl_span;
      selp.u32 %hl_t2, hl_stride, hl_leading, %hl_q;
      selp.u32 %hl_t3, hl_leading, hl_stride, %hl_q;
      mad.lo.u32 %hl_t0, %hl_t0, %hl_t2, %hl_t1;)");
  } else {
    code.add("mul.lo.u32 %hl_t0, hl_group, hl_stride; selp.u32 %hl_t3, hl_leading, 1, %hl_q;");
  }
  code.add(R"(
    mad.lo.u32 %hl_t0, hl_half, %hl_t3, %hl_t0;
    add.u32 hl_start, hl_start, %hl_t0;
    shr.u32 %hl_t0, hl_start, 3;
    sub.u32 %hl_t0, %hl_t0, hl_base;
    sub.u32 hl_span, hl_span, 1;
    and.b32 %hl_t0, %hl_t0, hl_span;
    xor.b32 hl_start, hl_start, %hl_t0;
    and.b32 hl_start, hl_start, 0x3FFF;
    mad.lo.u32 {}, hl_start, 16, %hl_window;
    }})",
           address);
  return address;
}

unsigned columns_of(const ptx::Instruction& product) {
  for (const std::string& modifier : product.modifiers)
    if (modifier.starts_with("m64n") && std::isdigit(modifier.c_str()[4]) != 0)
      return std::stoul(modifier.substr(4));
  return 0;
}

void watch_routine(Twin& twin, Routine& routine, const Analysis& found, const GroupQueue& queue) {
  for (const Place& place : found.places) {
    if (place.role == Place::Role::product) {
      const Gate gate(routine, routine.before(place.at), found.sampling.predicate(place.at),
                      "%hl_watch_races");
      const std::size_t record = twin.add_probe(Probe::Check::operand_overwritten, place.site);
      for (const std::string& address : sample_operands(gate.code, routine, place.at))
        gate.code.call("hl_keep_sample", {address, std::to_string(record)});
    } else if (place.role == Place::Role::product_wait) {
      const std::string spared = ptx::print(routine.instruction(place.at)->operands.at(0));
      Gate(routine, routine.before(place.at), "%hl_watch_block", "%hl_watch_races")
          .code.call("hl_check_samples", {spared});
      Gate(routine, routine.after(place.at), "%hl_watch_block", "%hl_watch_races")
          .code.call("hl_count_waited", {spared});
    }
  }
  for (std::size_t at = 0; at < routine.size(); ++at) {
    if (const auto* commit = routine.instruction(at);
        commit && commit->opcode == "wgmma" && commit->has("commit_group"))
      queue.commit(routine.before(at));
  }
}

}  // namespace

std::vector<std::string> sample_operands(Code& code, Routine& routine, std::size_t at) {
  const ptx::Instruction& product = *routine.instruction(at);
  const std::vector<ptx::Operand>& operands = product.operands;
  const unsigned columns = columns_of(product);
  if (product.has("sp") || columns < 8 || operands.size() < 4) return {};
  const bool a_is_shared = operands[1].form != ptx::Operand::Form::vector;
  // Only halves can be transposed, and those operands come last.
  const bool may_transpose = operands.size() > 6;
  std::vector<std::string> addresses{
      sample_matrix(code, routine, operands[2], columns, may_transpose && operands.back().value != 0)};
  if (a_is_shared)
    addresses.push_back(
        sample_matrix(code, routine, operands[1], 64, may_transpose && operands[6].value != 0));
  return addresses;
}

void watch_products(Twin& twin, std::span<const Analysis> analyses) {
  if (!twin.has_instruction("wgmma", "mma_async")) return;
  const GroupQueue queue(twin, kept_samples, sample_entry_bytes);
  twin.needs_window = true;
  counter_table.add_to(twin);
  const auto filled_in = [&](const char* text) {
    return fmt::format(fmt::runtime(text), fmt::arg("push", queue.push("done")),
                       fmt::arg("committed", queue.committed_at()),
                       fmt::arg("find_counter", find_group_counter()), fmt::arg("read_digest", read_digest));
  };
  twin.add_helpers(filled_in(sample_functions) + queue.walker("hl_check_samples", filled_in(check_sample)));
  for (const Analysis& found : analyses) watch_routine(twin, found.routine, found, queue);
}

}  // namespace heisen::gpu
