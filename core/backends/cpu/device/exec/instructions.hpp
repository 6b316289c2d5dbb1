// The instructions that are more than arithmetic, by family.
#pragma once

#include "backends/cpu/device/code/tile_form.hpp"
#include "backends/cpu/device/exec/environment.hpp"

namespace heisen::cpu {

void read_special(Environment& environment, const Step& step);
void load_parameter(const Step& step);
void load(Environment& environment, const Step& step);
void store(Environment& environment, const Step& step);
void check_address(Environment& environment, const Step& step);
void discard(Environment& environment, const Step& step);
void atomic(Environment& environment, const Step& step);
void use_stack(Environment& environment, const Step& step);
void use_texture(Environment& environment, const Step& step);

void copy_async(Environment& environment, const Step& step);
void commit_copies(const Step& step);
void wait_for_copies(Environment& environment, const Step& step);
/// Lands the copies of those lanes; the entries stay, with nothing left to move.
void land_copies(Environment& environment, Warp& warp, LaneMask lanes);
void copy_bulk(Environment& environment, const Step& step);
/// Fills in the pieces of one thread's copy between that shared address and a box of a tensor.
void cut_box(Environment& environment, const Step& thread, Address shared, BulkCopy& copy);
void land_bulk_copy(Environment& environment, const BulkCopy& copy);
void mbarrier(Environment& environment, const Step& step);

void call_builtin(Environment& environment, const Step& step, const Call& call);
/// These three are for one thread. The last returns the call's result.
Address allocate_on_heap(Environment& environment, const Step& thread, std::size_t bytes);
void free_on_heap(Environment& environment, const Step& thread, Address address);
std::uint64_t call_device_runtime(Environment& environment, const Step& thread, const Call& call);

// These take the lanes over, and make them ready again wherever and whenever they go on.
void call(Environment& environment, const Step& step);
void return_from_call(Environment& environment, const Step& step);
void exit_threads(Environment& environment, const Step& step);
void arrive_at_barrier(Environment& environment, const Step& step);
void use_cluster_barrier(Environment& environment, const Step& step);
void issue_product(Environment& environment, const Step& step);
void set_registers(Environment& environment, const Step& step);
void gather(Environment& environment, const Step& step);

/// Executes a warp-wide instruction if the step holds all the lanes that it needs.
bool try_collective(Environment& environment, const Step& step);
/// The strands stand at one tile product.
void multiply_tiles(std::span<const Strand> strands);
/// Completes what was waiting only for lanes that have since exited.
void settle_collectives(Environment& environment, Warp& warp);
void settle_barriers(Environment& environment, Warp& warp);
void settle_cluster_barrier(Environment& environment, Cluster& cluster);
void settle_registers(Environment& environment, Block& block);
/// Lets the first gathering of the warp go on without the lanes that it waits for.
void break_gathering(Environment& environment, Warp& warp);

}  // namespace heisen::cpu
