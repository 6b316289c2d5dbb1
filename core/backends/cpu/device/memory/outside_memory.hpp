#pragma once

#include "backends/cpu/device/memory/region.hpp"

namespace heisen::ptx {
struct Variable;
}

namespace heisen::cpu {

/// Global memory that another device has laid out, as for the GPU back end's mirror. A GlobalMemory that is
/// given one holds nothing itself. Any of these may throw Halted.
class OutsideMemory {
 public:
  virtual ~OutsideMemory() = default;

  /// As GlobalMemory's.
  virtual Allocation* owner(Address address) = 0;
  virtual Allocation* allocate(MemoryKind kind, std::size_t bytes, const Origin& origin) = 0;
  virtual void release(Allocation& allocation, const Origin& origin) = 0;

  /// Where a variable lies, with its present contents. Null to have it allocated and initialised.
  virtual Allocation* find_variable(const ptx::Variable& variable) = 0;
  /// Allocation::touch, for those that name this as their `outside`.
  virtual void fetch(Allocation& allocation, std::size_t offset, std::size_t count) = 0;
};

}  // namespace heisen::cpu
