#pragma once

#include "ptx/module.hpp"

namespace heisen::mirror {

/// False only if no value from memory can reach a branch, an address or an operand that says who takes part
/// in an instruction. A register counts as loaded wherever it is used, once any instruction may make it so.
bool is_steered_by_data(const ptx::Function& kernel);

}  // namespace heisen::mirror
