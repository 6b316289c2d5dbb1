#include "engine/programs/checking.hpp"

using namespace heisen;
using namespace heisen::test;

TEST_CASE("the exit status of a check is its verdict") {
  const Shell shell;
  shell.refuses(check + tally + "atomic", 0, "clean");
  shell.refuses(check + tally + "racy", 1, "error: global-race");
  shell.refuses(check + tally + "fail", 1, "exited with status 7");
  shell.refuses(check + tally + "fail", 1, "heisenlab: no bug found, but the program failed");
  shell.refuses(check + tally + "abort", 1, "SIGABRT");
  shell.refuses(check + tally + "nothing", 4, "no kernel ran");
  shell.refuses(check + "./missing", 2, "cannot find './missing'");
  shell.refuses(check + ".", 2, "is a folder");
  shell.refuses("touch a.cu b.cu; " + check + "a.cu b.cu", 2, "b.cu would not be checked");
  shell.refuses("touch plain; " + check + "./plain", 2, "is not executable");
  shell.refuses("chmod +x plain; " + check + "./plain", 3, "cannot start ./plain");
}

TEST_CASE("standard input and output pass through untouched") {
  const Shell shell;
  shell.must("head -c 1000000 /dev/urandom > bytes");
  const auto echoes = [&](const std::string& flags) {
    shell.refuses(check + flags + tally + "echo < bytes | cmp - bytes", 0, "to stderr\n");
    shell.must("cat bytes | " + check + flags + tally + "echo | cmp - bytes");
  };
  echoes("--runs 1");
  echoes("--runs 3");
  CHECK(shell.run(check + tally + "racy").out.starts_with("total "));
  CHECK(shell.must("echo left | { " + check + tally + "atomic; cat; }") == "total 16\nleft\n");
}

TEST_CASE("a reader that leaves early is not the program's crash") {
  const Shell shell;
  shell.refuses("head -c 1000000 /dev/zero > bytes; " + check + tally + "echo < bytes | true", 4, "SIGPIPE");
  shell.refuses(check + "--runs 2 --json r" + tally + "echo < bytes | true", 4, "output was lost");
  CHECK(read_json_report(shell.read("r")).runs.size() == 2);
}

TEST_CASE("--strict makes a warning an error") {
  const Shell shell;
  shell.refuses(check + tally + "equal-stores", 0, "warning: global-race");
  shell.refuses(check + "--strict" + tally + "equal-stores", 1, "error: global-race");
}

TEST_CASE("--profiler-replay warns of an update in place, and the program goes on from the first pass") {
  const Shell shell;
  const Checked replayed = checked(shell, "--profiler-replay 3" + tally + "atomic");
  CHECK(replayed.kinds() == "replay-unsafe");
  CHECK(replayed.status == 0);
  CHECK(replayed.out == "total 16\n");
  CHECK(checked(shell, "--profiler-replay 3" + tally + "equal-stores").kinds() == "global-race");
}

TEST_CASE("--runs merges findings, and reports what differs as nondeterminism") {
  const Shell shell;
  const Checked steady = checked(shell, "--runs 6" + tally + "atomic");
  CHECK(steady.status == 0);
  CHECK(steady.out == "total 16\n");
  REQUIRE(steady.result.runs.size() == 6);
  CHECK(steady.result.runs[5].seed == 6);
  CHECK(steady.result.runs[0].policy != steady.result.runs[1].policy);

  CHECK(checked(shell, "--runs 6 --ignore-output total" + tally + "racy").kinds() == "global-race");
  const Checked varying = checked(shell, "--runs 6" + tally + "last");
  CHECK(varying.kinds() == "output-varies");
  CHECK(varying.err == Holding{"need not be a bug"});
  shell.refuses(check + "--runs 6" + tally + "last-status", 1, "it exited with status");
}

TEST_CASE("the printed command repeats a finding exactly") {
  const Shell shell;
  for (const std::string& arguments :
       {"--seed 9 --policy priority --" + tally + "racy 'an argument' --flag", "--runs 4" + tally + "last",
        "--strict --profiler-replay 2" + tally + "atomic"}) {
    CAPTURE(arguments);
    const Checked first = checked(shell, arguments);
    REQUIRE(first.result.findings.size() == 1);
    const Transcript second = shell.run(first.result.findings[0].again);
    CHECK(second.status == 1);
    CHECK(second.out == first.out);
    CHECK(second.err == first.err);
  }
}

