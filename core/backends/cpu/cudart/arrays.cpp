// Arrays, and the copies that only they have.
#include "backends/cpu/context/arrays.hpp"

#include "backends/cpu/cudart/parameters.hpp"

using namespace heisen::cudart;
namespace cpu = heisen::cpu;

namespace {

using TexelKind = cpu::TexelFormat::Kind;

cudaChannelFormatDesc channels_of(const cpu::TexelFormat& format) {
  const auto bits = [&](unsigned channel) {
    return channel < format.channels ? 8 * format.channel_bytes : 0;
  };
  int kind = static_cast<int>(format.kind);
  if (format.is_normalized) {
    kind = format.kind == TexelKind::signed_integer ? cudaChannelFormatKindSignedNormalized8X1
                                                    : cudaChannelFormatKindUnsignedNormalized8X1;
    kind += (format.channel_bytes - 1) * 3 + format.channels / 2;
  }
  return {bits(0), bits(1), bits(2), bits(3), static_cast<cudaChannelFormatKind>(kind)};
}

template <class Handle>
cudaError_t make_array(Handle* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                       unsigned flags, std::optional<unsigned> levels = {},
                       const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context, const HostCall& call) {
        require(array != nullptr);
        const ArrayShape shape{format_of(context, required(channels)), extent.width, extent.height,
                               extent.depth, flags};
        *array = reinterpret_cast<Handle>(allocate_array(context, shape, levels, call));
      },
      name);
}

/// One side of a copy: a place in an array, or else rows of memory.
struct CopySide {
  CopySide(cudaArray_const_t array, size_t byte, size_t row) : place{{id_of(array), byte, row}} {}
  CopySide(const void* start, size_t pitch) : rows{address_of(start), pitch} {}
  std::optional<ArrayPlace> place;
  Region rows;
};

/// Without `height`, the bytes run on from row to row. Without a stream it blocks.
cudaError_t copy_array(std::optional<cudaStream_t> stream, const CopySide& to, const CopySide& from,
                       size_t width, std::optional<size_t> height, cudaMemcpyKind kind,
                       const char* name = __builtin_FUNCTION()) {
  return api(
      [&](Context& context, const HostCall& call) {
        Stream& target = context.streams.at(id_of(stream.value_or(nullptr)));
        const Shape shape{width, height.value_or(1)};
        const Direction direction = direction_of(kind);
        const auto locate = [&](const CopySide& side, bool writes) {
          if (!side.place) return side.rows;
          return height ? region_in_array(context, *side.place, shape, writes, direction, call)
                        : run_in_array(context, *side.place, width, writes, direction, call);
        };
        const Region written = locate(to, true);
        perform(context, plan_copy(context, written, locate(from, false), shape, direction, call),
                stream ? Form::async : Form::blocking, target);
      },
      name);
}

}  // namespace

cpu::TexelFormat heisen::cudart::format_of(Context& context, const cudaChannelFormatDesc& channels) {
  const int kind = channels.f, bits = channels.x;
  const bool is_normalized =
      kind >= cudaChannelFormatKindUnsignedNormalized8X1 && kind <= cudaChannelFormatKindSignedNormalized16X4;
  if (kind > cudaChannelFormatKindNone && !is_normalized)
    give_up_on(context, "compressed, packed and video formats of texels (cudaChannelFormatKind)");
  require(kind >= 0 && kind != cudaChannelFormatKindNone &&
              (bits == 16 || bits == 32 || (bits == 8 && kind != cudaChannelFormatKindFloat)),
          Error::invalid_channel_format);
  cpu::TexelFormat format{static_cast<TexelKind>(kind), static_cast<std::uint8_t>(bits / 8),
                          static_cast<std::uint8_t>(channels.z != 0   ? 4
                                                    : channels.y != 0 ? 2
                                                                      : 1),
                          is_normalized};
  if (is_normalized)
    format.kind = kind >= cudaChannelFormatKindSignedNormalized8X1 ? TexelKind::signed_integer
                                                                   : TexelKind::unsigned_integer;
  const cudaChannelFormatDesc regular = channels_of(format);
  require(regular.y == channels.y && regular.z == channels.z && regular.w == channels.w &&
              regular.f == channels.f,
          Error::invalid_channel_format);
  return format;
}

extern "C" {

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                            size_t height, unsigned flags) {
  return make_array(array, channels, {width, height, 0}, flags);
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  return make_array(array, channels, extent, flags);
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* array, const cudaChannelFormatDesc* channels,
                                     cudaExtent extent, unsigned levels, unsigned flags) {
  return make_array(array, channels, extent, flags, levels);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api([&](Context& context, const HostCall& call) { free_array(context, id_of(array), false, call); });
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array) {
  return api([&](Context& context, const HostCall& call) { free_array(context, id_of(array), true, call); });
}

cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* result, cudaMipmappedArray_const_t array,
                                       unsigned level) {
  return api([&](Context& context, const HostCall& call) {
    const std::vector<ArrayId>& levels = live_array(context, id_of(array), true, call).levels;
    require(level < levels.size());
    required(result) = reinterpret_cast<cudaArray_t>(levels[level]);
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return api([&](Context& context, const HostCall& call) {
    const ArrayShape& shape = live_array(context, id_of(array), false, call).shape;
    give_if_wanted(channels, channels_of(shape.format));
    give_if_wanted(extent, cudaExtent{shape.width, shape.height, shape.depth});
    give_if_wanted(flags, shape.flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  return api([&](Context& context, const HostCall& call) {
    required(channels) = channels_of(live_array(context, id_of(array), false, call).shape.format);
  });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t to_byte, size_t to_row, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_array(std::nullopt, {to, to_byte, to_row}, {from, pitch}, width, height, kind);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t to_byte, size_t to_row, const void* from,
                                     size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                     cudaStream_t stream) {
  return copy_array(stream, {to, to_byte, to_row}, {from, pitch}, width, height, kind);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t from_byte,
                                  size_t from_row, size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_array(std::nullopt, {to, pitch}, {from, from_byte, from_row}, width, height, kind);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t from_byte,
                                       size_t from_row, size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_array(stream, {to, pitch}, {from, from_byte, from_row}, width, height, kind);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_byte, size_t to_row, cudaArray_const_t from,
                                     size_t from_byte, size_t from_row, size_t width, size_t height,
                                     cudaMemcpyKind kind) {
  return copy_array(std::nullopt, {to, to_byte, to_row}, {from, from_byte, from_row}, width, height, kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t to_byte, size_t to_row, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return copy_array(std::nullopt, {to, to_byte, to_row}, {from, bytes}, bytes, std::nullopt, kind);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t to_byte, size_t to_row, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array(stream, {to, to_byte, to_row}, {from, bytes}, bytes, std::nullopt, kind);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t from_byte, size_t from_row,
                                size_t bytes, cudaMemcpyKind kind) {
  return copy_array(std::nullopt, {to, bytes}, {from, from_byte, from_row}, bytes, std::nullopt, kind);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t from_byte, size_t from_row,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array(stream, {to, bytes}, {from, from_byte, from_row}, bytes, std::nullopt, kind);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_byte, size_t to_row, cudaArray_const_t from,
                                   size_t from_byte, size_t from_row, size_t bytes, cudaMemcpyKind kind) {
  return copy_array(std::nullopt, {to, to_byte, to_row}, {from, from_byte, from_row}, bytes, std::nullopt,
                    kind);
}

}  // extern "C"
