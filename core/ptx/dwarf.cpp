// With -G, .loc names only the innermost frame, and the calls that were inlined are entries in the
// DWARF tree. PTX spells that tree as .b8 to .b64 directives, with labels for code addresses.
#include "ptx/dwarf.hpp"

#include <unordered_map>
#include <vector>

#include "ptx/scanner.hpp"

namespace heisen::ptx {
namespace {

constexpr std::uint64_t tag_inlined_subroutine = 0x1d;
constexpr std::uint64_t at_low_pc = 0x11, at_high_pc = 0x12, at_call_file = 0x58, at_call_line = 0x59;
constexpr std::uint64_t at_name = 0x03, at_abstract_origin = 0x31, at_linkage_name = 0x2007;
constexpr std::uint64_t form_string = 0x08;
constexpr std::size_t max_depth = 500;

/// A section as a stream of bytes, decoded as it is read.
class Section {
 public:
  explicit Section(std::string_view text) : m_scanner(text) {}

  std::uint64_t fixed(unsigned bytes) {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < bytes; ++i) value |= std::uint64_t{byte()} << (8 * i);
    return value;
  }

  std::uint64_t leb128() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint8_t next = byte();
      if (shift < 64) value |= std::uint64_t{next & 0x7fU} << shift;
      if (next < 0x80) return value;
    }
  }

  std::uint64_t skip(std::uint64_t bytes) {
    while (bytes-- != 0) byte();
    return 0;
  }

  std::string string() {
    std::string text;
    while (const std::uint8_t next = byte()) text += static_cast<char>(next);
    return text;
  }

  std::uint64_t offset() const { return m_offset; }
  /// The symbol that the last byte belonged to, if any.
  std::string_view symbol() const { return m_symbol; }
  [[noreturn]] void fail() const { m_scanner.fail("unknown debug data"); }

 private:
  std::uint8_t byte() {
    if (m_left == 0) next_value();
    --m_left;
    ++m_offset;
    const auto result = static_cast<std::uint8_t>(m_value);
    m_value >>= 8;
    return result;
  }

  void next_value() {
    if (!m_scanner.accept(',')) m_width = type_bytes(m_scanner.dotted_word());
    if (m_width == 0) fail();
    m_left = m_width;
    m_value = 0;
    m_symbol = {};
    if (is_digit(m_scanner.peek())) {
      m_value = m_scanner.integer();
      return;
    }
    m_symbol = m_scanner.peek() == '.' ? m_scanner.dotted_word() : m_scanner.name();
    if (m_scanner.accept('+')) m_scanner.integer();
  }

  Scanner m_scanner;
  std::uint32_t m_width = 0, m_left = 0;
  std::uint64_t m_value = 0, m_offset = 0;
  std::string_view m_symbol;
};

struct Abbreviation {
  std::uint64_t tag = 0;
  bool has_children = false;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes{};  ///< Name and form.
};
using Abbreviations = std::unordered_map<std::uint64_t, Abbreviation>;

Abbreviations read_abbreviations(Section section) {
  Abbreviations table;
  while (const std::uint64_t code = section.leb128()) {
    Abbreviation& entry = table[code];
    entry.tag = section.leb128();
    entry.has_children = section.fixed(1) != 0;
    for (;;) {
      const std::uint64_t name = section.leb128(), form = section.leb128();
      if (name == 0) break;
      entry.attributes.emplace_back(name, form);
    }
  }
  return table;
}

/// The forms of DWARF 2 to 4, by their DW_FORM numbers.
std::uint64_t read_value(Section& section, std::uint64_t form) {
  switch (form) {
    case 0x19: return 1;
    case 0x0b:
    case 0x0c:
    case 0x11: return section.fixed(1);
    case 0x05:
    case 0x12: return section.fixed(2);
    case 0x06:
    case 0x0e:
    case 0x13:
    case 0x17: return section.fixed(4);
    case 0x01:
    case 0x07:
    case 0x10:
    case 0x14: return section.fixed(8);
    case 0x0d:
    case 0x0f:
    case 0x15: return section.leb128();
    case 0x0a: return section.skip(section.fixed(1));
    case 0x03: return section.skip(section.fixed(2));
    case 0x04: return section.skip(section.fixed(4));
    case 0x09:
    case 0x18: return section.skip(section.leb128());
    case form_string:
      while (section.fixed(1) != 0) continue;
      return 0;
    default: section.fail();
  }
}

