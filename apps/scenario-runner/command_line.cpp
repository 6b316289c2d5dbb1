#include "command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>

#include "flags.hpp"
#include "support/os/text.hpp"

namespace heisen::runner {
namespace {

struct Command {
  const char* name;
  CommandLine::Action action;
  flags::Command mark;
  const char* operand;
  const char* description;
  const char* footer;
};

constexpr Command commands[] = {
    {"run", CommandLine::Action::run, for_run, "GLOB",
     "Heisenlab makes a CUDA bug that comes and goes happen on demand, names its cause, and shows that the\n"
     "fix holds.\n\n"
     "  scenario-runner check -- PROGRAM [ARGS...]  check a program or a .cu file (see check --help)\n"
     "  scenario-runner [run] [GLOB...]             run scenarios: known bugs, each with its fix\n"
     "  scenario-runner --list                      list them\n"
     "  scenario-runner show NAME                   explain one, or a kind of finding\n"
     "  scenario-runner new NAME                    start one of your own\n"
     "  scenario-runner merge FILE...               join the JSON reports of shards\n",
     "Examples:\n"
     "  scenario-runner check my_kernel.cu\n"
     "  scenario-runner run lost-update --trials 100000\n"
     "  scenario-runner run 'printf-*' --variant in-place --set cells=2048,65536 --json report.json\n\n"
     "Exit status: 0 every bug showed and every fix held, 1 a fix failed or another bug showed,\n"
     "2 bad usage, 3 the job could not be done, 4 inconclusive."},
    {"show", CommandLine::Action::show, for_show, "NAME",
     "Prints a scenario's README, variants and parameters, or explains a kind of finding.\n",
     "Examples:\n  scenario-runner show lost-update\n  scenario-runner show shared-race"},
    {"new", CommandLine::Action::create, for_new, "NAME",
     "Writes the folder NAME: a Meson project with one scenario of that name, which passes as it is.\n",
     "Example:\n  scenario-runner new my-bug"},
    {"check", CommandLine::Action::check, for_check, "PROGRAM",
     "Runs a CUDA program and reports its races, undefined values and bad accesses on standard error.\n"
     "Name a .cu file, or a program: -lineinfo gives it source lines. Put -- before a command that has "
     "flags.\n",
     "Examples:\n"
     "  scenario-runner check my_kernel.cu\n"
     "  scenario-runner check --runs 20 --json report.json -- ./solver --steps 3\n"
     "  scenario-runner check --backend cpu -- ctest\n\n"
     "Exit status: 0 no error found, 1 an error found or the program failed, 2 bad usage,\n"
     "3 the job could not be done, 4 inconclusive."},
    {"merge", CommandLine::Action::merge, for_merge, "FILE",
     "Joins the JSON reports of a job's shards into one result. Given one whole report, it converts it.\n",
     "Examples:\n"
     "  mpirun -n 4 scenario-runner run --shard auto --json 'part-{shard}.json'\n"
     "  scenario-runner merge part-*.json --html report.html\n\n"
     "Exit status: as for the whole job; 3 when a file is truncated, repeated or of another job,\n"
     "and never 0 when a shard is missing."},
};

/// The command is the first word that is neither a flag nor a flag's value. It is removed.
const Command& take_command(std::vector<std::string>& words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const Command& command : commands) {
      if (words[i] != command.name) continue;
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(i));
      return command;
    }
    if (!words[i].starts_with('-')) break;
    i += std::ranges::count_if(all_flags(),
                               [&](const Flag& flag) { return flag.value && words[i] == flag.name; });
  }
  return commands[0];
}

[[noreturn]] void refuse_flag(const std::string& word, const Command& command) {
  const std::string name = word.substr(0, word.find('='));
  std::vector<std::string> names;
  for (const Flag& flag : all_flags()) {
    if ((flag.commands & command.mark) != 0) names.emplace_back(flag.name);
  }
  throw UsageError(std::string(command.name) + " has no flag " + name + os::suggest(name, names) +
                   (command.mark == for_check ? " A program's own flags go after --." : ""));
}

/// CLI11 would take the next flag for the value.
void require_values(const std::vector<std::string>& words, const Command& command) {
  const auto find = [&](const std::string& word) -> const Flag* {
    const auto flag = std::ranges::find(all_flags(), word, &Flag::name);
    return flag != all_flags().end() && (flag->commands & command.mark) != 0 ? &*flag : nullptr;
  };
  for (auto word = words.begin(); word != words.end(); ++word) {
    const Flag* flag = find(*word);
    if (flag == nullptr || flag->value == nullptr) continue;
    if (++word == words.end() || find(word->substr(0, word->find('='))) != nullptr)
      throw UsageError(std::string(flag->name) + " needs a value: " + flag->name + " " + flag->value);
  }
}

void add_flag(CLI::App& app, const Flag& flag, CommandLine& line) {
  const auto apply = [&flag, &line](const std::string& value) { flag.apply(line, value); };
  if (flag.value == nullptr) {
    app.add_flag_callback(
        flag.name, [apply] { apply(""); }, flag.help);
    return;
  }
  const auto apply_each = [apply](const CLI::results_t& values) {
    std::for_each(values.begin(), values.end(), apply);
    return true;
  };
  app.add_option(flag.name, apply_each, flag.help)->type_name(flag.value)->take_all();
}

}  // namespace

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const Command& command : commands) names.emplace_back(command.name);
  return names;
}

std::string other_readings(const std::vector<std::string>& names) {
  constexpr std::size_t most_slips = 2;
  std::vector<std::string> words = command_names();
  words.insert(words.end(), {"--help", "--list", "--version"});
  std::string lines;
  for (const std::string& name : names) {
    if (name.ends_with(".so")) {
      lines += "\nTo run a plugin's file: --plugin " + name;
    } else if (name.ends_with(".cu") || name.find('/') != std::string::npos) {
      lines += "\nTo check a program or a .cu file: check " + name;
    }
    for (const std::string& word : words) {
      if (os::edit_distance(name, word) <= most_slips) lines += "\nOr did you mean '" + word + "'?";
    }
  }
  return lines;
}

std::optional<CommandLine> parse_command_line(std::vector<std::string> words) {
  CommandLine line;
  line.run.runner = line.check.runner = words.front();
  const auto separator = std::find(words.begin(), words.end(), "--");
  const std::vector<std::string> verbatim(separator + (separator == words.end() ? 0 : 1), words.end());
  words = {words.begin() + 1, separator};
  const Command& command = take_command(words);
  line.action = command.action;
  line.command = command.mark;
  require_values(words, command);

  CLI::App app(command.description, std::string("scenario-runner ") + command.name);
  app.footer(command.footer)->allow_extras()->get_formatter()->column_width(28);
  app.set_version_flag("--version", "Heisenlab " HEISEN_VERSION);
  for (const Flag& flag : all_flags()) {
    if ((flag.commands & command.mark) != 0) add_flag(app, flag, line);
  }
  // Operands are taken as extras, because CLI11 would split a glob such as [ab] into a list.
  app.get_formatter()->label("OPTIONS", std::string("OPTIONS] [") + command.operand + "...");
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw UsageError(error.what());
    app.exit(error);
    return std::nullopt;
  }

  std::vector<std::string> operands = app.remaining();
  for (const std::string& word : operands) {
    if (word.starts_with('-')) refuse_flag(word, command);
  }
  operands.insert(operands.end(), verbatim.begin(), verbatim.end());
  (command.mark == for_check   ? line.check.command
   : command.mark == for_merge ? line.shard_files
                               : line.run.scenarios) = operands;
  return line;
}

}  // namespace heisen::runner
