// What the four warps of a warpgroup do together. A product runs when all have come to it, and has its sums
// at once: it is the detectors that hold its operands to be in flight until they are waited for.
#include <algorithm>

#include "backends/cpu/device/exec/addressing.hpp"
#include "backends/cpu/device/exec/instructions.hpp"
#include "backends/cpu/device/exec/warpgroup_sums.hpp"
#include "backends/cpu/device/tensor_map.hpp"

namespace heisen::cpu {
namespace {

constexpr unsigned chunk_bytes = 16;

/// Where a matrix lies in shared memory. It is made of cores of 8 lines, each as long as its swizzle's span.
struct MatrixDescriptor {
  explicit MatrixDescriptor(std::uint64_t bits)
      : start(field(bits)),
        leading(field(bits >> 16)),
        stride(field(bits >> 32)),
        base_offset(bits >> 49 & 7),
        span(bits >> 62 == 0 ? chunk_bytes : 256U >> (bits >> 62)) {}

  /// Of the first or second 16 bytes along k, of a row of A or a column of B.
  unsigned along_k(unsigned outer, unsigned half) const {
    return outer / 8 * stride + outer % 8 * span + half * (span == chunk_bytes ? leading : chunk_bytes);
  }
  /// In a transposed matrix, of the eight rows or columns of that group.
  unsigned across_k(unsigned group, unsigned k) const {
    if (span == chunk_bytes) return group * stride + k % 8 * span + k / 8 * leading;
    return group * chunk_bytes / span * leading + group * chunk_bytes % span + k % 8 * span + k / 8 * stride;
  }

  /// The base offset says at which line of 128 bytes the swizzle's pattern starts.
  Address address_of(unsigned offset) const {
    const Address pattern = base_offset * 128;
    return (swizzled(start + offset - pattern, span) + pattern) % layout::packed_bytes;
  }

  static unsigned field(std::uint64_t bits) { return (bits & 0x3FFF) * chunk_bytes; }