/// As much of an entry of the tree as tells of calls.
struct Entry {
  std::uint64_t offset = 0, origin = 0;
  std::size_t depth = 0;
  bool is_call = false;
  std::string_view begin{}, end{};
  Position caller{};
  std::string name{};
};

template <class Visit>
void read_tree(Section section, const Abbreviations& table, bool with_names, Visit visit) {
  section.skip(11);  // The unit's length, version, abbreviation offset and address size.
  std::size_t depth = 0;
  do {
    Entry entry{.offset = section.offset(), .depth = depth};
    const std::uint64_t code = section.leb128();
    if (code == 0 && depth != 0) {
      --depth;
      continue;
    }
    const auto shape = table.find(code);
    if (shape == table.end() || depth > max_depth) section.fail();
    for (const auto& [name, form] : shape->second.attributes) {
      if (with_names && form == form_string &&
          (name == at_linkage_name || (name == at_name && entry.name.empty()))) {
        entry.name = section.string();
        continue;
      }
      const auto value = static_cast<std::uint32_t>(read_value(section, form));
      if (name == at_low_pc) entry.begin = section.symbol();
      if (name == at_high_pc) entry.end = section.symbol();
      if (name == at_call_file) entry.caller.file = value;
      if (name == at_call_line) entry.caller.line = value;
      if (name == at_abstract_origin) entry.origin = value;
    }
    entry.is_call = shape->second.tag == tag_inlined_subroutine;
    visit(entry);
    if (shape->second.has_children) ++depth;
  } while (depth != 0);
}

template <class Visit>
void for_each_entry(std::string_view abbreviations, std::string_view info, bool with_names, Visit visit) {
  if (abbreviations.empty() || info.empty()) return;
  try {
    read_tree(Section(info), read_abbreviations(Section(abbreviations)), with_names, visit);
  } catch (const FormatError&) {
    return;
  }
}

}  // namespace

std::multimap<std::string, InlinedCall> read_inlined_calls(std::string_view abbreviations,
                                                           std::string_view info) {
  std::multimap<std::string, InlinedCall> calls;
  std::vector<const InlinedCall*> enclosing;  // For each open entry, the innermost call around its children.
  for_each_entry(abbreviations, info, false, [&](const Entry& entry) {
    enclosing.resize(entry.depth);
    const InlinedCall* call = enclosing.empty() ? nullptr : enclosing.back();
    if (entry.is_call) {
      InlinedCall inner{.end = std::string(entry.end), .callers = {entry.caller}};
      if (call != nullptr)
        inner.callers.insert(inner.callers.end(), call->callers.begin(), call->callers.end());
      call = &calls.emplace(entry.begin, std::move(inner))->second;
    }
    enclosing.push_back(call);
  });
  return calls;
}

std::multimap<std::string, InlinedFunction> read_inlined_functions(std::string_view abbreviations,
                                                                   std::string_view info) {
  std::unordered_map<std::uint64_t, std::string> names;
  std::vector<Entry> calls;
  for_each_entry(abbreviations, info, true, [&](const Entry& entry) {
    if (!entry.name.empty()) names.emplace(entry.offset, entry.name);
    if (entry.is_call) calls.push_back(entry);
  });
  std::multimap<std::string, InlinedFunction> functions;
  for (const Entry& call : calls)
    functions.emplace(call.begin, InlinedFunction{std::string(call.end), names[call.origin]});
  return functions;
}

}  // namespace heisen::ptx
