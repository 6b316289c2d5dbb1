#include "backends/cpu/detectors/remedies/insertion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ptx/source_map.hpp"

namespace heisen::detectors {
namespace {

/// PTX to go before statements, by their indices.
using Additions = std::map<std::size_t, std::string>;

bool leaves_function(const ptx::Instruction& instruction) {
  return instruction.opcode == "ret" || instruction.opcode == "exit";
}

bool is_anchor(const ptx::Instruction& instruction) {
  constexpr auto fixed = std::to_array<std::string_view>(
      {"atom",  "red",      "bar",      "barrier", "membar", "fence",    "call",
       "shfl",  "vote",     "match",    "redux",   "cp",     "mbarrier", "wmma",
       "wgmma", "ldmatrix", "stmatrix", "suld",    "sust",   "brx",      "griddepcontrol"});
  const std::string& opcode = instruction.opcode;
  if (opcode == "bra") return !instruction.guard.empty();
  if (opcode != "ld" && opcode != "st") return std::ranges::count(fixed, opcode) != 0;
  // These may move across a barrier.
  return std::ranges::none_of(instruction.modifiers, [](const std::string& modifier) {
    return modifier.starts_with("param") || modifier == "const" || modifier == "local" || modifier == "nc";
  });
}

struct Anchor {
  const ptx::Instruction* instruction = nullptr;
  std::vector<ptx::Position> frames{};  ///< Innermost first.
  std::size_t level = 0;                ///< The frame that lies in the statement.

  const ptx::Position& position() const { return frames[level]; }
  std::span<const ptx::Position> callers() const { return std::span(frames).subspan(level + 1); }
};

class SeamFinder {
 public:
  SeamFinder(const Seam& seam, const ptx::Module& module) : m_seam(seam), m_module(module) {}

  enum class Step : std::uint8_t { outside, inside, inside_anew };

  /// Takes the anchors in the order of the text.
  Step take(Anchor anchor) {
    const auto frame =
        std::find_if(anchor.frames.rbegin(), anchor.frames.rend(), [&](const ptx::Position& position) {
          const auto file = m_module.files.find(position.file);
          return m_seam.statement->holds(position.line) && file != m_module.files.end() &&
                 file->second == m_seam.outline->file;
        });
    if (frame == anchor.frames.rend() || leaves_function(*anchor.instruction)) {
      m_previous = {};
      return Step::outside;
    }
    anchor.level = anchor.frames.rend() - frame - 1;
    const bool is_anew = m_previous.instruction != nullptr && begins_next_copy(anchor);
    if (m_previous.instruction == nullptr || is_anew) m_first = anchor;
    m_previous = std::move(anchor);
    return is_anew ? Step::inside_anew : Step::inside;
  }

 private:
  bool begins_next_copy(const Anchor& anchor) const {
    if (!std::ranges::equal(anchor.callers(), m_previous.callers())) return true;
    if (std::ranges::count(m_module.target, "debug") != 0 || anchor.position() != m_first.position())
      return false;
    const std::vector<const Statement*> around = m_seam.outline->around(anchor.position().line);
    const auto own = std::ranges::find(around, m_seam.statement);
    const auto is_loop = [](const Statement* one) { return one->form == Statement::Form::loop; };
    if (std::none_of(around.begin(), own, is_loop) || std::any_of(own, around.end(), is_loop)) return false;
    if (anchor.position() != m_previous.position()) return anchor.position() < m_previous.position();
    // All of a line has one position. If it holds one assignment, that ends with its store.
    return std::ranges::count(around, Statement::Form::simple, &Statement::form) == 1 &&
           !around.back()->calls_macro && anchor.level == 0 && m_previous.level == 0 &&
           m_previous.instruction->opcode == "st" &&
           (anchor.instruction->opcode == "ld" || anchor.instruction->opcode == "bra");
  }

  const Seam& m_seam;
  const ptx::Module& m_module;
  Anchor m_first, m_previous;  ///< Of the present run of the statement's anchors.
};

bool add_one(const Insertion& insertion, std::size_t number, const ptx::Module& module,
             const ptx::Function& function, Additions& additions) {
  using Step = SeamFinder::Step;
  const ptx::SourceMap source(module, function);
  SeamFinder finder(insertion.seam, module);
  const bool goes_before = insertion.seam.side == EditPlace::before;
  const std::string flag = fmt::format("%heisen_inside{}", number);
  Additions own{{0, fmt::format(".reg .pred {0}; mov.pred {0}, 0; {1}", flag, insertion.prologue)}};
  bool is_there = false;
  bool was_inside = false, is_known = true;  // Of the last anchor. Beyond a label, only the flag can tell.
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    if (std::holds_alternative<ptx::Label>(function.body[index])) is_known = false;
    const auto* instruction = std::get_if<ptx::Instruction>(&function.body[index]);
    if (instruction == nullptr) continue;
    std::vector<ptx::Position> frames = source.frames(index);
    const bool has_line = !frames.empty() && frames.back().line != 0;
    if (!leaves_function(*instruction) && !(is_anchor(*instruction) && has_line)) continue;
    const Step step = finder.take({instruction, std::move(frames)});
    const bool is_inside = step != Step::outside, is_anew = step == Step::inside_anew;
    is_there |= is_inside;

    // A pragma speaks of the instruction below it.
    std::size_t place = index;
    while (place > 0 && std::holds_alternative<ptx::Pragma>(function.body[place - 1])) --place;
    if (goes_before && is_anew) {
      was_inside = false;
      is_known = true;
    }
    const bool may_cross = goes_before ? is_inside : !is_inside || is_anew;
    if (may_cross && !is_known) {
      own[place] += fmt::format("{{ @{}{} bra heisen_passed; {} heisen_passed: }}", goes_before ? "" : "!",
                                flag, insertion.code);
    } else if (may_cross && was_inside != goes_before) {
      own[place] += insertion.code;
    }
    if (!is_known || was_inside != is_inside)
      own[place] += fmt::format("mov.pred {}, {};", flag, is_inside ? -1 : 0);
    was_inside = is_inside;
    is_known = true;
  }
  if (is_there) {
    for (const auto& [place, text] : own) additions[place] += text;
  }
  return is_there;
}

void make(const Additions& additions, ptx::Function& function) {
  std::vector<ptx::Statement> body;
  for (std::size_t index = 0; index < function.body.size(); ++index) {
    if (const auto text = additions.find(index); text != additions.end())
      std::ranges::move(ptx::parse_statements(text->second), std::back_inserter(body));
    body.push_back(std::move(function.body[index]));
  }
  function.body = std::move(body);
}

}  // namespace

bool insert(std::span<const Insertion> insertions, const ptx::Module& module, ptx::Function& function) {
  Additions additions;
  bool is_there = false;
  for (const EditPlace side : {EditPlace::after, EditPlace::before}) {
    for (std::size_t number = 0; number < insertions.size(); ++number) {
      if (insertions[number].seam.side == side)
        is_there |= add_one(insertions[number], number, module, function, additions);
    }
  }
  if (is_there) make(additions, function);
  return is_there;
}

void forbid_early_exits(ptx::Function& kernel) {
  Additions additions;
  for (std::size_t index = 0; index < kernel.body.size(); ++index) {
    const auto* instruction = std::get_if<ptx::Instruction>(&kernel.body[index]);
    if (instruction == nullptr || !leaves_function(*instruction)) continue;
    const std::string guard =
        instruction->guard.empty() ? "" : (instruction->guard_negated ? "@!" : "@") + instruction->guard;
    additions[index] = guard + " barrier.sync 15;";
  }
  make(additions, kernel);
}

}  // namespace heisen::detectors
