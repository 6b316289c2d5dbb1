#include "ptx/inlined_functions.hpp"

#include <algorithm>

#include "ptx/dwarf.hpp"
#include "ptx/scanner.hpp"
#include "support/os/text.hpp"

namespace heisen::ptx {
namespace {

/// What follows its opening brace; empty when the module has none.
std::string_view debug_section(const Module& module, std::string_view name) {
  for (const Item& item : module.items) {
    const auto* section = std::get_if<Verbatim>(&item);
    if (section == nullptr) continue;
    Scanner scanner(section->text);
    if (scanner.accept(".section") && scanner.dotted_word() == name && scanner.accept('{'))
      return std::string_view(section->text).substr(scanner.offset());
  }
  return {};
}

/// `address` is a label or the section's own name, perhaps with "+offset".
std::string debug_string(std::string_view section, std::string_view address) {
  const std::string label(address.substr(0, address.find('+')));
  std::size_t skipped = label.size() == address.size()
                            ? 0
                            : os::parse_number<std::size_t>(address.substr(label.size() + 1)).value_or(0);
  const std::size_t start = label.starts_with('.') ? 0 : section.find(label + ':');
  std::string text;
  if (label.empty() || start == std::string_view::npos) return text;
  try {
    for (Scanner scanner(section.substr(start)); !scanner.at_end();) {
      if (scanner.accept(',') || scanner.accept(':') || scanner.accept(".b8")) continue;
      if (scanner.at_name()) {
        scanner.name();
      } else if (const auto character = static_cast<char>(scanner.integer()); skipped != 0) {
        --skipped;
      } else if (character != '\0') {
        text += character;
      } else {
        return text;
      }
    }
  } catch (const FormatError&) {
    return "";
  }
  return "";
}

std::vector<std::string> functions_from_locs(const Module& module, const Function& function,
                                             std::size_t statement) {
  const std::string_view strings = debug_section(module, "debug_str");
  std::vector<std::string> names;
  std::optional<Position> caller;
  for (std::size_t at = statement + 1; at-- != 0;) {
    const auto* loc = std::get_if<Loc>(&function.body[at]);
    if (loc == nullptr || (caller && loc->position != *caller)) continue;
    if (!loc->inlined_at) break;
    names.push_back(debug_string(strings, loc->function_name));
    caller = loc->inlined_at;
  }
  return names;
}

std::vector<std::string> functions_from_dwarf(const Module& module, const Function& function,
                                              std::size_t statement) {
  const auto functions =
      read_inlined_functions(debug_section(module, "debug_abbrev"), debug_section(module, "debug_info"));
  std::vector<const InlinedFunction*> open;
  for (std::size_t at = 0; at <= statement; ++at) {
    const auto* label = std::get_if<Label>(&function.body[at]);
    if (label == nullptr) continue;
    const auto [first, last] = functions.equal_range(label->name);
    for (auto inlined = first; inlined != last; ++inlined) open.push_back(&inlined->second);
    std::erase_if(open, [&](const InlinedFunction* inlined) { return inlined->end == label->name; });
  }
  std::vector<std::string> names(open.size());
  std::transform(open.rbegin(), open.rend(), names.begin(),
                 [](const InlinedFunction* inlined) { return inlined->name; });
  return names;
}

}  // namespace

std::vector<std::string> inlined_functions(const Module& module, const Function& function,
                                           std::size_t statement) {
  if (statement >= function.body.size()) return {};
  std::vector<std::string> names = functions_from_locs(module, function, statement);
  return names.empty() && !module.inlined_calls.empty() ? functions_from_dwarf(module, function, statement)
                                                        : names;
}

}  // namespace heisen::ptx
