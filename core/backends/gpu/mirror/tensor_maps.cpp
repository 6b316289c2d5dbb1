#include "backends/gpu/mirror/tensor_maps.hpp"

#include <cstring>
#include <utility>

namespace heisen::mirror {
namespace {

/// CUTLASS and Triton clear one bit of a map after the driver has made it.
TensorMaps::Bytes key_of(TensorMaps::Bytes real) {
  real[10] &= ~std::byte{1 << 5};
  return real;
}

}  // namespace

void TensorMaps::add(const Bytes& real, const cpu::TensorMap& meaning) {
  constexpr std::size_t most_recent = 1 << 14;
  if (m_recent.size() == most_recent) m_older = std::exchange(m_recent, {});
  m_recent[key_of(real)] = meaning;
}

void TensorMaps::readdress(const Bytes& before, const Bytes& after, cpu::Address tensor) {
  for (const auto* known : {&m_recent, &m_older}) {
    const auto found = known->find(key_of(before));
    if (found == known->end()) continue;
    cpu::TensorMap meaning = found->second;
    meaning.start = tensor;
    return add(after, meaning);
  }
}

void TensorMaps::translate(std::span<std::byte> bytes, cpu::Address address) const {
  constexpr std::size_t step = cpu::TensorMap::alignment;
  Bytes real;
  for (std::size_t at = -address % step; !m_recent.empty() && at + real.size() <= bytes.size(); at += step) {
    std::memcpy(real.data(), &bytes[at], real.size());
    for (const auto* known : {&m_recent, &m_older}) {
      if (const auto found = known->find(key_of(real)); found != known->end())
        std::memcpy(&bytes[at], &found->second, real.size());
    }
  }
}

}  // namespace heisen::mirror
