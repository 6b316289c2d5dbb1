#include "cpu/isa/operation.hpp"

#include "cpu/isa/request.hpp"

namespace heisen::cpu {
namespace {

bool fits_the_operands(const Operation& operation, const isa::Request& request) {
  const std::size_t results = operation.results.size() - (operation.writes_carry ? 1 : 0);
  const std::size_t sources = operation.sources.size() - (operation.reads_carry ? 1 : 0);
  return results == request.rows_of(0) && results + sources == request.rows();
}

}  // namespace

std::optional<Operation> find_operation(const ptx::Instruction& instruction, Vectors vectors) {
  using namespace isa;
  const Request whole(instruction, vectors);
  if (whole.type() == Type::none) return std::nullopt;
  // Families share opcodes, so the one that accounts for every modifier and operand has the instruction.
  for (const auto find :
       {find_move, find_integer, find_logic, find_comparison, find_conversion, find_floating, find_bit_field,
        find_approximate, find_half, find_carry, find_packed_integer}) {
    Request request = whole;
    Found found = find(request);
    if (found && request.all_taken() && fits_the_operands(*found, request)) return found;
  }
  return std::nullopt;
}

}  // namespace heisen::cpu
