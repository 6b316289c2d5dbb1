#include "engine/programs/checking.hpp"

using namespace heisen;
using namespace heisen::test;

namespace {

/// `rules` is a format for the shell's printf.
std::string with_rules(const Shell& shell, const std::string& rules) {
  shell.must("printf '" + rules + "' > rules");
  return "--suppress rules";
}

}  // namespace

TEST_CASE("a rule hides its finding, however the file was saved, and is counted") {
  const Shell shell;
  for (const char* rules : {"global-race tally.cu 8", "global-race tally.cu:8\\n", "* */programs/*.cu\\n",
                            R"(\xef\xbb\xbf# known\r\n\r\n  GLOBAL-Race\ttally.cu 8  # for now\r\n)",
                            "global_race \"tally.cu\"\\r", R"(\xff\xfe*\0 \0*\0\r\0\n\0)"}) {
    CAPTURE(rules);
    const Checked hidden = checked(shell, with_rules(shell, rules) + tally + "racy");
    CHECK(hidden.status == 0);
    CHECK(hidden.result.suppressed == 1);
    CHECK(hidden.err == Holding{"1 suppressed"});
  }
}

TEST_CASE("rules written from a result hide its findings and no others") {
  const Shell shell;
  shell.refuses(check + "--write-suppressions known --json r" + tally + "racy", 1, "global-race");
  CHECK(shell.read("known") == Holding{"tally.cu 8\n"});
  shell.refuses(check + "--suppress known" + tally + "racy", 0, "1 suppressed");
  shell.refuses(check + "--suppress known" + tally + "equal-stores", 0, "warning: global-race");
  CHECK(shell.run("scenario-runner merge r --write-suppressions -").out == shell.read("known"));
  shell.refuses(check + "--suppress known --write-suppressions known" + tally + "racy", 2,
                "which this command reads");

  Result odd;
  odd.findings = {{.kind = Kind::leak, .locations = {{.file = "/a/it's [1]*, \"x\".cu", .line = 3}}}};
  CHECK(suppression_rules(odd) == Holding{"\nleak \"it's [[]1][*], ?x?.cu\" 3\n"});
}

TEST_CASE("a rule hides no other kind, file or line") {
  const Shell shell;
  for (const char* rules : {"", "shared-race tally.cu", "global-race ally.cu", "global-race tally.cu 9",
                            "# global-race tally.cu"}) {
    CAPTURE(rules);
    CHECK(checked(shell, with_rules(shell, rules) + tally + "racy").kinds() == "global-race");
  }
}

TEST_CASE("a rule for one launch does not hide what all launches share") {
  const Shell shell;
  const Checked shown = checked(shell, with_rules(shell, "global-race tally.cu 22") + tally + "racy");
  CHECK(shown.kinds() == "global-race");
  CHECK(shown.err == Holding{"names only the launch"});
}

TEST_CASE("a bad rule is refused with its line number") {
  const Shell shell;
  const auto bad = [&](const char* rules, const char* words) {
    shell.refuses(check + with_rules(shell, rules) + tally + "racy", 2, words);
  };
  bad(R"(# first\r\n\r\nglobal-rase *\r\n)", "line 3: unknown kind 'global-rase'");
  bad(R"(crash *\nglobal-race\n)", "line 2: a rule is KIND FILE-PATTERN [LINE]");
  bad("global-race tally.cu eight", "line 1: 'eight' is not a line number");
  bad("global-race \"tally.cu", "line 1: a quote is not closed");
  shell.refuses(check + "--suppress missing" + tally + "racy", 2, "cannot read missing");
}

TEST_CASE("hiding a fault does not make the work that it stopped clean") {
  const Shell shell;
  shell.refuses(check + with_rules(shell, "crash *") + tally + "trap", 4, "stopped at a fault");
}
