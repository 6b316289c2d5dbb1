#include "cpu/code/polling_analysis.hpp"

#include <algorithm>
#include <set>

#include "cpu/code/loops.hpp"

namespace heisen::cpu {
namespace {

/// The registers from whose values those of some others are computed.
class Slice {
 public:
  Slice(const Routine& routine, std::size_t register_count)
      : m_writers(register_count), m_members(register_count) {
    for (const Op& op : routine.ops) {
      if (op.code == Code::load || op.code == Code::atomic) continue;
      for (unsigned row = 0; row < op.results; ++row) m_writers[op.rows[row] / 2].push_back(&op);
    }
  }

  void add(Slot root) {
    for (std::vector<Slot> pending{root}; !pending.empty();) {
      const Slot slot = pending.back();
      pending.pop_back();
      if (is_constant(slot) || m_members[slot / 2]) continue;
      m_members[slot / 2] = true;
      for (const Op* op : m_writers[slot / 2]) {
        pending.push_back(op->guard);
        pending.insert(pending.end(), op->rows.begin() + op->results, op->rows.begin() + op->row_count);
      }
    }
  }

  bool holds_result_of(const Op& op) const {
    return std::any_of(op.rows.begin(), op.rows.begin() + op.results,
                       [&](Slot slot) { return m_members[slot / 2]; });
  }

 private:
  std::vector<std::vector<const Op*>> m_writers;
  std::vector<bool> m_members;
};

void mark_flags(Routine& routine, const Slice& steering, const std::vector<OpRange>& loops) {
  std::set<std::pair<Slot, std::int64_t>> awaited;
  for (std::size_t index = 0; index < routine.ops.size(); ++index) {
    const Op& op = routine.ops[index];
    if (op.is_strong_read() && steering.holds_result_of(op) && loops[index].first != loops[index].last) {
      awaited.emplace(op.source(0), op.offset);
    }
  }
  // The compiler may have peeled the loop's first read off it.
  for (Op& op : routine.ops)
    op.reads_flag = op.is_strong_read() && awaited.contains({op.source(0), op.offset});
}

}  // namespace

void mark_polling_reads(Routine& routine, std::size_t register_count) {
  if (std::ranges::none_of(routine.ops, &Op::is_strong_read)) return;
  Slice steering(routine, register_count);
  for (const Op& op : routine.ops) {
    if (op.code == Code::branch || op.code == Code::ret || op.code == Code::exit) steering.add(op.guard);
  }
  const std::vector<OpRange> loops = find_loops(routine);
  mark_flags(routine, steering, loops);

  for (std::size_t index = 0; index < routine.ops.size(); ++index) {
    const Op& op = routine.ops[index];
    const bool may_repeat = !routine.function->is_kernel || loops[index].first != loops[index].last;
    if (op.code != Code::store || !may_repeat) continue;
    for (unsigned element = 0; element < op.elements; ++element) steering.add(op.source(1 + element));
  }
  for (const Call& call : routine.calls) {
    for (const Passed& argument : call.arguments) steering.add(argument.slot);
  }
  for (const Passed& result : routine.results) steering.add(result.slot);
  for (Op& op : routine.ops) op.may_poll |= op.is_strong_read() && steering.holds_result_of(op);
}

}  // namespace heisen::cpu
