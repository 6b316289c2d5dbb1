// From the bits of texels to those of a sample.
#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/cpu/device/exec/sampling.hpp"
#include "backends/cpu/device/isa/float_format.hpp"

namespace heisen::cpu {
namespace {

using Texels = std::array<Channels, Taps::most>;

std::uint32_t bits_of_float(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

std::int64_t integer_in(const TexelFormat& format, std::uint32_t cell) {
  const std::int64_t sign = format.kind == TexelFormat::Kind::signed_integer
                                ? std::int64_t{1} << (8 * format.channel_bytes - 1)
                                : 0;
  return (cell ^ sign) - sign;
}

/// The integer that stands for 1.
double unit_of(const TexelFormat& format, unsigned bytes) {
  return (1 << (8 * bytes - (format.kind == TexelFormat::Kind::signed_integer ? 1 : 0))) - 1;
}

/// Of two channels or four, the last is opacity.
bool is_srgb_channel(const TextureObject& texture, unsigned channel) {
  return texture.sampler.is_srgb && (channel == 0 || channel + 1 < texture.image.format.channels);
}

double round_to_digits(double value, int digits, int lowest_exponent) {
  int exponent = 0;
  std::frexp(value, &exponent);
  const int step = std::max(exponent, lowest_exponent) - digits;
  return std::ldexp(std::round(std::ldexp(value, -step)), step);
}

double linear_of_srgb(double value) {
  return round_to_digits(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4), 8, -8);
}

std::uint32_t convert_channel(const TextureObject& texture, unsigned channel, std::uint32_t cell) {
  const TexelFormat& format = texture.image.format;
  if (format.kind == TexelFormat::Kind::floating) {
    if (format.channel_bytes == 4) return cell;
    const double value = isa::decode(isa::Type::f16, cell);
    return std::isnan(value) ? (cell & 0x8000) << 16 | 0x7F800000 | (cell & 0x3FF) << 13
                             : bits_of_float(value);
  }
  const std::int64_t integer = integer_in(format, cell);
  if (!format.is_normalized) return static_cast<std::uint32_t>(integer);
  const double value = std::max(static_cast<double>(integer) / unit_of(format, format.channel_bytes), -1.0);
  return bits_of_float(is_srgb_channel(texture, channel) ? linear_of_srgb(value) : value);
}

std::uint32_t blend_integers(const TexelFormat& format, const Taps& taps, const Texels& texels,
                             unsigned channel) {
  std::int64_t sum = 0;
  for (unsigned tap = 0; tap < taps.count; ++tap)
    sum += taps.taps[tap].weight * integer_in(format, texels[tap][channel]);
  const double unit = unit_of(format, 2);
  const double widened = static_cast<double>(sum) * unit / (256 * unit_of(format, format.channel_bytes));
  return bits_of_float(std::max(std::floor(widened + 0.5) / unit, -1.0));
}

std::uint32_t blend_floats(const TextureObject& texture, const Taps& taps, const Texels& texels,
                           unsigned channel) {
  constexpr int guard_digits = 4;
  const bool is_single = texture.image.format.channel_bytes == 4;
  const int digits = is_single ? 24 : 11, lowest_exponent = is_single ? -125 : -13;
  std::array<double, Taps::most> values;
  std::array<double, 4> largest{};
  for (unsigned tap = 0; tap < taps.count; ++tap) {
    const auto value = std::bit_cast<float>(convert_channel(texture, channel, texels[tap][channel]));
    values[tap] = std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
    double& of_quad = largest[taps.taps[tap].quad];
    if (std::isfinite(value)) of_quad = std::max(of_quad, std::abs(values[tap]));
  }
  std::array<double, 4> sums{-0.0, -0.0, -0.0, -0.0};
  const auto exponent_of = [&](double value) {
    return value != 0 ? std::max(std::ilogb(value) + 1, lowest_exponent) : lowest_exponent;
  };
  for (unsigned tap = 0; tap < taps.count; ++tap) {
    const double step = std::ldexp(1.0, exponent_of(largest[taps.taps[tap].quad]) - digits - guard_digits);
    sums[taps.taps[tap].quad] += std::trunc(values[tap] / step) * step * taps.taps[tap].weight / 256;
  }
  // The accumulator shifts four bits at a time.
  const double finest = std::ldexp(1.0, ((exponent_of(std::ranges::max(largest)) + 6) & ~3) - digits - 18);
  double sum = -0.0;
  for (const double part : sums) sum += std::floor(part / finest) * finest;
  if (std::isnan(sum)) return is_single ? 0x7FFFFFFF : 0x7FFFE000;
  const auto result =
      static_cast<float>(std::isinf(sum) ? sum : round_to_digits(sum, digits, lowest_exponent));
  return bits_of_float(std::fpclassify(result) == FP_SUBNORMAL ? std::copysign(0.0F, result) : result);
}

}  // namespace

Channels border_texel(const TextureObject& texture) {
  const TexelFormat& format = texture.image.format;
  Channels texel{};
  for (unsigned channel = 0; channel < format.channels; ++channel) {
    const float colour = texture.sampler.border[channel];
    auto cell = std::bit_cast<std::uint32_t>(colour);
    if (format.is_normalized) {
      const double lowest = format.kind == TexelFormat::Kind::signed_integer ? -1 : 0;
      const double kept = std::floor(std::fmin(std::fmax(colour, lowest), 1) * 0x1p20) / 0x1p20;
      cell = static_cast<std::uint32_t>(std::lround(kept * unit_of(format, format.channel_bytes)));
    } else if (format.kind == TexelFormat::Kind::floating && format.channel_bytes == 2) {
      cell = static_cast<std::uint32_t>(isa::encode(isa::Type::f16, colour, isa::Rounding::toward_zero));
    }
    texel[channel] = cell & ~0U >> (32 - 8 * format.channel_bytes);
  }
  return texel;
}

Channels convert_texel(const TextureObject& texture, const Channels& texel) {
  Channels result{};
  for (unsigned channel = 0; channel < texture.image.format.channels; ++channel)
    result[channel] = convert_channel(texture, channel, texel[channel]);
  return result;
}

Channels blend_texels(const TextureObject& texture, const Taps& taps, const Texels& texels) {
  const TexelFormat& format = texture.image.format;
  Channels result{};
  for (unsigned channel = 0; channel < format.channels; ++channel) {
    result[channel] = format.is_normalized && !is_srgb_channel(texture, channel)
                          ? blend_integers(format, taps, texels, channel)
                          : blend_floats(texture, taps, texels, channel);
  }
  return result;
}

}  // namespace heisen::cpu
