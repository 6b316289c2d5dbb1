// Which texels a sample takes, and with what weights.
#include <algorithm>
#include <cmath>

#include "backends/cpu/device/exec/sampling.hpp"

namespace heisen::cpu {
namespace {

constexpr std::uint32_t whole_weight = 256;
constexpr std::int64_t in_border = -1;

std::uint32_t share_of(std::uint32_t weight, std::uint32_t fraction) {
  return (weight * fraction + whole_weight / 2) / whole_weight;
}

/// Beyond the bound a float has no fraction, and is even.
double tamed(float value) {
  return std::isnormal(value) || std::isinf(value) ? std::clamp<double>(value, -0x1p30, 0x1p30) : 0;
}

std::int64_t in_256ths(float level) { return static_cast<std::int64_t>(tamed(level) * whole_weight); }

/// The two texels along one axis, and the weight of the second.
struct Neighbours {
  std::array<std::int64_t, 2> index{};
  std::uint32_t fraction = 0;
};

std::int64_t fold(std::int64_t index, std::int64_t size, AddressMode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == AddressMode::clamp) return index < 0 ? 0 : size - 1;
  if (mode == AddressMode::border) return in_border;
  const std::int64_t period = mode == AddressMode::wrap ? size : 2 * size,
                     place = (index % period + period) % period;
  return place < size ? place : period - 1 - place;
}

class TapFinder {
 public:
  TapFinder(const TextureObject& texture, const SampleRequest& request)
      : m_image(texture.image),
        m_sampler(texture.sampler),
        m_request(request),
        m_slice(std::min(request.layer, m_image.layers - 1)),
        m_filters(request.gathers || (m_sampler.filters && !request.counts_texels)) {
    if (m_image.geometry == Geometry::cube) project_on_face();
  }

  Taps find() {
    const auto last = static_cast<std::int64_t>(m_image.level_count - 1) * whole_weight;
    std::int64_t level = 0;
    if (last != 0) {
      level = std::max(m_request.level ? in_256ths(*m_request.level) + in_256ths(m_sampler.level_bias) : 0,
                       in_256ths(m_sampler.lowest_level));
      level = std::clamp<std::int64_t>(std::min(level, in_256ths(m_sampler.highest_level)), 0, last);
    }
    const bool mixes = last != 0 && m_sampler.filters_levels && !m_request.gathers;
    const std::uint32_t coarser = mixes ? level % whole_weight : 0;
    const auto first = static_cast<unsigned>((mixes ? level : level + whole_weight / 2) / whole_weight);
    m_taps.blends = m_filters || mixes;
    add_level(first, whole_weight - coarser);
    if (coarser != 0) add_level(first + 1, coarser);
    return m_taps;
  }

 private:
  void project_on_face() {
    const auto [x, y, z] = m_request.position;
    const unsigned axis = std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y) ? 2
                          : std::abs(y) >= std::abs(x)                             ? 1
                                                                                   : 0;
    const float major = m_request.position[axis];
    const unsigned face = 2 * axis + (std::signbit(major) ? 1 : 0);
    const float across[] = {-z, z, x, x, x, -x}, down[] = {-y, -y, z, -z, -y, -y};
    const float scale = major != 0 ? 0.5F / std::abs(major) : 0;
    m_request.position = {across[face] * scale + 0.5F, down[face] * scale + 0.5F, 0};
    m_slice = m_slice * Image::cube_faces + face;
  }

  Neighbours along(unsigned axis, std::int64_t size) {
    const bool is_cube = m_image.geometry == Geometry::cube;
    const bool is_normalized = (m_sampler.normalized_coordinates || is_cube) && !m_request.counts_texels;
    AddressMode mode = m_sampler.modes[axis];
    if (is_cube ? m_sampler.is_seamless : !is_normalized && mode != AddressMode::border)
      mode = AddressMode::clamp;
    if (m_request.counts_texels) mode = AddressMode::border;
    double position = tamed(m_request.position[axis]);
    if (is_normalized) {
      const std::int64_t small = m_image.geometry == Geometry::volume ? 1 << 11 : 1 << 13;
      const std::int64_t longest = std::ranges::max(m_image.levels[0].size);
      const double steps = longest <= small ? 0x1p21 : longest <= 1 << 16 ? 0x1p22 : 0x1p23;
      position = std::floor(position * steps) / steps * static_cast<double>(size);
    }
    position += m_request.offsets[axis];
    if (!m_filters) return {{fold(static_cast<std::int64_t>(std::floor(position)), size, mode)}};
    const auto fixed = static_cast<std::int64_t>(std::floor((position - 0.5) * whole_weight + 0.5));
    const std::int64_t first = fixed >> 8;
    Neighbours found{{fold(first, size, mode), fold(first + 1, size, mode)},
                     static_cast<std::uint32_t>(fixed & 0xFF)};
    m_taps.crosses_seam |=
        is_cube && m_sampler.is_seamless && (first < 0 || (first + 1 >= size && found.fraction != 0));
    if (mode == AddressMode::clamp && found.index[0] == found.index[1]) found.fraction = 0;
    return found;
  }

  void add_level(unsigned level, std::uint32_t weight) {
    const Extent& size = m_image.levels[level].size;
    const Neighbours x = along(0, size[0]), y = along(1, size[1]);
    const Neighbours z = m_image.geometry == Geometry::volume ? along(2, size[2]) : Neighbours{{m_slice}};
    const std::uint32_t front = share_of(weight, whole_weight - z.fraction);
    for (unsigned depth = 0; depth < 2; ++depth, ++m_quads) {
      const auto add = [&](unsigned column, unsigned row, std::uint32_t share) {
        if (share == 0 && (!m_request.gathers || depth != 0)) return;
        const bool is_border = std::min({x.index[column], y.index[row], z.index[depth]}) == in_border;
        m_taps.taps[m_taps.count++] = {is_border ? 0
                                                 : m_image.row_at(level, y.index[row], z.index[depth]) +
                                                       x.index[column] * m_image.format.bytes(),
                                       share, m_quads};
      };
      const std::uint32_t plane = depth == 0 ? front : weight - front;
      const std::uint32_t right = share_of(plane, x.fraction), left = plane - right;
      const std::uint32_t upper_left = share_of(left, whole_weight - y.fraction),
                          lower_right = share_of(right, y.fraction);
      add(0, 1, left - upper_left);
      add(1, 1, lower_right);
      add(1, 0, right - lower_right);
      add(0, 0, upper_left);
    }
  }

  const Image& m_image;
  const Sampler& m_sampler;
  SampleRequest m_request;
  std::uint32_t m_slice, m_quads = 0;
  bool m_filters;
  Taps m_taps;
};

}  // namespace

// The hardware measures lengths roughly, along both gradients and both of their diagonals.
float level_for_gradients(const Image& image, const Vector3& along_x, const Vector3& along_y) {
  const auto length = [&](float of_x, float of_y) {
    Vector3 sides;
    for (unsigned axis = 0; axis < 3; ++axis)
      sides[axis] = static_cast<float>(std::abs(tamed(of_x * along_x[axis] + of_y * along_y[axis])) *
                                       image.levels[0].size[axis]);
    std::ranges::sort(sides);
    return sides[2] + sides[1] * 11 / 32 + sides[0] / 4;
  };
  constexpr float diagonal = 11.0F / 16;
  return std::log2(
      std::max({length(1, 0), length(0, 1), length(diagonal, diagonal), length(diagonal, -diagonal)}));
}

Taps find_taps(const TextureObject& texture, const SampleRequest& request) {
  return TapFinder(texture, request).find();
}

}  // namespace heisen::cpu
