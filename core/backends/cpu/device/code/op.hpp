// A decoded instruction. The comment on each code lists its rows: the results, a bar, the sources.
#pragma once

#include <array>
#include <cstdint>

#include "backends/cpu/device/isa/rows.hpp"
#include "backends/cpu/device/memory/region.hpp"

namespace heisen::cpu {

struct Routine;

/// Where a row lies: its offset in the frame, or one more than its offset among the routine's constants.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};
constexpr bool is_constant(Slot slot) { return (slot & 1) != 0; }

enum class Code : std::uint8_t {
  compute,         ///< As its Operation says.
  special,         ///< value |
  load_parameter,  ///< elements |
  load,            ///< elements | address
  store,           ///< | address, elements
  atomic,   ///< old | address, operand, [replacement]. On 128 bits it has two elements: see decode_wide.cpp.
  discard,  ///< | address
  check_address,  ///< | address. Of a matrix or of one of its rows, for `element_bytes` of alignment.

  stack,    ///< [address] | [bytes or address]. alloca, to `offset` bytes of alignment, stacksave or
            ///< stackrestore.
  texture,  ///< A texture or surface instruction: see texture_form.hpp.
  branch,
  branch_indexed,  ///< | index
  call,            ///< | [function pointer]
  ret,
  exit,
  trap,
  barrier,       ///< [result] | number, thread count, [predicate]
  warp_barrier,  ///< | mask
  shuffle,       ///< value, in range | mask, value, lane, clamp
  vote,          ///< result | mask, predicate
  match,         ///< lanes, all equal | mask, value
  reduce,        ///< result | mask, value
  elect,         ///< leader, is leader | mask
  tile_product,  ///< sum | addend, a, b, [a, b]. See tile_form.hpp.
  /// | descriptor of A, descriptor of B, adds. Its fragments are listed as a call's are; see
  /// product_form.hpp.
  warpgroup_product,
  warpgroup_fence,
  set_registers,  ///< setmaxnreg, to `offset` for each thread.
  cluster_barrier,
  active_mask,  ///< lanes |
  fence,
  proxy_fence,    ///< | [tensor map]. Between ordinary accesses and those of another proxy.
  wait_for_grid,  ///< griddepcontrol.wait
  launch_dependents,
  sleep,       ///< | nanoseconds
  copy_async,  ///< | to, from, bytes, source bytes
  copy_bulk,   ///< See bulk_form.hpp.
  commit_async,
  wait_async,
  mbarrier,  ///< result | address, operand, may complete the phase
  unsupported,
};

enum class Order : std::uint8_t { weak, volatile_access, relaxed, acquire, release, acquire_release };
enum class Scope : std::uint8_t { block, cluster, device };

constexpr bool acquires(Order order) { return order == Order::acquire || order == Order::acquire_release; }
constexpr bool releases(Order order) { return order == Order::release || order == Order::acquire_release; }

enum class Special : std::uint8_t {
  thread,
  block_size,
  block,
  grid_size,
  cluster,
  cluster_count,
  cluster_size,
  cluster_blocks,
  place_in_cluster,
  rank_in_cluster,
  names_cluster,
  lane,
  warp,
  multiprocessor,
  lanes_equal,
  lanes_below,
  lanes_up_to,
  lanes_above,
  lanes_from,
  clock,
  grid_id,
  dynamic_shared_bytes,
  total_shared_bytes,
  workspace,
  shared_window,     ///< The generic address of the block's shared address 0.
  own_shared_start,  ///< With the next, the generic addresses that are the block's and not its peers'.
  own_shared_bytes,
  shared_variable,  ///< The shared address of the variable whose place is the component.
};
enum class AtomicKind : std::uint8_t {
  combine,
  exchange,
  compare_exchange,
  increment,
  decrement,
  bit_and,
  bit_or,
  add_float
};
enum class BarrierKind : std::uint8_t { sync, arrive, count, all, any };
enum class ShuffleKind : std::uint8_t { up, down, butterfly, index };
enum class VoteKind : std::uint8_t { all, any, uniform, ballot };
enum class ReduceKind : std::uint8_t { add, min, max, bit_and, bit_or, bit_xor };
enum class StackKind : std::uint8_t { allocate, save, restore };
enum class AddressCheck : std::uint8_t { row, same_in_all_lanes };
enum class ProxyKind : std::uint8_t { async, release_map, acquire_map };
enum class StoreKind : std::uint8_t { plain, map_field };
enum class AsyncKind : std::uint8_t { plain, bulk, bulk_to_mbarrier, product };
enum class MbarrierKind : std::uint8_t {
  init,
  invalidate,
  arrive,
  arrive_expecting,  ///< The operand is a byte count, not an arrival count.
  arrive_dropping,
  expect_bytes,
  complete_bytes,
  test,
  test_parity,
  track_copies,
  track_copies_and_arrive,
};

struct Op {
  Code code = Code::unsupported;
  std::uint8_t variant = 0;  ///< A Special, a Flow or one of the kinds above, as the code implies.
  std::uint8_t results = 0, row_count = 0;
  Slot guard = no_slot;
  LaneMask guard_flip = 0;
  std::array<Slot, max_rows> rows{};
  /// A branch's op; an index into the routine's calls, jump tables or problems; a special's component.
  std::uint32_t target = 0;
  RowFunction run = nullptr;  ///< Also how an atomic combines.
  std::int64_t offset = 0;    ///< Added to an address; the groups that a wait leaves pending.

