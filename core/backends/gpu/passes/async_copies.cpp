// cp.async may land at any time up to its wait, and usually lands early. Here its target is poisoned
// at once, and the copy waits in a queue in local memory until a wait covers it or the thread ends.
// A target that by then holds neither the poison nor the data was written while the copy was in flight.
// Copies that fill with zeros, or that find the queue full, run as they are.
#include <algorithm>

#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

// At %hl_frame: the counts of copies released, copies held and groups committed; then 16 entries of
// 32 bytes: source, target, the offset of its record, size and group.
constexpr std::uint32_t queue_bytes = 16 + 16 * 32;
constexpr const char* queue_functions = R"(
.func (.param .b32 held) hl_hold_copy(.param .b64 to, .param .b64 from, .param .b64 probe, .param .b64 size) {
  .reg .b32 head, tail, group, bytes;
  .reg .b64 entry, target, source, record, end;
  ld.local.v2.u32 {head, tail}, [%hl_frame];
  sub.u32 head, tail, head;
  setp.lt.u32 %hl_p, head, 16;
  selp.u32 %hl_t1, 1, 0, %hl_p;
  @!%hl_p bra done;
  and.b32 %hl_t0, tail, 15;
  mad.wide.u32 entry, %hl_t0, 32, %hl_frame;
  add.u32 tail, tail, 1;
  st.local.u32 [%hl_frame+4], tail;
  ld.local.u32 group, [%hl_frame+8];
  ld.param.u64 target, [to];
  ld.param.u64 source, [from];
  ld.param.u64 record, [probe];
  ld.param.u64 end, [size];
  cvt.u32.u64 bytes, end;
  st.local.v2.u64 [entry+16], {source, target};
  st.local.u64 [entry+32], record;
  st.local.v2.u32 [entry+40], {bytes, group};
  add.u64 end, end, target;
fill:
  st.volatile.shared.u32 [target], %hl_poison_word;
  add.u64 target, target, 4;
  setp.lt.u64 %hl_p, target, end;
  @%hl_p bra fill;
done:
  st.param.b32 [held], %hl_t1;
  ret;
}

// Releases all but the newest `spared` committed groups. With -1, the open group goes too.
.func hl_release_copies(.param .b32 spared) {
  .reg .b32 head, tail, limit, group, bytes, found, data;
  .reg .b64 entry, target, source, record;
  ld.local.v2.u32 {head, tail}, [%hl_frame];
  ld.local.u32 limit, [%hl_frame+8];
  ld.param.u32 %hl_t0, [spared];
  sub.u32 limit, limit, %hl_t0;
next:
  setp.eq.u32 %hl_p, head, tail;
  @%hl_p bra done;
  and.b32 %hl_t0, head, 15;
  mad.wide.u32 entry, %hl_t0, 32, %hl_frame;
  ld.local.v2.u32 {bytes, group}, [entry+40];
  setp.ge.s32 %hl_p, group, limit;
  @%hl_p bra done;
  ld.local.v2.u64 {source, target}, [entry+16];
  ld.local.u64 record, [entry+32];
  add.u64 record, record, %hl_records;
  add.u32 head, head, 1;
copy:
  ld.volatile.global.u32 data, [source];
  ld.volatile.shared.u32 found, [target];
  st.volatile.shared.u32 [target], data;
  setp.ne.u32 %hl_p, found, %hl_poison_word;
  setp.ne.and.u32 %hl_p, found, data, %hl_p;
  @%hl_p st.volatile.global.v2.u64 [record], {target, %hl_who};
  add.u64 source, source, 4;
  add.u64 target, target, 4;
  sub.u32 bytes, bytes, 4;
  setp.ne.u32 %hl_p, bytes, 0;
  @%hl_p bra copy;
  bra next;
done:
  st.local.u32 [%hl_frame], head;
  ret;
})";

void release(Routine& routine, std::size_t at, std::int64_t spared) {
  const Gate gate(routine, routine.before(at), "%hl_holds_copies");
  gate.code.call("hl_release_copies", {std::to_string(spared)});
  gate.code.add("membar.cta;");
}

void hold(Twin& twin, Routine& routine, const Access& access) {
  const ptx::Instruction& copy = *routine.instruction(access.at);
  const std::string issue = routine.new_label(), held = routine.new_label();
  Code& code = routine.before(access.at);
  code.add("@!%hl_holds_copies bra {};", issue);
  // After the size may come a smaller source size or a predicate that ignores the source.
  if (copy.operands.size() > (copy.has("L2::cache_hint") ? 4U : 3U)) {
    const ptx::Operand& extra = copy.operands[3];
    const ptx::Variable* declared = extra.name.empty() ? nullptr : routine.declaration(access.at, extra.name);
    if (declared != nullptr && declared->type == "pred") {
      code.add("@{} bra {};", ptx::print(extra), issue);
    } else {
      code.add("setp.ne.u32 %hl_p, {}, {}; @%hl_p bra {};", ptx::print(extra), access.bytes(), issue);
    }
  }
  compute_address(code, routine, access.at, copy.operands[1], "%hl_d1");
  code.add(R"({{
      .param .b64 hl_to; .param .b64 hl_from; .param .b64 hl_probe; .param .b64 hl_size; .param .b32 hl_held;
      st.param.b64 [hl_to], {target};
      st.param.b64 [hl_from], %hl_d1;
      st.param.b64 [hl_probe], {record};
      st.param.b64 [hl_size], {bytes};
      call (hl_held), hl_hold_copy, (hl_to, hl_from, hl_probe, hl_size);
      ld.param.b32 %hl_t0, [hl_held];
    }}
    setp.ne.u32 %hl_p, %hl_t0, 0;
    @%hl_p bra {held};
    {issue}:)",
           fmt::arg("target", access.address), fmt::arg("bytes", access.bytes()), fmt::arg("held", held),
           fmt::arg("record", twin.add_probe(Probe::Check::copy_overwritten, access.site)),
           fmt::arg("issue", issue));
  routine.after(access.at).add("{}:", held);
}

void add_copy_releases(Routine& routine) {
  for (std::size_t at = 0; at < routine.size(); ++at) {
    const ptx::Instruction* instruction = routine.instruction(at);
    if (instruction == nullptr) continue;
    if (routine.ends_thread(at)) release(routine, at, -1);
    if (instruction->opcode != "cp" || instruction->has("bulk")) continue;
    if (instruction->has("wait_all") || instruction->has("mbarrier")) release(routine, at, -1);
    if (instruction->has("wait_group")) release(routine, at, instruction->operands.at(0).value);
    if (instruction->has("commit_group")) routine.before(at).count_in_frame(8);
  }
}

}  // namespace

void hold_async_copies(Twin& twin, std::span<const Analysis> analyses) {
  if (!twin.has_instruction("cp", "ca") && !twin.has_instruction("cp", "cg")) return;
  twin.reserve_scratch(queue_bytes);
  twin.add_helpers(queue_functions);
  for (const Analysis& found : analyses) {
    for (const Access& access : found.accesses)
      if (access.role == Access::Role::async_copy) hold(twin, found.routine, access);
    add_copy_releases(found.routine);
  }
}

}  // namespace heisen::gpu