  unsigned start, leading, stride, base_offset, span;
};

std::uint64_t descriptor_of(const Strand& strand, unsigned source, unsigned lane) {
  return strand.frame->wides(strand.op->source(source))[lane];
}

std::vector<OperandChunk> find_chunks(Environment& environment, const Step& thread, unsigned source,
                                      unsigned outer_count, bool is_transposed) {
  const ProductForm form = ProductForm::from(thread.op.offset);
  const MatrixDescriptor matrix(thread.frame.wides(thread.op.source(source))[first_lane(thread.lanes)]);
  const Block& block = *thread.warp.block;
  const Address window = layout::shared_window + block.part + (block.rank << layout::rank_shift);
  std::vector<OperandChunk> chunks;
  chunks.reserve(std::size_t{outer_count} * 2);
  const auto add = [&](unsigned offset, unsigned outer, unsigned k) {
    const Address address = window + matrix.address_of(offset);
    const Region* last = chunks.empty() ? nullptr : chunks.back().bytes.region;
    if (last != nullptr && address >= last->base && address - last->base + chunk_bytes <= last->bytes) {
      chunks.push_back({{chunks.back().bytes.region, address - last->base, chunk_bytes}, outer, k});
    } else if (const auto bytes =
                   locate(environment, thread, address, chunk_bytes, chunk_bytes, false, Space::shared)) {
      chunks.push_back({*bytes, outer, k});
    }
  };
  if (is_transposed) {
    for (unsigned group = 0; group < outer_count / 8; ++group) {
      for (unsigned k = 0; k < form.depth(); ++k) add(matrix.across_k(group, k), 8 * group, k);
    }
  } else {
    for (unsigned outer = 0; outer < outer_count; ++outer) {
      for (unsigned half = 0; half < 2; ++half)
        add(matrix.along_k(outer, half), outer, half * form.depth() / 2);
    }
  }
  return chunks;
}

void require_agreement(Environment& environment, const Step& thread, std::span<const Arrival> arrivals) {
  const Strand own{&thread.op, &thread.frame, thread.lanes};
  const unsigned first = first_lane(thread.lanes);
  bool differ = false;
  for (const Arrival& arrival : arrivals) {
    const Strand& strand = arrival.strand;
    if (strand.site() != thread.site()) {
      environment.halt({.cause = Fault::Cause::warpgroup_misused,
                        .step = thread,
                        .detail = "that some warps replace by another",
                        .earlier = strand.site()},
                       Halt::illegal_instruction);
    }
    for (const unsigned lane : EachLane(strand.lanes)) {
      for (const unsigned source : {0, 1})
        differ |= descriptor_of(strand, source, lane) != descriptor_of(own, source, first);
    }
  }
  if (!differ) return;
  environment.observer->fault({.cause = Fault::Cause::warpgroup_misused,
                               .step = thread,
                               .detail = "whose threads give different descriptors"});
}

void run_product(Environment& environment, const Step& thread, std::span<const Arrival> arrivals) {
  require_agreement(environment, thread, arrivals);
  const Op& op = thread.op;
  WarpgroupProduct product{thread, arrivals, op.routine->calls[op.target], ProductForm::from(op.offset),
                           thread.warp.products_issued + 1};
  const ProductForm& form = product.form;
  product.adds = has_lane(thread.frame.predicate(op.source(2)), first_lane(thread.lanes));
  if (product.a_registers().empty())
    product.a = find_chunks(environment, thread, 0, ProductForm::rows, form.transposes_a);
  product.b = find_chunks(environment, thread, 1, form.columns(), form.transposes_b);
  if (thread.grid().observed) environment.observer->multiplying(product);
  compute_sums(product);
  for (const auto& [warp, strand] : arrivals) {
    warp->products_issued = product.sequence;
    for (const unsigned lane : EachLane(strand.lanes))
      warp->copies.push_back({.sequence = product.sequence,
                              .lane = static_cast<std::uint8_t>(lane),
                              .kind = AsyncKind::product});
  }
}

}  // namespace

void issue_product(Environment& environment, const Step& step) {
  std::vector<Arrival>& held = step.warp.block->held;
  held.push_back({&step.warp, {&step.op, &step.frame, step.lanes}});
  const auto takes_part = [&](const Arrival& arrival) {
    return arrival.strand.op->code == Code::warpgroup_product &&
           arrival.warp->index / warpgroup_warps == step.warp.index / warpgroup_warps;
  };
  unsigned threads = 0;
  for (const Arrival& arrival : held)
    threads += takes_part(arrival) ? std::popcount(arrival.strand.lanes) : 0;
  if (threads < warpgroup_warps * warp_size) return;
  std::vector<Arrival> arrivals;
  std::ranges::copy_if(held, std::back_inserter(arrivals), takes_part);
  std::erase_if(held, takes_part);
  run_product(environment, for_lane(step, first_lane(step.lanes)), arrivals);
  for (const Arrival& arrival : arrivals) environment.release(arrival);
}

// ptxas chooses what a warp starts with. So one that has not asked counts as holding the fewest that it
// could.
void settle_registers(Environment& environment, Block& block) {
  constexpr std::uint32_t fewest = 24;
  const auto fits = [&](const Arrival& arrival) {
    if (arrival.strand.op->code != Code::set_registers) return false;
    auto total = static_cast<std::uint32_t>(arrival.strand.op->offset);
    for (const Warp& warp : block.warps)
      total += &warp != arrival.warp && warp.live != 0 ? std::max(warp.registers, fewest) : 0;
    return total * warp_size <= model::registers_per_multiprocessor;
  };
  for (auto next = std::ranges::find_if(block.held, fits); next != block.held.end();
       next = std::ranges::find_if(block.held, fits)) {
    next->warp->registers = static_cast<std::uint32_t>(next->strand.op->offset);
    environment.release(*next);
    block.held.erase(next);
  }
}

void set_registers(Environment& environment, const Step& step) {
  step.warp.block->held.push_back({&step.warp, {&step.op, &step.frame, step.lanes}});
  settle_registers(environment, *step.warp.block);
}

}  // namespace heisen::cpu
