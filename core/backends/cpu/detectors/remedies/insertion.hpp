// Puts into PTX what a new line of source would become, without compiling anything.
//
// The compiler scatters a statement's arithmetic, but keeps its accesses, barriers, calls and branches in
// order. Those are its anchors. A predicate of each thread says whether its last anchor was the statement's.
// Code that is to go before the statement runs when that turns true, and code that is to follow it when that
// turns false. So each copy that inlining or unrolling has made is served, with no analysis of control flow.
//
// Blind spots. Copies of a statement that follow each other directly are told apart only by where their
// anchors lie in the source. In doubt they count as one: too few barriers can only make a trial fail.
// Accesses that the compiler has merged, since no barrier parted them, stay merged.
#pragma once

#include <span>

#include "backends/cpu/detectors/remedies/outline.hpp"
#include "heisen/finding.hpp"
#include "ptx/module.hpp"

namespace heisen::detectors {

/// A place between two statements.
struct Seam {
  const Outline* outline = nullptr;
  const Statement* statement = nullptr;
  EditPlace side = EditPlace::before;
  bool is_in_branch = false;             ///< Of its own function, or of a caller.
  const Statement* bare_loop = nullptr;  ///< Whose whole body the statement is, with no braces.

  std::uint32_t line() const {
    return side == EditPlace::before ? statement->first_line : statement->last_line;
  }
  bool operator==(const Seam&) const = default;
};

struct Insertion {
  Seam seam;
  std::string code;        ///< PTX.
  std::string prologue{};  ///< For the start of the function.
};

/// Those at one seam keep their order. False if the function has none of the statements.
bool insert(std::span<const Insertion> insertions, const ptx::Module& module, ptx::Function& function);

/// Makes the threads of a kernel wait for each other at its end, so that none passes a barrier by exiting.
void forbid_early_exits(ptx::Function& kernel);

}  // namespace heisen::detectors
