#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backends/cpu/device/code/routine.hpp"
#include "backends/cpu/device/memory/global_memory.hpp"

namespace heisen::cpu {

/// The linked translation units of one fat binary. Nothing is decoded or allocated until it is needed.
class Program {
 public:
  /// What a name at module scope stands for. Both are null when nothing defines it.
  struct Symbol {
    const ptx::Variable* variable = nullptr;
    Routine* routine = nullptr;
    std::uint32_t unit = 0;
  };

  Program(std::vector<ptx::Module> modules, GlobalMemory& memory);
  /// The same code but for those functions, with the original's variables. The original must outlive it, and
  /// have decoded the kernels that are asked of it.
  Program(const Program& original, std::map<const ptx::Function*, ptx::Function> replacements);

  Kernel* find_kernel(std::string_view name);
  /// This program's form of one of its original's kernels.
  Kernel* twin_of(const Kernel& original) { return kernel_of(&m_routines[original.entry->index]); }
  Allocation* find_variable(std::string_view name);
  void reinitialize_variables();

  Symbol resolve(std::uint32_t unit, std::string_view name) const;
  /// Of a global or constant variable.
  Address address_of(std::uint32_t unit, const ptx::Variable& variable);
  /// Where a shared variable lies; see layout::shared_address.
  unsigned shared_place(const ptx::Variable& variable);
  /// Whether some kernel may need layout::packed_bytes, so that a variable's address depends on the launch.
  bool may_pack_shared();
  /// Throws Unsupported if the memory is another device's, whose handles mean nothing here.
  void require_own_handles() const;
  static Address address_of(const Routine& routine);
  /// Gives a function the address that it has on another device. Call it before any kernel is decoded.
  void place(Routine& routine, Address address);
  /// Null unless the address is that of a decoded device function.
  Routine* routine_at(Address address);
  /// Null unless it is a kernel's.
  Kernel* kernel_at(Address address);

  /// The path of a call made under `outer`. Recursion folds onto its first round. Any thread may ask.
  const CallPath* extend(const CallPath* outer, const Op& call);

 private:
  using Table = std::unordered_map<std::string_view, Symbol>;
  struct Stored {
    std::uint32_t unit = 0;
    Allocation* allocation = nullptr;
  };

  void link();
  void define(std::string_view name, ptx::Linkage linkage, const Symbol& symbol);
  Symbol find_anywhere(std::string_view name) const;
  Kernel* kernel_of(Routine* entry);
  Allocation& storage(std::uint32_t unit, const ptx::Variable& variable);
  void initialize(std::uint32_t unit, const ptx::Variable& variable, Allocation& allocation);
  std::uint64_t evaluate(std::uint32_t unit, const ptx::Operand& operand, std::string_view type);
  const std::vector<Routine*>& address_taken();
  /// Decodes the routine and all it calls into `kernel`, and returns the stack that they need.
  std::uint32_t gather(Routine& routine, Kernel& kernel, std::map<const Routine*, std::uint32_t>& seen,
                       bool& unbounded);

  std::vector<ptx::Module> m_own_modules;
  std::span<const ptx::Module> m_modules;
  std::map<const ptx::Function*, ptx::Function> m_replacements;
  const Program* m_original = nullptr;
  GlobalMemory& m_memory;
  std::vector<Table> m_internal;
  Table m_linked;
  std::deque<Routine> m_routines;
  std::map<Address, Address> m_placed;  ///< From another device's addresses to those in the code window.
  std::map<const Routine*, Kernel> m_kernels;
  std::map<const ptx::Variable*, Stored> m_storage;
  std::map<std::pair<std::uint32_t, std::string_view>, Address>
      m_addresses;  ///< Of variables, by unit and name.
  std::unordered_map<const ptx::Variable*, unsigned> m_shared_places;
  std::optional<std::vector<Routine*>> m_address_taken;
  std::optional<bool> m_may_pack_shared;
  std::mutex m_paths_mutex;
  std::deque<CallPath> m_paths;
  std::unordered_map<Site, const CallPath*, SiteHash> m_path_of_call;
};

}  // namespace heisen::cpu
