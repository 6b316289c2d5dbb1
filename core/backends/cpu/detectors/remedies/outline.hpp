// The statements of a source file, as far as a remedy must know them: where each begins and ends, and what
// holds it. It is read from brackets, keywords and indentation alone, with no preprocessor. A file whose
// brackets do not match has no statements, and so gets no insertions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heisen::detectors {

struct Statement {
  enum class Form : std::uint8_t {
    simple,
    block,
    branch,
    loop,
    // These two are no statements, and begin at their opening brace.
    body,          ///< Of a function or a lambda.
    other_braces,  ///< Also of a function that the host compiles too, where no barrier may stand.
  };

  Form form = Form::simple;
  std::uint32_t first_line = 0, last_line = 0;
  int parent = -1;
  /// Whether a line above or below it would be a statement of the same block.
  bool can_precede = false, can_follow = false;
  bool begins_line = false;
  bool calls_macro = false;  ///< By its name: it may be several statements.
  bool jumps = false;        ///< A thread may leave it by return, goto, break or continue.
  bool is_python = false;

  bool holds(std::uint32_t line) const { return first_line <= line && line <= last_line; }
  bool is_scope() const { return form == Form::body || form == Form::other_braces; }
};

struct Outline {
  std::string file{};                   ///< As line information spells it.
  std::vector<Statement> statements{};  ///< Each before those within it.

  /// The statements that hold the line within its function, outermost first.
  std::vector<const Statement*> around(std::uint32_t line) const;
  /// Marks those that a statement with this first word leaves, if it is a jump.
  void note_jump(int statement, std::string_view word);
};

/// Each file is read once. Empty when it cannot be.
const Outline& outline_of(const std::string& file);

void add_cpp_statements(Outline& outline, std::string_view text, std::uint32_t first_line = 1);
/// Those of Numba's kernels, and of CUDA C++ in long strings.
void add_python_statements(Outline& outline, std::string_view text);

}  // namespace heisen::detectors
