// Bulk copies. Each is cut into pieces when it is issued, and its bytes move when it is waited for.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/device/code/bulk_form.hpp"
#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint32_t bulk_unit = 16;

std::uint64_t bulk_source(const Step& thread, unsigned index) {
  return thread.frame.wides(thread.op.source(index))[first_lane(thread.lanes)];
}

[[noreturn]] void refuse_copy(Environment& environment, const Step& thread, std::string detail) {
  environment.halt({.cause = Fault::Cause::bad_operand, .step = thread, .detail = std::move(detail)},
                   Halt::illegal_instruction);
}

void cut_run(Environment& environment, const Step& thread, const BulkForm& form, BulkCopy& copy) {
  const bool has_values = form.shape == BulkForm::Shape::values;
  copy.bytes = static_cast<std::uint32_t>(bulk_source(thread, BulkForm::size_and_mask));
  if (!has_values && copy.bytes % bulk_unit != 0)
    refuse_copy(environment, thread,
                fmt::format("a bulk copy has {} bytes, which is not a multiple of 16", copy.bytes));
  if (copy.bytes == 0) return;
  const Space target = thread.op.kind<AsyncKind>() == AsyncKind::bulk ? Space::global : Space::shared;
  const auto to = locate(environment, thread, bulk_source(thread, BulkForm::target), copy.bytes,
                         std::min(copy.bytes, bulk_unit), true, target);
  std::optional<Span> from;
  if (has_values) {
    copy.fill = {bulk_source(thread, BulkForm::pairs), bulk_source(thread, BulkForm::pairs + 1)};
  } else {
    from = locate(environment, thread, bulk_source(thread, BulkForm::origin), copy.bytes, bulk_unit, false,
                  form.reads_shared ? Space::shared : Space::global);
  }
  if (to) copy.pieces.push_back({*to, from.value_or(Span{})});
  copy.combine = thread.op.run;
  copy.element_bytes = thread.op.element_bytes;
}

void send_to_mbarrier(Environment& environment, const Step& thread, BulkCopy copy) {
  if (thread.grid().observed) environment.observer->bulk_issued(thread, copy);
  Block& block = *copy.mbarrier.region->block;
  block.incoming.push_back(std::move(copy));
  ++environment.changes;
}

/// The same bytes of the same variable, in another block.
void move_to_block(Span& span, Block& block) {
  span.region = &block.shared[span.region - span.region->block->shared.data()];
}

void multicast(Environment& environment, const Step& thread, BulkCopy& copy) {
  const auto ranks = static_cast<std::uint32_t>(bulk_source(thread, BulkForm::size_and_mask) >> 32);
  const std::vector<Block*>& blocks = thread.warp.block->cluster->blocks;
  if (ranks >> blocks.size() != 0)
    refuse_copy(environment, thread,
                fmt::format("a multicast has the mask {:#x}, in a cluster of {}", ranks, blocks.size()));
  for (const unsigned rank : EachLane(ranks)) {
    move_to_block(copy.mbarrier, *blocks[rank]);
    for (BulkCopy::Piece& piece : copy.pieces) move_to_block(piece.to, *blocks[rank]);
    send_to_mbarrier(environment, thread, copy);
  }
}

/// Lanes that store the very same bytes make one copy. CUTLASS has a whole warp issue each store.
bool repeats_first_lane(const Step& step, unsigned lane) {
  const Op& op = step.op;
  const unsigned first = first_lane(step.lanes);
  if (lane == first || op.kind<AsyncKind>() != AsyncKind::bulk || op.is_reduction) return false;
  return std::all_of(op.rows.begin(), op.rows.begin() + op.row_count, [&](Slot slot) {
    return step.frame.wides(slot)[lane] == step.frame.wides(slot)[first];
  });
}

