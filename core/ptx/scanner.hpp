#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heisen::ptx {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_word_character(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$';
}

/// A cursor in PTX text. It always rests on the start of a token, past blanks and comments.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : m_text(text) { skip_blanks(); }

  bool at_end() const { return m_at == m_text.size(); }
  /// '\0' past the end.
  char peek(std::size_t ahead = 0) const {
    return m_at + ahead < m_text.size() ? m_text[m_at + ahead] : '\0';
  }
  bool at_name() const { return peek() == '%' || (is_word_character(peek()) && !is_digit(peek())); }
  std::size_t offset() const { return m_at; }
  void rewind(std::size_t offset) { m_at = offset; }

  bool accept(char c) {
    if (peek() != c) return false;
    advance(1);
    return true;
  }
  bool accept(std::string_view symbol);
  void expect(char c);

  /// "%r1", "$L__BB0_2", "ld".
  std::string_view name();
  /// A name with its selectors: "%tid.x".
  std::string_view qualified_name();
  /// ".shared::cta" gives "shared::cta".
  std::string_view dotted_word();
  /// The characters of a numeric literal of any form.
  std::string_view literal();
  std::uint64_t integer();
  std::uint32_t small_integer();
  /// What stands between double quotes, escapes as they are.
  std::string_view quoted();
  /// Moves past the next `last`, and returns the text from `start` to there.
  std::string_view through(char last, std::size_t start);

  /// Throws a FormatError that gives the line and the text at the cursor.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  void advance(std::size_t count) {
    m_at += count;
    if (peek() <= ' ' || peek() == '/') skip_blanks();
  }
  std::string_view take(std::size_t count) {
    const std::string_view token(m_text.data() + m_at, count);
    advance(count);
    return token;
  }
  std::size_t word_end(std::size_t ahead) const {
    while (is_word_character(peek(ahead))) ++ahead;
    return ahead;
  }
  void skip_blanks();

  std::string_view m_text;
  std::size_t m_at = 0;
};

}  // namespace heisen::ptx
