// A run as a whole: its exit status, its output, and what is left when it goes wrong.
#include <algorithm>

#include "harness/shell.hpp"
#include "heisen/report.hpp"
#include "support/os/process.hpp"

namespace heisen::test {
namespace {

std::string probe(const std::string& arguments) {
  return R"(scenario-runner --plugin "$BUILD/tests/engine/scenarios/probe.so" --trials 2 )" + arguments;
}

}  // namespace

TEST_CASE("a run that names nothing logs one table, and none of the assertions that fail on purpose") {
  const auto run = Shell().run("scenario-runner --backend cpu --trials 2");
  CHECK(run.err == "");
  CHECK(run.out == Holding{"\ndevice-assert "});
  CHECK(std::ranges::count(run.out, '\n') <= 120);
  CHECK(run.out.ends_with("Name a scenario for its details.\n"));
}

TEST_CASE("the exit status is the verdict") {
  const Shell shell;
  CHECK(shell.run(probe("--variant sound --variant racing")).status == 0);
  CHECK(shell.run(probe("--variant device-faults")).status == 1);
  CHECK(shell.run(probe("--variant kernel-spins")).status == 1);
  CHECK(shell.run(probe("--variant other-kind")).status == 1);
  CHECK(shell.run(probe("--variant trial-crashes")).status == 3);
  CHECK(shell.run(probe("--variant sound --backend gpu")).status == 3);
  CHECK(shell.run(probe("--variant never-shows")).status == 4);
  CHECK(shell.run(probe("--variant trial-hangs --timeout 1")).status == 4);
}

TEST_CASE("with no GPU the cpu back end is chosen, and the report says so") {
  CHECK(Shell().must(probe("--variant sound")) == Holding{"so the cpu back end was chosen"});
}

TEST_CASE("the printed command repeats the finding") {
  const Shell shell;
  const auto finding = [&](const std::string& command) {
    const Result result = read_json_report(shell.must(command + " --json -"));
    return result.scenarios.at(0).variants.at(0).findings.at(0);
  };
  const Finding first = finding(probe("--variant racing --seed 7 --set blocks=3"));
  const Finding again = finding(first.again);
  CHECK(again.message == first.message);
  CHECK(again.locations == first.locations);
}

TEST_CASE("a broken plugin is named, and the other scenarios still run") {
  const Shell shell;
  const Transcript run = shell.run(R"(mkdir a b
      cp "$BUILD/tests/engine/scenarios/broken/crashes.so" a; cp "$BUILD/plugins/stale-heap.so" b/twin.so
      HEISEN_PLUGIN_PATH=a::gone:b scenario-runner stale-heap --trials 1 --json report.json)");
  CHECK(run.status == 3);
  CHECK(run.out == Holding{"a/crashes.so: while loading, it crashed"});
  CHECK(run.out == Holding{"b/twin.so: it repeats the scenario name 'stale-heap'"});
  CHECK(read_json_report(shell.read("report.json")).scenarios.at(0).variants.at(0).outcome ==
        Outcome::reproduced);
  shell.refuses("scenario-runner --list --plugin-dir a", 3, "crashes.so");
}

TEST_CASE("Ctrl-C ends the workers and still writes what was finished") {
  const Shell shell;
  const Transcript run = shell.run(
      probe("--variant oracle-equal --variant trial-hangs --jobs 1 --json report.json") + R"( 2>log &
      until grep -q 'hangs in process' log; do kill -0 $!; sleep 0.05; done
      kill -INT $!; wait $!)");
  CHECK(run.status == 4);
  const Result result = read_json_report(shell.read("report.json"));
  CHECK(result.scenarios.at(0).variants.at(0).outcome == Outcome::held);
  CHECK(result.scenarios.at(0).variants.at(1).outcome == Outcome::inconclusive);
  CHECK(!os::is_running(std::stoi(shell.must("sed -n 's/.*hangs in process //p' log"))));
}

TEST_CASE("no worker survives a SIGKILL for the runner") {
  Shell().must("TMPDIR=$PWD " + probe("--variant trial-hangs") + R"sh( 2>log &
      until grep -q 'hangs in process [0-9]' log; do kill -0 $!; sleep 0.05; done
      kill -KILL $!
      while [ -e "/proc/$(sed -n 's/.*hangs in process //p' log)" ]; do sleep 0.05; done)sh");
}

TEST_CASE("a report replaces the old one whole, or not at all") {
  const Shell shell;
  shell.must("echo old >report.json; ln report.json reader");
  // The limit is on files, so the terminal's text goes through a pipe.
  const Transcript full = shell.run("(trap '' XFSZ; ulimit -f 1; " +
                                    probe("--variant 'oracle-*' --json report.json") + ") 2>&1 | cat");
  CHECK(full.status == 3);
  CHECK(full.out == Holding{"cannot write report.json"});
  CHECK(shell.read("report.json") == "old\n");

  shell.must(probe("--variant sound --json report.json"));
  CHECK(read_json_report(shell.read("report.json")).verdict == Verdict::clean);
  CHECK(shell.read("reader") == "old\n");
  CHECK(shell.must("ls") == "reader\nreport.json\n");
}

TEST_CASE("colour and the progress bar are for terminals only") {
  const Shell shell;
  const auto on_terminal = [&](const std::string& settings, const std::string& arguments) {
    return shell.run(settings + " script --quiet --flush --command '" + probe(arguments) + "' screen").out;
  };
  const Holding colour{"\x1b[0m"};
  CHECK(on_terminal("TERM=xterm", "--variant sound") == colour);
  CHECK(on_terminal("TERM=xterm NO_COLOR=", "--variant sound") == colour);
  CHECK(on_terminal("TERM=xterm NO_COLOR=1", "--variant sound") != colour);
  CHECK(on_terminal("TERM=dumb", "--variant sound") != Holding{"\x1b"});
  CHECK(shell.must(probe("--variant sound 2>&1")) != Holding{"\x1b"});
  CHECK(on_terminal("TERM=xterm", R"(--variant sound --trials 1000000000 >table &
      until grep -q "% probe, s[o]und" screen; do kill -0 $! || exit; sleep 0.05; done; kill $!; wait)") ==
        Holding{"% probe, sound"});
  CHECK(shell.read("table") != Holding{"% probe, sound"});
}

}  // namespace heisen::test
