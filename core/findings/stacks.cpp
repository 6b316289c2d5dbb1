#include "findings/stacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "findings/source_names.hpp"

namespace heisen::findings {

std::string name_line(std::string_view file, std::uint32_t line) {
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

std::string name_origin(const Spot& made) {
  constexpr std::size_t most_named = 3;
  std::string name = name_line(made.file, made.line);
  for (const StackFrame& caller : std::span(made.stack).first(std::min(made.stack.size(), most_named)))
    name += " via " + name_line(caller.file, caller.line);
  return name;
}

std::string name_function(std::string_view mangled) {
  const std::string name = short_name(mangled);
  if (name.find("{lambda") != std::string::npos) return "a lambda";
  return name == "operator" || name.ends_with("::operator") ? name + "()" : name;
}

}  // namespace heisen::findings
