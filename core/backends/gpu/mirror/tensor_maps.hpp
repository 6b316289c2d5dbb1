#pragma once

#include <array>
#include <map>
#include <span>

#include "backends/cpu/device/tensor_map.hpp"

namespace heisen::mirror {

/// The driver's tensor maps are opaque. So each is remembered as it is made, and known again by its bytes.
class TensorMaps {
 public:
  using Bytes = std::array<std::byte, sizeof(cpu::TensorMap)>;

  void add(const Bytes& real, const cpu::TensorMap& meaning);
  /// `after` is `before` with another tensor.
  void readdress(const Bytes& before, const Bytes& after, cpu::Address tensor);
  /// Puts the executor's form in place of each known map. `bytes` begin at that address.
  void translate(std::span<std::byte> bytes, cpu::Address address) const;

 private:
  std::map<Bytes, cpu::TensorMap> m_recent, m_older;
};

}  // namespace heisen::mirror
