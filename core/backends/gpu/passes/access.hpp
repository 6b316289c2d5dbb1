#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/gpu/passes/rewrite.hpp"
#include "backends/gpu/passes/routine.hpp"

namespace heisen::gpu {

struct Twin;

/// An instruction that reads or writes memory that other threads can reach.
struct Access {
  enum class Role : std::uint8_t { load, store, atomic, async_copy };
  enum class Space : std::uint8_t { global, shared, generic };

  std::size_t at = 0;    ///< The statement.
  std::size_t site = 0;  ///< In RewrittenKernel::sites.
  Role role = Role::load;
  Space space = Space::generic;
  bool plain = false;  ///< A load or store that is neither volatile nor ordered.
  std::uint32_t element_bytes = 0, elements = 1;
  std::uint64_t used_bytes = ~std::uint64_t{0};  ///< Bit n: the source asked for byte n.
  std::string address{};  ///< A 64-bit register that holds the address, from before the instruction on.
  std::string offset{};   ///< Likewise its distance from the start of Site::array; empty with no array.

  std::uint32_t bytes() const { return element_bytes * elements; }
  /// ".global", ".shared" or nothing.
  const char* space_modifier() const;
};

/// Finds a routine's accesses, records their sites, and inserts the code that sets their registers.
/// Instructions that it does not know are left out, and so are left alone.
std::vector<Access> find_accesses(Twin& twin, Routine& routine);

/// The first; null if there is none.
const ptx::Operand* address_operand(const ptx::Instruction& instruction);

/// Appends code that puts an address operand's value into a 64-bit register.
void compute_address(Code& code, const Routine& routine, std::size_t at, const ptx::Operand& address,
                     const std::string& into);

}  // namespace heisen::gpu