  std::array<std::uint8_t, max_rows> bits{};  ///< The width of the value in each row.
  Space space = Space::generic;  ///< As the instruction names it; an Access's region says where it landed.
  Order order = Order::weak;
  Scope scope = Scope::device;
  std::uint8_t element_bytes = 0, elements = 1;
  bool is_signed = false;
  bool names_cluster = false;  ///< Its space is shared::cluster.
  bool covers_host = false;    ///< Volatile, or at system scope.
  bool is_reduction = false;  ///< A `red`: an atomic that reads nothing for its thread, and acquires nothing.
  bool is_packed = false;     ///< An atomic on a pair of halves, each of which is atomic on its own.
  bool non_coherent = false;  ///< ld.global.nc or ldu: nothing may write the data during the launch.
  bool sequential = false;    ///< fence.sc or membar.
  /// A wait after which the sources of bulk copies are free, but their targets need not be written yet.
  bool sources_only = false;
  bool aligned = false;     ///< All of the block, or for a warp-wide op all 32 lanes, must come to this one.
  bool may_poll = false;    ///< A strong read whose value may keep a loop going.
  bool reads_flag = false;  ///< A strong read of a location that a loop in this routine waits on.
  bool discards_result = false;      ///< A load or an atomic whose results no op reads.
  bool is_guess = false;             ///< A load that a compare-and-swap loop starts from.
  bool stores_loaded_value = false;  ///< A volatile store of a value computed from a volatile load.
  bool closes_wait = false;          ///< The backward branch of a loop that may wait for another thread.
  std::uint32_t used_bytes = ~0U;    ///< The bytes of a widened load that the source reads.

  std::uint32_t statement = 0;
  const Routine* routine = nullptr;

  template <class Kind>
  Kind kind() const {
    return static_cast<Kind>(variant);
  }
  Slot source(unsigned index) const { return rows[results + index]; }
  unsigned source_bits(unsigned index) const { return bits[results + index]; }
  /// Whether `target` names a Call, with more registers than the rows hold.
  bool has_lists() const {
    return code == Code::call || code == Code::warpgroup_product || code == Code::texture;
  }
  bool is_asynchronous() const {
    return code == Code::copy_async || code == Code::copy_bulk || code == Code::warpgroup_product;
  }
  bool is_strong_read() const { return code == Code::atomic || (code == Code::load && order != Order::weak); }
  bool is_compare_exchange() const {
    return code == Code::atomic && kind<AtomicKind>() == AtomicKind::compare_exchange;
  }
  unsigned access_bytes() const { return element_bytes * elements; }
};

}  // namespace heisen::cpu
