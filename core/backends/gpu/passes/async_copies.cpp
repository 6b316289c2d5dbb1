// cp.async may land at any time up to its wait, and usually lands early. Here its target is poisoned
// at once, and the copy waits in a queue in local memory until a wait covers it or the thread ends.
// A target that by then holds neither the poison nor the data was written while the copy was in flight.
// Copies that fill with zeros, or that find the queue full, run as they are.
#include <algorithm>

#include "backends/gpu/passes/group_queue.hpp"

namespace heisen::gpu {
namespace {

// After its group, an entry has the size, the offset of its record, the source and the target.
constexpr std::uint32_t held_copies = 16, copy_entry_bytes = 32;

constexpr const char* hold_copy_function = R"(
.func (.param .b32 held) hl_hold_copy(.param .b64 to, .param .b64 from, .param .b64 probe, .param .b64 size) {{
  .reg .b32 is_held;
  .reg .b64 target, source, record, end;
  mov.u32 is_held, 0;
  {push}
  mov.u32 is_held, 1;
  ld.param.u64 target, [to];
  ld.param.u64 source, [from];
  ld.param.u64 record, [probe];
  ld.param.u64 end, [size];
  st.local.u32 [%hl_d1+4], end;
  st.local.u64 [%hl_d1+8], record;
  st.local.v2.u64 [%hl_d1+16], {{source, target}};
  add.u64 end, end, target;
fill:
  st.volatile.shared.u32 [target], %hl_poison_word;
  add.u64 target, target, 4;
  setp.lt.u64 %hl_p, target, end;
  @%hl_p bra fill;
done:
  st.param.b32 [held], is_held;
  ret;
}})";

constexpr const char* release_copy = R"(
  .reg .b32 bytes, found, data;
  .reg .b64 target, source, record;
  ld.local.u32 bytes, [entry+4];
  ld.local.u64 record, [entry+8];
  ld.local.v2.u64 {source, target}, [entry+16];
  add.u64 record, record, %hl_records;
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
  @%hl_p bra copy;)";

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

void add_copy_releases(Routine& routine, const GroupQueue& queue) {
  for (std::size_t at = 0; at < routine.size(); ++at) {
    const ptx::Instruction* instruction = routine.instruction(at);
    if (instruction == nullptr) continue;
    if (routine.ends_thread(at)) release(routine, at, -1);
    if (instruction->opcode != "cp" || instruction->has("bulk")) continue;
    if (instruction->has("wait_all") || instruction->has("mbarrier")) release(routine, at, -1);
    if (instruction->has("wait_group")) release(routine, at, instruction->operands.at(0).value);
    if (instruction->has("commit_group")) queue.commit(routine.before(at));
  }
}

}  // namespace

void hold_async_copies(Twin& twin, std::span<const Analysis> analyses) {
  if (!twin.has_instruction("cp", "ca") && !twin.has_instruction("cp", "cg")) return;
  const GroupQueue queue(twin, held_copies, copy_entry_bytes);
  twin.add_helpers(fmt::format(fmt::runtime(hold_copy_function), fmt::arg("push", queue.push("done"))));
  twin.add_helpers(queue.walker("hl_release_copies", release_copy));
  for (const Analysis& found : analyses) {
    for (const Access& access : found.accesses)
      if (access.role == Access::Role::async_copy) hold(twin, found.routine, access);
    add_copy_releases(found.routine, queue);
  }
}

}  // namespace heisen::gpu
