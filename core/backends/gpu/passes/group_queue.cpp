#include "backends/gpu/passes/group_queue.hpp"

namespace heisen::gpu {

/// The counts of entries removed, entries added and groups committed, and the pass's word.
constexpr std::uint32_t queue_header_bytes = 16;

GroupQueue::GroupQueue(Twin& twin, std::uint32_t entries, std::uint32_t entry_bytes)
    : m_base(twin.reserve_scratch(queue_header_bytes + entries * entry_bytes)),
      m_entries(entries),
      m_entry_bytes(entry_bytes) {}

std::string GroupQueue::find_entry(std::string_view into, std::string_view count) const {
  return fmt::format(
      "rem.u32 %hl_t0, {1}, {2}; mad.wide.u32 {0}, %hl_t0, {3}, %hl_frame; add.u64 {0}, {0}, {4};", into,
      count, m_entries, m_entry_bytes, m_base + queue_header_bytes);
}

std::string GroupQueue::push(std::string_view full) const {
  return fmt::format(R"(
    ld.local.v4.u32 {{%hl_t0, %hl_t1, %hl_t2, _}}, [%hl_frame+{base}];
    sub.u32 %hl_t0, %hl_t1, %hl_t0;
    setp.ge.u32 %hl_p, %hl_t0, {entries};
    @%hl_p bra {full};
    {find_entry}
    st.local.u32 [%hl_d1], %hl_t2;
    add.u32 %hl_t1, %hl_t1, 1;
    st.local.u32 [%hl_frame+{base}+4], %hl_t1;)",
                     fmt::arg("base", m_base), fmt::arg("entries", m_entries), fmt::arg("full", full),
                     fmt::arg("find_entry", find_entry("%hl_d1", "%hl_t1")));
}

std::string GroupQueue::walker(std::string_view name, std::string_view each) const {
  return fmt::format(R"(
.func {name}(.param .b32 spared) {{
  .reg .b32 head, tail, limit, group;
  .reg .b64 entry;
  ld.local.v4.u32 {{head, tail, limit, _}}, [%hl_frame+{base}];
  ld.param.u32 %hl_t0, [spared];
  sub.u32 limit, limit, %hl_t0;
next:
  setp.eq.u32 %hl_p, head, tail;
  @%hl_p bra done;
  {find_entry}
  ld.local.u32 group, [entry];
  setp.ge.s32 %hl_p, group, limit;
  @%hl_p bra done;
  add.u32 head, head, 1;
  {each}
  bra next;
done:
  st.local.u32 [%hl_frame+{base}], head;
  ret;
}})",
                     fmt::arg("name", name), fmt::arg("base", m_base), fmt::arg("each", each),
                     fmt::arg("find_entry", find_entry("entry", "head")));
}

}  // namespace heisen::gpu
