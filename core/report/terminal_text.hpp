// The pieces that terminal output is built from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/wording.hpp"

namespace heisen::report {

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};
using Row = std::vector<Cell>;

/// All text goes in through cells, which is where control characters are made harmless.
class TerminalText {
 public:
  /// `sources` are those of the result whose findings it is to show.
  explicit TerminalText(bool colour, std::span<const SourceFile> sources = {})
      : m_colour(colour), m_sources(sources) {}

  void line(const Row& cells = {});
  /// Rows with their columns aligned.
  void table(std::string_view indent, const std::vector<Row>& rows);
  void finding(const Finding& finding, const std::vector<const Finding*>& followers = {});
  /// Findings, then errors, gaps and notes.
  void evidence(const Evidence& evidence);

  const std::string& text() const { return m_text; }

 private:
  void locations(const Finding& finding);
  void folded(const std::vector<const Finding*>& followers);
  Cell source_cell(const StackFrame& frame, Tone tone) const;
  void remarks(const Cell& label, const std::vector<std::string>& remarks);

  bool m_colour;
  std::span<const SourceFile> m_sources;
  std::string m_text;
};

}  // namespace heisen::report
