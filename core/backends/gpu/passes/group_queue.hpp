// Asynchronous instructions are committed in groups, and a wait covers all but the newest few groups. A pass
// that has something to do at that wait keeps it in one of these queues, in the thread's local memory.
#pragma once

#include "backends/gpu/passes/twin.hpp"

namespace heisen::gpu {

/// The first 4 bytes of an entry hold its group, and the others are the pass's own.
class GroupQueue {
 public:
  GroupQueue(Twin& twin, std::uint32_t entries, std::uint32_t entry_bytes);

  /// Code that adds an entry to the open group and leaves its address in %hl_d1 and the group in %hl_t2, or
  /// goes to the label if there is no room.
  std::string push(std::string_view full) const;
  void commit(Code& code) const { code.count_in_frame(committed_at()); }
  /// A helper that takes the number of committed groups to spare, and removes all older entries. With -1, the
  /// open group goes too. It runs `each` with the registers `entry` and `group`, which may go to `next`
  /// early.
  std::string walker(std::string_view name, std::string_view each) const;

  /// Where in the frame the groups are counted. The next word is the pass's own, and starts as zero.
  std::uint32_t committed_at() const { return m_base + 8; }

 private:
  std::string find_entry(std::string_view into, std::string_view count) const;

  std::uint32_t m_base, m_entries, m_entry_bytes;
};

}  // namespace heisen::gpu
