#include "backends/cpu/device/code/independence.hpp"

#include <algorithm>

namespace heisen::cpu {
namespace {

bool stays_within_block(const Op& op) {
  switch (op.code) {
    case Code::special: {
      const auto kind = op.kind<Special>();
      return kind != Special::clock && kind != Special::multiprocessor && kind != Special::workspace;
    }
    case Code::call: {
      const Builtin builtin = op.routine->calls[op.target].builtin;
      return builtin == Builtin::none || builtin == Builtin::printf || builtin == Builtin::assert_fail;
    }
    case Code::atomic: return op.space == Space::shared;
    case Code::store: return op.kind<StoreKind>() == StoreKind::plain;
    case Code::compute:
    case Code::load_parameter:
    case Code::load:
    case Code::check_address:
    case Code::branch:
    case Code::branch_indexed:
    case Code::ret:
    case Code::exit:
    case Code::trap:
    case Code::barrier:
    case Code::warp_barrier:
    case Code::shuffle:
    case Code::vote:
    case Code::match:
    case Code::reduce:
    case Code::elect:
    case Code::tile_product:
    case Code::active_mask:
    case Code::fence:
    case Code::copy_async:
    case Code::commit_async:
    case Code::wait_async: return true;
    default: return false;
  }
}

}  // namespace

bool ties_blocks(const Routine& routine) {
  return routine.features.sees_schedule || !std::ranges::all_of(routine.ops, stays_within_block);
}

}  // namespace heisen::cpu