void combine_piece(const BulkCopy& copy, const BulkCopy::Piece& piece) {
  const std::size_t bytes = copy.element_bytes, pitch = std::max<std::size_t>(bytes, 4);
  alignas(32) std::array<std::byte, warp_size * sizeof(std::uint64_t)> olds{}, operands{};
  for (std::size_t done = 0; done < piece.to.bytes; done += warp_size * bytes) {
    const std::size_t count = std::min<std::size_t>(warp_size, (piece.to.bytes - done) / bytes);
    for (std::size_t index = 0; index < count; ++index) {
      std::memcpy(&olds[index * pitch], piece.to.data() + done + index * bytes, bytes);
      std::memcpy(&operands[index * pitch], piece.from.data() + done + index * bytes, bytes);
    }
    copy.combine({olds.data(), olds.data(), operands.data()}, all_lanes);
    for (std::size_t index = 0; index < count; ++index)
      std::memcpy(piece.to.data() + done + index * bytes, &olds[index * pitch], bytes);
  }
}

/// To nearest, with ties to even.
void round_to_tf32(const Span& span) {
  for (std::size_t done = 0; done < span.bytes; done += 4) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, span.data() + done, sizeof bits);
    const bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    bits = is_nan ? 0x7FFFE000 : (bits + 0xFFF + (bits >> 13 & 1)) & 0xFFFFE000;
    std::memcpy(span.data() + done, &bits, sizeof bits);
  }
}

}  // namespace

void copy_bulk(Environment& environment, const Step& step) {
  const BulkForm form = BulkForm::from(step.op.offset);
  const std::uint32_t sequence = ++step.warp.copies_issued;
  for (const unsigned lane : EachLane(step.lanes)) {
    const Step thread = for_lane(step, lane);
    const bool in_group = step.op.kind<AsyncKind>() == AsyncKind::bulk;
    if (in_group)
      step.warp.copies.push_back(
          {.sequence = sequence, .lane = static_cast<std::uint8_t>(lane), .kind = AsyncKind::bulk});
    if (repeats_first_lane(step, lane)) continue;
    BulkCopy copy{&step.warp, step.site(), sequence, static_cast<std::uint8_t>(lane)};
    if (form.shape == BulkForm::Shape::box) {
      cut_box(environment, thread, bulk_source(thread, BulkForm::target), copy);
    } else {
      cut_run(environment, thread, form, copy);
    }
    if (in_group) {
      if (step.grid().observed) environment.observer->bulk_issued(thread, copy);
      step.warp.outgoing.push_back(std::move(copy));
      continue;
    }
    const auto mbarrier =
        locate(environment, thread, bulk_source(thread, BulkForm::mbarrier), 8, 8, true, Space::shared);
    if (!mbarrier) continue;
    copy.mbarrier = *mbarrier;
    if (form.multicasts) {
      multicast(environment, thread, copy);
    } else if (copy.pieces.empty() || copy.pieces.front().to.region->block == mbarrier->region->block) {
      send_to_mbarrier(environment, thread, std::move(copy));
    } else {
      refuse_copy(environment, thread,
                  "an asynchronous copy has its target in one block and its mbarrier in another");
    }
  }
}

void land_bulk_copy(Environment& environment, const BulkCopy& copy) {
  const auto is_freed = [](const Span& span) {
    return span.region != nullptr && span.region->data == nullptr;
  };
  const Grid& grid = *copy.warp->block->grid;
  for (const BulkCopy::Piece& piece : copy.pieces) {
    const Span &to = piece.to, &from = piece.from;
    if (is_freed(to) || is_freed(from)) continue;
    if (from.region == nullptr) {
      for (std::size_t done = 0; done < to.bytes; done += sizeof copy.fill)
        std::memcpy(to.data() + done, copy.fill.data(), std::min(to.bytes - done, sizeof copy.fill));
    } else if (copy.combine) {
      environment.announce(grid, [&](Observer& each) { each.copy_combining(to, from); });
      combine_piece(copy, piece);
      continue;
    } else {
      std::memmove(to.data(), from.data(), to.bytes);
      if (copy.rounds_to_tf32) round_to_tf32(to);
    }
    environment.announce(grid, [&](Observer& each) { each.copy_landing(to, from); });
  }
  if (grid.observed && copy.mbarrier.region != nullptr) environment.observer->bulk_completed(copy);
}

}  // namespace heisen::cpu
