// As much of C++ as reports need to read.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace heisen::findings {

/// A name, a number, a quoted literal or one mark.
struct Token {
  std::string_view text{};
  std::uint32_t line = 0;  ///< From 0.
};

/// Without comments.
std::vector<Token> tokens_of(std::string_view source);

/// Or a number.
bool is_name(std::string_view token);

}  // namespace heisen::findings
