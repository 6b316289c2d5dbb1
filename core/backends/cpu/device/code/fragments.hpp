// What the matrix instructions share. None has an op of its own: each becomes loads, stores, shuffles and
// tile products, so the checks see every element that it touches.
#pragma once

#include <vector>

#include "backends/cpu/device/code/decoding.hpp"
#include "backends/cpu/device/code/tile_form.hpp"

namespace heisen::cpu {

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;

  /// wmma computes such a product transposed, as B's transpose times A's.
  bool is_turned() const { return n > m; }
};

// These throw Unsupported when the modifier is not there.
void take_sync_aligned(Decoding& decoding);
MatrixShape take_shape(Decoding& decoding);
/// Takes the first of .row and .col, and tells whether it is .row.
bool take_layout(Decoding& decoding);
/// Takes the first type, of a matrix or of its sums.
std::string_view take_matrix_type(Decoding& decoding);
TileElement factor_of(std::string_view type);

/// All 32 lanes come to this op together. It orders their accesses, as __syncwarp does.
void append_meeting(Builder& builder);
/// The registers of an operand, which must be that many.
std::vector<Value> read_fragment(Decoding& decoding, std::size_t operand, std::size_t count,
                                 std::uint8_t bits);
/// Moves the values into the registers of operand 0, which may have been sources. If it has more, as the f16
/// fragments of wmma do, they repeat.
void write_fragment(Decoding& decoding, const std::vector<Value>& values, std::size_t count);

/// The low halves of two words, as one word.
Value pack_halves(Builder& builder, Value low, Value high);
Value high_half(Builder& builder, Value word);

/// How many registers of A or of B wmma names, for `outer` rows of A or columns of B.
std::size_t wmma_registers(TileElement element, unsigned outer, unsigned k);

void decode_product(Decoding& decoding);
void decode_matrix_transfer(Decoding& decoding, bool stores);
void decode_matrix_transpose(Decoding& decoding);
void decode_wmma_transfer(Decoding& decoding, bool stores);

}  // namespace heisen::cpu
