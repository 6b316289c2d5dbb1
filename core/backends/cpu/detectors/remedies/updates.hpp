// Plain updates in PTX, and their atomic forms. An update is a load, one operation, and a store to the same
// address. The operation may be a comparison that decides whether to store, as in `if (value > *best) *best =
// value`.
#pragma once

#include <optional>
#include <vector>

#include "findings/changes.hpp"
#include "ptx/module.hpp"

namespace heisen::detectors {

/// By indices into a function's body.
struct Update {
  std::vector<std::size_t> loads{};  ///< None where the compiler reuses what it has just stored.
  std::size_t operation = 0, store = 0;
  std::size_t old_value = 0;  ///< Among the operation's operands.
  Change change = Change::atomic_add;
};

/// The one that a load or a store is part of.
std::optional<Update> find_update(const ptx::Function& function, std::size_t access);

/// Rewrites the updates that end in those stores. False if some store is of no such update.
bool make_atomic(ptx::Function& function, const std::vector<std::size_t>& stores);

/// Whether the function loads from the store's address before it.
bool replaces_what_was_read(const ptx::Function& function, std::size_t store);
bool stores_constant(const ptx::Function& function, std::size_t store);

}  // namespace heisen::detectors
