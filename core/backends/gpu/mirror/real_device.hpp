// All that the mirror asks of a GPU. Nothing in this folder knows CUDA's types.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "backends/cpu/device/device.hpp"

namespace heisen::mirror {

using cpu::Address;

struct Range {
  Address start = 0;
  std::size_t bytes = 0;

  Address end() const { return start + bytes; }
  bool holds(Address address) const { return address - start < bytes; }
  bool overlaps(const Range& other) const { return start < other.end() && other.start < end(); }
};

struct Mapping : Range {
  cpu::MemoryKind kind = cpu::MemoryKind::device;
};

class RealDevice {
 public:
  virtual ~RealDevice() = default;

  /// It waits for none of the program's work. False when the memory cannot be read.
  virtual bool read(std::byte* to, const Range& from) = 0;
  /// What the driver knows to lie there.
  virtual std::optional<Mapping> mapping_at(Address address) = 0;
};

/// Where a variable of one module lies on the device. It has no bytes when the driver does not say.
using VariableFinder = std::function<Range(const std::string& name)>;

/// Thrown through the executor where the mirror would no longer be exact.
struct Inexact {
  std::string because;
};

}  // namespace heisen::mirror
