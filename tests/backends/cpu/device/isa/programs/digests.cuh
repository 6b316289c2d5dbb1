// What the programs with large answers share: seeded inputs, and a line for each answer that holds a digest
// of its words and the first of them.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using Words = std::vector<u32>;

/// A number's format. With no exponent, an integer.
struct Format {
  int exponent_bits, fraction_bits;

  int bits() const { return 1 + exponent_bits + fraction_bits; }
  int bias() const { return (1 << exponent_bits >> 1) - 1; }
};
namespace format {
constexpr Format f16{5, 10}, bf16{8, 7}, f32{8, 23}, tf32 = f32, f64{11, 52}, e4m3{4, 3}, e5m2{5, 2};
constexpr Format s8{0, 7}, u8 = s8, s32{0, 31};
}  // namespace format

/// Which numbers are drawn.
enum class Spread { near_one, wide, tiny, huge, sparse_edges, any_bits };
constexpr const char* spread_names[] = {"near one", "wide", "tiny", "huge", "sparse edges", "any bits"};

/// It follows from the answer's name alone, so that a new answer changes no other.
class Draws {
 public:
  explicit Draws(const std::string& name) {
    for (const char letter : name) m_state = m_state * 131 + letter;
  }

  /// The exponents of factors are half as far out as those of sums, so that their products fall among these.
  Words numbers(std::size_t words, Format format, Spread spread, bool are_factors = false) {
    Words drawn(words);
    const std::size_t bytes = format.bits() / 8;
    for (std::size_t at = 0; at < 4 * words; at += bytes) {
      const u64 value =
          format.exponent_bits == 0 ? integer(format, spread) : real(format, spread, are_factors);
      std::memcpy(reinterpret_cast<char*>(drawn.data()) + at, &value, bytes);
    }
    return drawn;
  }

 private:
  /// SplitMix64.
  u64 next() {
    u64 bits = m_state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
  }
  int between(int low, int high) { return low + static_cast<int>(next() % (high - low + 1)); }

  u64 integer(Format format, Spread spread) {
    if (spread != Spread::huge || format.bits() < 32) return next();
    return 0x80000000 + between(-30000, 30000);
  }

  u64 real(Format format, Spread spread, bool is_factor) {
    const int top = (1 << format.exponent_bits) - 1, reach = format.bias() / (is_factor ? 2 : 1);
    const u64 all_ones = (u64{1} << format.fraction_bits) - 1;
    u64 fraction = next() & all_ones;
    int exponent = format.bias();
    switch (spread) {
      case Spread::near_one: exponent += between(-1, 1); break;
      case Spread::wide: exponent += between(-12, 5); break;
      case Spread::tiny:
        exponent = format.exponent_bits < 8 ? between(-1, 2) : exponent - reach + between(-9, 0);
        if (between(0, 2) == 0) exponent = 0, fraction = between(0, 1) * (fraction >> between(0, 7));
        break;
      case Spread::huge: exponent += reach + between(-3, 0); break;
      case Spread::sparse_edges:
        if (between(0, is_factor ? 3 : 1) != 0) return u64{between(0, 7) != 0} << (format.bits() - 1);
        exponent = between(0, 15) == 0 ? top : between(0, 2) * exponent;
        fraction = between(0, 1) != 0 ? 0 : between(0, 1) != 0 ? 1 : all_ones;
        break;
      case Spread::any_bits: return next();
    }
    const u64 field = exponent < 0 ? 0 : exponent;
    return ((next() & 1) << format.exponent_bits | field) << format.fraction_bits | fraction;
  }

  u64 m_state = 0;
};

inline void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("%s\n", cudaGetErrorName(status));
  std::exit(1);
}

/// Whether to print every word of the inputs and answers too, for finding where a digest differs.
inline bool prints_all = false;

inline void print_words(const char* label, const Words& words) {
  if (!prints_all) return;
  std::printf(" %s", label);
  for (const u32 word : words) std::printf(" %x", word);
  std::printf("\n");
}

class OnDevice {
 public:
  explicit OnDevice(const Words& words) : m_words(words.size()) {
    require(cudaMalloc(&m_data, 4 * m_words));
    require(cudaMemcpy(m_data, words.data(), 4 * m_words, cudaMemcpyHostToDevice));
    print_words("given", words);
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { require(cudaFree(m_data)); }

  u32* data() const { return m_data; }

  /// The digest is FNV-1a, a word at a time.
  void print_as(const std::string& name) const {
    Words words(m_words);
    require(cudaGetLastError());
    require(cudaMemcpy(words.data(), m_data, 4 * m_words, cudaMemcpyDeviceToHost));
    unsigned long long digest = 0xCBF29CE484222325;
    for (const u32 word : words) digest = (digest ^ digest >> 32 ^ word) * 0x100000001B3;
    std::printf("%s: %016llx, from %x %x\n", name.c_str(), digest, words[0], words[1]);
    print_words("answer", words);
  }

 private:
  std::size_t m_words;
  u32* m_data = nullptr;
};
