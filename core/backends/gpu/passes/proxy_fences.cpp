// A bulk copy or a wgmma may miss a store to shared memory that no fence.proxy.async followed. The hardware
// almost never does, so this looks for the cause. Each block counts its proxy fences. A store that starts a
// unit of 16 bytes notes that count and its value in a table, and a reader looks up some of its units: a note
// whose count and value are both still current proves that no thread has fenced since the store.
//
// Blind spots: any thread's fence counts for all, so a fence in the wrong place shows only when a delay puts
// a store after it. Of a box, only as much is looked up as the process's smallest box has.
#include <algorithm>

#include "backends/gpu/passes/products.hpp"
#include "backends/gpu/passes/tables.hpp"
#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {
namespace {

/// An entry has the unit's key, the count, the value and a mark: twice the site, plus one if the store was
/// narrower than a word. Then only the first byte is compared.
constexpr Table store_table{"hl_stores", 16, 16};

constexpr const char* fence_functions = R"(
.func hl_count_fence() {{
  .reg .b32 key;
  .reg .b64 counter;
  {find_counter}
  red.global.add.u32 [counter], 1;
  membar.cta;
  ret;
}}

.func hl_note_store(.param .b32 place, .param .b32 marked) {{
  .reg .b32 address, key, count, value, mark;
  .reg .b64 counter, entry;
  ld.param.u32 address, [place];
  ld.param.u32 mark, [marked];
  {find_counter}
  ld.volatile.global.u32 count, [counter];
  {read_value}
  {find_entry}
  st.volatile.global.v4.u32 [entry], {{key, count, value, mark}};
  ret;
}}

// Looks up as many as 32 units, spread evenly over the bytes from a place that each block and round draws.
.func hl_check_fenced(.param .b32 place, .param .b32 size, .param .b32 probe) {{
  .reg .b32 address, end, step, key, count, value, mark, noted_key, noted_count, noted_value;
  .reg .b64 counter, entry, record;
  ld.param.u32 address, [place];
  ld.param.u32 end, [size];
  shr.u32 step, end, 9;
  mad.lo.u32 step, step, 16, 16;
  add.u32 end, end, address;
  mad.lo.u32 %hl_t0, %hl_rounds, 0x9E3779B1, %hl_block_seed;
  rem.u32 %hl_t0, %hl_t0, step;
  and.b32 %hl_t0, %hl_t0, -16;
  add.u32 address, address, %hl_t0;
  sub.u32 address, address, step;
next:
  add.u32 address, address, step;
  setp.ge.u32 %hl_p, address, end;
  @%hl_p bra done;
  {find_counter}
  {find_entry}
  ld.volatile.global.v4.u32 {{noted_key, noted_count, noted_value, mark}}, [entry];
  setp.ne.u32 %hl_p, noted_key, key;
  @%hl_p bra next;
  ld.volatile.global.u32 count, [counter];
  {read_value}
  setp.ne.u32 %hl_p, noted_count, count;
  setp.ne.or.u32 %hl_p, noted_value, value, %hl_p;
  @%hl_p bra next;
  ld.param.u32 %hl_t0, [probe];
  mad.wide.u32 record, %hl_t0, 1, %hl_records;
  shr.u32 mark, mark, 1;
  cvt.u64.u32 %hl_d0, mark;
  st.volatile.global.v2.u64 [record], {{%hl_d0, %hl_who}};
done:
  ret;
}})";

constexpr const char* read_stored_value = R"(
  and.b32 %hl_t0, mark, 1;
  setp.ne.u32 %hl_p, %hl_t0, 0;
  @%hl_p ld.volatile.shared.u8 value, [address];
  @!%hl_p ld.volatile.shared.u32 value, [address];)";

bool is_proxy_fence(const ptx::Instruction& instruction) {
  return instruction.has("proxy") &&
         std::ranges::any_of(instruction.modifiers,
                             [](const std::string& modifier) { return modifier.starts_with("async"); });
}

bool reads_shared_by_proxy(const Place& place) {
  using enum Place::Role;
  return place.role == bulk_store || place.role == bulk_reduction || place.role == bulk_send ||
         place.role == product;
}

