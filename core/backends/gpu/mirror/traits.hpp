// What a kernel's code says about how far it can be mirrored.
#pragma once

#include <string>

#include "backends/cpu/device/work.hpp"

namespace heisen::mirror {

struct Traits {
  /// It uses what a strong read of global memory returns, so its path depends on who came first.
  bool draws = false;
  bool listens = false;  ///< It may wait, through memory, for work outside itself.
  bool signals = false;  ///< The host may wait for it through memory.
  /// Whether what it loads can decide where it goes or what it touches. If not, any contents serve to check
  /// it.
  bool is_steered_by_data = true;
  bool is_librarys = false;  ///< CUB's or Thrust's, whose blocks talk only to each other.
  std::string obstacle{};    ///< Why it can never be mirrored; usually empty.
};

Traits traits_of(const cpu::Kernel& kernel);

}  // namespace heisen::mirror
