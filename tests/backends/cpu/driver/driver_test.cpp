// The driver API and code that is compiled at run time, through `check`.
#include <algorithm>

#include "engine/programs/checking.hpp"

using namespace heisen;
using namespace heisen::test;

namespace {

const std::string programs = " \"$BUILD\"/tests/backends/cpu/driver/";
const std::string cases = programs + "cases ";

/// Whether a finding of that kind has a line that ends in the mark, and is quoted.
bool names(const Checked& run, Kind kind, const std::string& file, const std::string& mark) {
  return std::ranges::any_of(run.result.findings, [&](const Finding& finding) {
    return finding.kind == kind && std::ranges::any_of(finding.locations, [&](const Location& location) {
             return location.file.ends_with(file) && location.text.ends_with("// " + mark);
           });
  });
}

void check_clean(const Shell& shell, const std::string& command) {
  const Checked run = checked(shell, command);
  INFO(command, "\n", run.out, run.err);
  CHECK(run.status == 0);
  CHECK(run.out == Holding{"ok\n"});
  CHECK(run.kinds() == "");
}

}  // namespace

TEST_CASE("correct uses of the driver give a GPU's answers, and are clean") {
  const Shell shell;
  for (const char* name :
       {"contexts", "images", "packed_arguments", "linking", "transfers", "entry_points", "user_objects"})
    check_clean(shell, cases + name);
}

TEST_CASE("bugs are found through the driver, and across the two APIs") {
  const Shell shell;
  for (const auto& [name, kind] : {std::pair<std::string, Kind>{"graphs", Kind::stream_race},
                                   {"mixed", Kind::stream_race},
                                   {"host_pools", Kind::host_race},
                                   {"overrun", Kind::out_of_bounds}}) {
    check_clean(shell, cases + name + " fixed");
    const Checked run = checked(shell, cases + name);
    INFO(run.err);
    CHECK(names(run, kind, "cases.cu", name));
  }
  shell.refuses(check + cases + "overrun", 1, "cuMemcpyHtoD writes 132 bytes");
}

TEST_CASE("mapped memory is checked, and an address that is only reserved belongs to nothing") {
  const Shell shell;
  check_clean(shell, "--leaks" + cases + "virtual_memory fixed");
  CHECK(checked(shell, cases + "virtual_memory").kinds() == "out-of-bounds");
}

TEST_CASE("a race has its line in every form of image") {
  const Shell shell;
  for (const std::string image : {"kernels.ptx", "kernels.fatbin", "kernels.cubin"}) {
    const std::string command = ("-- env IMAGE=" + image).append(cases).append("race");
    check_clean(shell, command + " fixed");
    CHECK_MESSAGE(names(checked(shell, command), Kind::global_race, "kernels.cu", "count"), image);
  }
}

TEST_CASE("the device runtime's grid barrier orders blocks") {
  const Shell shell;
  const std::string command = "-- env IMAGE='" DEVICE_RUNTIME "'" + cases + "grid_barrier";
  check_clean(shell, command + " fixed");
  CHECK(names(checked(shell, command), Kind::global_race, "kernels.cu", "pass_on"));
}

TEST_CASE("what the driver face cannot check is a gap by name, when it is used") {
  const Shell shell;
  shell.refuses(check + cases + "arrays", 4, "compressed, packed and video formats");
  shell.refuses(check + cases + "later", 4, "cuLogicalEndpointQuery at ");
  shell.refuses(check + cases + "without_ptx", 4, "add, which came as a cubin with no PTX");
  shell.refuses(check + cases + "two_contexts", 4, "work in two contexts at once");
  check_clean(shell, cases + "without_ptx fixed");
  check_clean(shell, cases + "two_contexts fixed");
}

TEST_CASE("the PTX that ptxas is given in one check serves its cubin in the next") {
  const Shell shell;
  shell.must("cp" + cases + ".; " + check +
             "-- \"$(dirname \"$CUDACXX\")\"/ptxas -arch=sm_90 -lineinfo -suppress-debug-info" + programs +
             "kernels.ptx -o made.cubin || test $? = 4");
  CHECK(names(checked(shell, "-- env IMAGE=made.cubin ./cases race"), Kind::global_race, "kernels.cu",
              "count"));
  shell.refuses("XDG_CACHE_HOME=\"$PWD\"/empty " + check + "-- env IMAGE=made.cubin ./cases race", 4,
                "no PTX");
}

TEST_CASE("what NVRTC and nvJitLink compile has lines and text, also from a cache" *
          doctest::skip(!HAS_COMPILERS)) {
  const Shell shell;
  const std::string compiling = programs + "compiling ";
  for (const std::string way : {"nvrtc", "lto", "unseen"}) {
    for (const bool is_cached : {false, true}) {
      const Checked run = checked(shell, compiling + way);
      INFO(way, "\n", run.out, run.err);
      CHECK((run.out == Holding{"compiled"}) != is_cached);
      CHECK(names(run, Kind::global_race, way == "unseen" ? "/count.cu" : "/compiling.cpp", "compiled"));
    }
    check_clean(shell, compiling + way + " fixed");
  }
}
