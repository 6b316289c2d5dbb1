#include "ptx/module.hpp"

#include <algorithm>
#include <charconv>

namespace heisen::ptx {

bool Instruction::has(std::string_view modifier) const {
  return std::find(modifiers.begin(), modifiers.end(), modifier) != modifiers.end();
}

std::string Instruction::spelling() const {
  std::string text = opcode;
  for (const std::string& modifier : modifiers) text.append(1, '.').append(modifier);
  return text;
}

std::uint32_t type_bytes(std::string_view type) {
  if (type.starts_with("bf") || type.starts_with("tf")) type.remove_prefix(1);
  if (type.empty() || std::string_view("bsuf").find(type.front()) == std::string_view::npos) return 0;
  type.remove_prefix(1);
  const std::uint32_t packed = type.ends_with("x2") ? 2 : 1;
  if (packed == 2) type.remove_suffix(2);
  std::uint32_t bytes = 1;
  for (const std::string_view bits : {"8", "16", "32", "64", "128"}) {
    if (type == bits) return bytes * packed;
    bytes *= 2;
  }
  return 0;
}

std::uint64_t Variable::element_bytes() const { return std::uint64_t{type_bytes(type)} * vector_width; }

std::uint64_t Variable::bytes() const {
  std::uint64_t row = 1;
  bool unsized = false;
  for (const std::uint64_t extent : extents) {
    if (extent == 0) unsized = true;
    row *= std::max<std::uint64_t>(extent, 1);
  }
  const std::uint64_t values_in_row = row * vector_width;
  const std::uint64_t rows = unsized ? (initializer.size() + values_in_row - 1) / values_in_row : 1;
  return rows * row * element_bytes();
}

unsigned Module::architecture() const {
  for (const std::string& word : target) {
    if (!word.starts_with("sm_") && !word.starts_with("compute_")) continue;
    unsigned number = 0;
    std::from_chars(word.data() + word.find('_') + 1, word.data() + word.size(), number);
    return number;
  }
  return 0;
}

}  // namespace heisen::ptx