/// `address` is a 64-bit register.
void note_store(const Gate& gate, const std::string& address, bool is_generic, std::size_t site,
                bool is_narrow) {
  gate.code.add("mov.u64 %hl_d0, {};", address);
  if (is_generic)
    gate.code.add("isspacep.shared %hl_p, %hl_d0; @!%hl_p bra {}; cvta.to.shared.u64 %hl_d0, %hl_d0;",
                  gate.end);
  gate.code.add(
      "cvt.u32.u64 %hl_t6, %hl_d0; and.b32 %hl_t0, %hl_t6, 15; setp.ne.u32 %hl_p, %hl_t0, 0; @%hl_p bra {};",
      gate.end);
  gate.code.call("hl_note_store", {"%hl_t6", std::to_string(2 * site + (is_narrow ? 1 : 0))});
}

/// Only lanes 0 to 7 give rows to every stmatrix, and all give wmma.store the same start.
void note_matrix_store(Routine& routine, const Place& place, const char* sampled) {
  const ptx::Instruction& store = *routine.instruction(place.at);
  if (store.has("global")) return;
  const unsigned rows = store.has("x4") ? 32 : store.has("x2") ? 16 : store.has("x1") ? 8 : 1;
  const Gate gate(routine, routine.after(place.at), sampled, "%hl_watch_races");
  gate.code.add("mov.u32 %hl_t0, %laneid; setp.ge.u32 %hl_p, %hl_t0, {}; @%hl_p bra {};", rows, gate.end);
  compute_address(gate.code, routine, place.at, store.operands.at(0), "%hl_d1");
  note_store(gate, "%hl_d1", !store.has("shared") && !store.has("shared::cta"), place.site, false);
}

void check_reader(Twin& twin, Routine& routine, const Place& place, const char* sampled) {
  const ptx::Instruction& reader = *routine.instruction(place.at);
  const std::string record = std::to_string(twin.add_probe(Probe::Check::unfenced_store, place.site));
  const Gate gate(routine, routine.before(place.at), sampled, "%hl_watch_races");
  if (place.role == Place::Role::product) {
    for (const std::string& address : sample_operands(gate.code, routine, place.at))
      gate.code.call("hl_check_fenced", {address, "16", record});
    return;
  }
  compute_address(gate.code, routine, place.at, reader.operands.at(1), "%hl_d0");
  gate.code.add("cvt.u32.u64 %hl_t6, %hl_d0;");
  const std::string bytes = !reader.has("tensor")          ? ptx::print(reader.operands.at(2))
                            : reader.has("im2col_no_offs") ? "16"
                                                           : "%hl_box_bytes";
  gate.code.call("hl_check_fenced", {"%hl_t6", bytes, record});
}

void watch_fences_in(Twin& twin, const Analysis& found) {
  Routine& routine = found.routine;
  for (const Access& access : found.accesses) {
    if (access.role != Access::Role::store || access.space == Access::Space::global) continue;
    note_store(
        Gate(routine, routine.after(access.at), found.sampling.predicate(access.at), "%hl_watch_races"),
        access.address, access.space == Access::Space::generic, access.site, access.bytes() < 4);
  }
  for (const Place& place : found.places) {
    if (place.role == Place::Role::matrix_store)
      note_matrix_store(routine, place, found.sampling.predicate(place.at));
    if (reads_shared_by_proxy(place)) check_reader(twin, routine, place, found.sampling.predicate(place.at));
  }
  for (std::size_t at = 0; at < routine.size(); ++at) {
    if (const ptx::Instruction* fence = routine.instruction(at); fence != nullptr && is_proxy_fence(*fence))
      Gate(routine, routine.after(at), "%hl_watch_block", "%hl_watch_races").code.call("hl_count_fence", {});
  }
}

}  // namespace

void watch_proxy_fences(Twin& twin, std::span<const Analysis> analyses) {
  if (std::ranges::none_of(analyses, [](const Analysis& found) {
        return std::ranges::any_of(found.places, reads_shared_by_proxy);
      }))
    return;
  counter_table.add_to(twin);
  store_table.add_to(twin);
  const std::string find_entry =
      "and.b32 %hl_t0, address, 0x3FFFF; mad.lo.u32 key, %hl_t0, 0x2545F491, key;" +
      store_table.find("entry", "key");
  twin.add_helpers(
      fmt::format(fmt::runtime(fence_functions), fmt::arg("find_entry", find_entry),
                  fmt::arg("read_value", read_stored_value),
                  fmt::arg("find_counter", block_key("key") + counter_table.find("counter", "key"))));
  // A graph's launch has the same keys each time, and the notes of its last run must not count.
  Routine& kernel = twin.routines.front();
  Gate(kernel, kernel.prologue(), "%hl_watch_block", "%hl_watch_races").code.call("hl_count_fence", {});
  for (const Analysis& found : analyses) watch_fences_in(twin, found);
}

}  // namespace heisen::gpu
