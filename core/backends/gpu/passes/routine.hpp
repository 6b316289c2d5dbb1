#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "backends/gpu/passes/rewrite.hpp"
#include "ptx/module.hpp"
#include "ptx/source_map.hpp"

namespace heisen::gpu {

/// Statements to insert, written as PTX.
class Code {
 public:
  template <class... Arguments>
  Code& add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    m_text += fmt::format(format, std::forward<Arguments>(arguments)...);
    m_text += '\n';
    return *this;
  }
  void add(const Code& other) { m_text += other.m_text; }
  /// Calls a helper that takes 32-bit arguments.
  void call(std::string_view helper, const std::vector<std::string>& arguments);
  /// Adds one to the word at that offset from %hl_frame.
  Code& count_in_frame(std::uint32_t offset);
  void append_to(std::vector<ptx::Statement>& body) const;

 private:
  std::string m_text;
};

/// A function that is being rewritten. Passes see its statements at their original indices, whatever
/// other passes have inserted.
class Routine {
 public:
  Routine(const ptx::Module& unit, ptx::Function function);

  const ptx::Module& unit() const { return *m_unit; }
  const ptx::Function& function() const { return m_function; }
  std::size_t size() const { return m_function.body.size(); }
  /// Null for another kind of statement.
  ptx::Instruction* instruction(std::size_t at) {
    return std::get_if<ptx::Instruction>(&m_function.body[at]);
  }
  const ptx::Instruction* instruction(std::size_t at) const {
    return std::get_if<ptx::Instruction>(&m_function.body[at]);
  }

  bool ends_thread(std::size_t at) const;
  /// The declaration in this function that `name` means at a statement, or null.
  const ptx::Variable* declaration(std::size_t at, std::string_view name) const;
  /// 0 when `name` is no register.
  std::uint32_t register_bits(std::size_t at, std::string_view name) const;
  std::vector<SiteLine> frames(std::size_t at) const;

  /// Code around an instruction runs only when the instruction's guard lets it run.
  Code& before(std::size_t at) { return m_edits[at].before; }
  Code& after(std::size_t at) { return m_edits[at].after; }
  /// Runs first in the function.
  Code& prologue() { return m_prologue; }
  /// Where `test` sets %hl_p, statements `first` to `last` run with none of the code around them.
  void add_bypass(std::size_t first, std::size_t last, Code test) {
    m_bypasses[first] = {last, std::move(test)};
  }
  std::string new_register(std::uint32_t bits);
  std::string new_label() { return fmt::format("$hl_{}", m_labels++); }

  /// The function with all that was inserted, and without its source positions.
  ptx::Function finish() &&;

 private:
  struct Edit {
    Code before, after;
  };
  struct Bypass {
    std::size_t last = 0;
    Code test{};
  };
  struct Scope {
    std::size_t parent = 0;
    std::map<std::string, ptx::Variable, std::less<>> declared{};
  };

  bool is_outermost_variable(std::size_t at) const;
  void emit(std::size_t at, std::vector<ptx::Statement>& body);

  const ptx::Module* m_unit;
  ptx::Function m_function;
  ptx::SourceMap m_source_map;
  std::vector<Scope> m_scopes;
  std::vector<std::size_t> m_scope_of_statement;
  std::map<std::size_t, Edit> m_edits;
  std::map<std::size_t, Bypass> m_bypasses;
  Code m_declarations, m_prologue;
  std::size_t m_labels = 0, m_registers = 0;
};

/// What is added to `code` while this lives runs only where the predicates hold.
class Gate {
 public:
  Gate(Routine& routine, Code& gated, std::string_view predicate, std::string_view another = {});
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { code.add("{}:", end); }

  Code& code;
  const std::string end;  ///< The label just after it.
};

/// The operand of a call that names what it calls.
ptx::Operand& callee(ptx::Instruction& call);

}  // namespace heisen::gpu
