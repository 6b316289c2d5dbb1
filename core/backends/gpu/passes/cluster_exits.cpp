// A block's shared memory goes when its last thread exits. The hardware then drops another block's writes to
// it, and faults on its reads without saying where. So each thread counts its exit in a table, and a thread
// that is about to touch another block looks whether all of that block's threads have. Before its first few
// looks it waits longer than watch makes the other block wait.
//
// Each exit adds one, and the block's key in the upper half. So only that block's own exits give the sum that
// is looked for.
#include "backends/gpu/passes/tables.hpp"
#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

constexpr Table exit_table{"hl_exits", 14, 8};

constexpr const char* exit_functions = R"(
.func hl_enter_block() {{
  .reg .b32 rank, key;
  .reg .b64 entry, share;
  mov.u32 rank, %cluster_ctarank;
  {find_entry}
  st.volatile.global.u64 [entry], 0;
  membar.gl;
  ret;
}}

.func hl_leave_block() {{
  .reg .b32 rank, key;
  .reg .b64 entry, share;
  mov.u32 rank, %cluster_ctarank;
  {find_entry}
  red.global.add.u64 [entry], share;
  ret;
}}

.func hl_check_block(.param .b32 place, .param .b32 probe) {{
  .reg .b32 rank, key;
  .reg .b64 entry, share, record;
  ld.param.u32 %hl_t0, [place];
  getctarank.shared::cluster.u32 rank, %hl_t0;
  mov.u32 %hl_t0, %cluster_ctarank;
  setp.eq.u32 %hl_p, rank, %hl_t0;
  @%hl_p bra done;
  ld.local.u32 %hl_t0, [%hl_frame+{naps}];
  setp.ge.u32 %hl_p, %hl_t0, 4;
  @%hl_p bra look;
  add.u32 %hl_t0, %hl_t0, 1;
  st.local.u32 [%hl_frame+{naps}], %hl_t0;
  shl.b32 %hl_t0, %hl_wait_mask, 3;
  nanosleep.u32 %hl_t0;
  nanosleep.u32 %hl_t0;
look:
  {find_entry}
  mov.u32 %hl_t0, %ntid.x;
  mov.u32 %hl_t1, %ntid.y;
  mov.u32 %hl_t2, %ntid.z;
  mul.lo.u32 %hl_t0, %hl_t0, %hl_t1;
  mul.wide.u32 %hl_d0, %hl_t0, %hl_t2;
  mul.lo.u64 share, share, %hl_d0;
  ld.volatile.global.u64 %hl_d0, [entry];
  setp.ne.u64 %hl_p, %hl_d0, share;
  @%hl_p bra done;
  ld.param.u32 %hl_t0, [probe];
  mad.wide.u32 record, %hl_t0, 1, %hl_records;
  cvt.u64.u32 %hl_d0, rank;
  st.volatile.global.v2.u64 [record], {{%hl_d0, %hl_who}};
  membar.sys;
done:
  ret;
}})";

/// For the block of that `rank` in this cluster. `share` is what each of its threads adds.
std::string find_exit_entry() {
  std::string text =
      "mov.u64 %hl_d0, %gridid; cvt.u32.u64 key, %hl_d0; mad.lo.u32 key, key, 0x85EBCA6B, %hl_seed;";
  for (const char* part : {"%clusterid.z", "%clusterid.y", "%clusterid.x", "rank"})
    text += fmt::format("mov.u32 %hl_t0, {}; mad.lo.u32 key, key, 0x2545F491, %hl_t0;", part);
  return text + "mov.u32 %hl_t0, 1; mov.b64 share, {%hl_t0, key};" + exit_table.find("entry", "key");
}

/// The address is in %hl_d0.
void check_block(Twin& twin, const Gate& gate, bool is_generic, std::size_t site) {
  if (is_generic)
    gate.code.add(
        "isspacep.shared::cluster %hl_p, %hl_d0; @!%hl_p bra {}; cvta.to.shared::cluster.u64 %hl_d0, %hl_d0;",
        gate.end);
  gate.code.add("cvt.u32.u64 %hl_t6, %hl_d0;");
  gate.code.call("hl_check_block",
                 {"%hl_t6", std::to_string(twin.add_probe(Probe::Check::exited_block, site))});
}

void watch_exits_in(Twin& twin, const Analysis& found) {
  Routine& routine = found.routine;
  for (const Access& access : found.accesses) {
    if (access.space != Access::Space::generic) continue;
    const Gate gate(routine, routine.before(access.at), found.sampling.predicate(access.at),
                    "%hl_watch_races");
    gate.code.add("mov.u64 %hl_d0, {};", access.address);
    check_block(twin, gate, true, access.site);
  }
  for (const Place& place : found.places) {
    using enum Place::Role;
    if (place.role != remote_load && place.role != remote_store && place.role != bulk_send) continue;
    const ptx::Instruction& instruction = *routine.instruction(place.at);
    const Gate gate(routine, routine.before(place.at), found.sampling.predicate(place.at), "%hl_watch_races");
    compute_address(gate.code, routine, place.at, *address_operand(instruction), "%hl_d0");
    check_block(twin, gate, !instruction.has("shared::cluster"), place.site);
  }
  for (std::size_t at = 0; at < routine.size(); ++at)
    if (routine.ends_thread(at))
      Gate(routine, routine.before(at), "%hl_watch_races").code.call("hl_leave_block", {});
}

}  // namespace

void watch_cluster_exits(Twin& twin, std::span<const Analysis> analyses) {
  if (!twin.has_instruction("mapa", "u32") && !twin.has_instruction("mapa", "u64")) return;
  exit_table.add_to(twin);
  twin.add_helpers(fmt::format(fmt::runtime(exit_functions), fmt::arg("find_entry", find_exit_entry()),
                               fmt::arg("naps", twin.reserve_scratch(16))));
  Routine& kernel = twin.routines.front();
  kernel.prologue().add("setp.eq.u32 %hl_q, %hl_thread, 0;");
  Gate(kernel, kernel.prologue(), "%hl_q", "%hl_watch_races").code.call("hl_enter_block", {});
  for (const Analysis& found : analyses) watch_exits_in(twin, found);
}

}  // namespace heisen::gpu