TEST_CASE("a program that never ends is inconclusive, and what it showed before is kept") {
  const Shell shell;
  shell.refuses(check + "--timeout 0.2" + tally + "for-ever", 4, "had not ended after 0.2 s");
  shell.refuses(check + "--step-budget 10000" + tally + "for-ever", 4, "step budget of 10000");
  shell.refuses(check + "--step-budget 10000" + tally + "for-ever", 4, "ran out in count_for_ever at ");
  CHECK(checked(shell, "--step-budget 10000" + tally + "racy-for-ever").kinds() == "global-race");
  const Checked cut = checked(shell, "--timeout 600 -- sh -c '" + tally + R"(racy-for-ever &
      until grep -qs global-race "$HEISEN_CHECK_FOLDER"/*.report; do sleep 0.02; done; kill $PPID; wait')");
  REQUIRE(cut.kinds() == "global-race");
  CHECK(cut.result.findings[0].again == Holding{"--timeout 600"});
}

TEST_CASE("a run that is cut short says where it was, and keeps its output and its count") {
  const Shell shell;
  const Checked cut = checked(shell, "-- sh -c '" + tally + R"(racy-for-ever &
      until grep -qs "kernel.:.count_for_ever" "$HEISEN_CHECK_FOLDER"/*.report; do sleep 0.02; done
      kill $(ps -o ppid= $PPID); wait')");
  CHECK(cut.out == "started\n");
  CHECK(cut.result.runs.at(0).launches == 2);
  CHECK(cut.result.gaps.at(0) == Holding{"interrupted; the device was in launch 2, of count_for_ever at "
                                         "tally.cu:13, with 0 of 1 blocks done"});
  CHECK(cut.result.gaps.at(0) == Holding{"--step-budget"});
}

TEST_CASE("--progress prints a finding while the program runs") {
  const Shell shell;
  const Transcript run = shell.run(check + "--progress always -- sh -c '" + tally + R"(racy
      until grep -qs "tally.cu:8: error" said; do sleep 0.02; done' 2> said)");
  CHECK(run.status == 1);
  CHECK(shell.read("said") == Holding{"still running, and has found:"});
}

TEST_CASE("filters choose the launches that are checked, and the report counts the others") {
  const Shell shell;
  const auto outcome = [&](const std::string& flags) {
    const Checked run = checked(shell, flags + tally + "third-is-racy");
    return std::to_string(run.result.runs.at(0).launches) + ' ' + run.kinds();
  };
  CHECK(outcome("") == "4 global-race");
  CHECK(outcome("--sample 1") == "3 global-race");
  CHECK(outcome("--launch-count 2") == "2 ");
  CHECK(outcome("--launch-skip 2 --launch-count 1") == "1 global-race");
  CHECK(outcome("--launch-skip 3") == "1 ");
  CHECK(outcome("--exclude-kernel '*_plain'") == "1 ");
  shell.refuses(check + "--sample 1" + tally + "third-is-racy", 1,
                "of 4 launches, 3 were checked and 1 only ran");
  shell.refuses(check + "--launch-skip 4" + tally + "third-is-racy", 4, "the filters left out all 4");
}

TEST_CASE("--leaks reaches the back end, and the printed command") {
  const Shell shell;
  const std::string settings = R"( -- sh -c 'cat "$HEISEN_CHECK_FOLDER"/settings.json')";
  CHECK(checked(shell, settings).out == Holding{R"("leaks":false)"});
  CHECK(checked(shell, "--leaks" + settings).out == Holding{R"("leaks":true)"});
  CHECK(checked(shell, "--leaks" + tally + "racy").result.findings.at(0).again == Holding{" --leaks "});
}

TEST_CASE("a .cu file is compiled, whatever its path holds, and with the user's flags") {
  const Shell shell;
  const std::string folder = "odd, $(name) \"quoted\" `\xc3\xa9`;*";
  shell.must("mkdir '" + folder + "'; cp \"$SOURCE\"/tests/engine/programs/tally{.cu,_size.hpp} '" + folder +
             "'");
  const Checked racy = checked(shell, "--nvcc-flags='-DBLOCKS=2 -G' '" + folder + "/tally.cu' racy");
  REQUIRE(racy.kinds() == "global-race");
  const Location& place = racy.result.findings[0].locations.at(0);
  CHECK(place.file == Holding{folder + "/tally.cu"});
  CHECK(place.line == racy_line);
  CHECK(place.text == Holding{"*total += 1"});
  CHECK((racy.out == "total 1\n" || racy.out == "total 2\n"));
  CHECK(shell.run(racy.result.findings[0].again).err == racy.err);

  shell.refuses("echo '#error unfinished' > 'a b.cu'; " + check + "'a b.cu'", 3,
                "a b.cu:1:2: error: #error unfinished");
  shell.refuses(check + "--nvcc-flags=-G" + tally, 2, "needs a .cu file");
  shell.must("echo 'int main() {}' > empty.cu");
  shell.refuses("CUDACXX=/nowhere/nvcc " + check + "empty.cu", 3, "CUDACXX is '/nowhere/nvcc'");
  shell.refuses(check + "--nvcc-flags=-ptx empty.cu", 3, "nvcc made no program of empty.cu");
}
