// The mirror with no GPU: the CPU back end, with its checks off, stands in for the real device.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "backends/gpu/mirror/blocks.hpp"
#include "backends/gpu/mirror/steering.hpp"
#include "backends/gpu/mirror/tensor_maps.hpp"
#include "backends/gpu/mirrored.hpp"
#include "protocol/check_link.hpp"

namespace heisen::test {
namespace {

struct Mirrored : Evidence {
  protocol::Coverage coverage{};
  std::string output{};
};

Mirrored mirror_run(const std::string& arguments, const std::string& program = MIRRORED,
                    protocol::Mirroring mirror = protocol::Mirroring::sample,
                    std::uint64_t launches_skipped = 0) {
  protocol::BackendSettings settings{.checks = false, .plan = "poison,guards:byte=255", .mirror = mirror};
  settings.remedies = true;
  settings.filter.skip = launches_skipped;
  const protocol::CheckFolder folder(settings);
  const std::string command =
      fmt::format("{0}='{1}' LD_PRELOAD='{2}' '{3}' {4} >'{1}/out' 2>/dev/null",
                  protocol::CheckFolder::variable, folder.path(), PRELOADS, program, arguments);
  CHECK(WIFEXITED(std::system(command.c_str())));
  // The stand-in reports its faults too, in a file of its own.
  for (const protocol::BackendReport& report : folder.reports()) {
    if (report.coverage != protocol::Coverage{})
      return {protocol::evidence_of(report), report.coverage, os::read_file(folder.path() + "/out")};
  }
  FAIL("the mirror left no report");
  return {};
}

void check_mirrored_clean(const Mirrored& run) {
  CHECK(run.output.ends_with("ok\n"));
  CHECK(run.findings.empty());
  CHECK(run.gaps.empty());
}

TEST_CASE("the mirror reports each bug at its lines, once, and nothing of its fix") {
  for (const SightedBug& bug : mirrored_bugs) {
    INFO(std::string(bug.name));
    const Mirrored buggy = mirror_run(bug.name), fixed = mirror_run(bug.name + std::string(" fixed"));
    REQUIRE(buggy.findings.size() == 1);
    CHECK(buggy.findings[0].kind == bug.kind);
    CHECK(is_error_at(buggy.findings[0], MIRRORED_SOURCE, bug.name));
    check_mirrored_clean(fixed);
    CHECK(not_mirrored(fixed.notes) == "");
  }
}

TEST_CASE("the mirror tries remedies on the device's memory") {
  for (const MirroredRemedy& remedy : mirrored_remedies) {
    INFO(std::string(remedy.name));
    CHECK(verified_action(mirror_run(remedy.name).findings.at(0)) == remedy.action);
  }
}

TEST_CASE("the mirror names the streams of a race") {
  CHECK(mirror_run("stream-race").findings.at(0).locations.at(0).stream.find("stream from mirrored.cu:") !=
        std::string::npos);
  CHECK(mirror_run("graph-race").findings.at(0).locations.at(0).stream == "a branch of a graph");
}

TEST_CASE("a correct program is clean, and what cannot be mirrored exactly is named") {
  for (const MirroredProgram& program : mirrored_programs) {
    INFO(std::string(program.name));
    const Mirrored run = mirror_run(program.name);
    const char* kernel = program.not_mirrored;
    check_mirrored_clean(run);
    const std::string notes = not_mirrored(run.notes);
    CHECK((kernel == nullptr ? notes.empty()
                             : notes.starts_with(fmt::format("not mirrored: a launch of {},", kernel))));
  }
}

TEST_CASE("the mirror follows variables, locks, graphs and a reset of the device") {
  for (const std::string& name : correct_subjects) {
    INFO(name);
    const Mirrored run = mirror_run(name, SUBJECTS);
    check_mirrored_clean(run);
    // Only a real driver can find a function's static variable.
    CHECK(not_mirrored(run.notes).empty() == (name != "statics"));
  }
}

TEST_CASE("the mirror finds the corpus's bugs, but for the host's own") {
  namespace fs = std::filesystem;
  std::size_t found = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(CORPUS_SOURCES "/cases")) {
    const std::string text = os::read_file(entry.path()), expected = text.substr(0, text.find('\n'));
    if (expected.ends_with("host-race") || expected.ends_with("launch-error")) continue;
    INFO(entry.path().stem().string());
    const Mirrored run = mirror_run("", CORPUS / entry.path().stem());
    CHECK(std::ranges::any_of(run.findings, [&](const Finding& finding) {
      return expected.ends_with(to_string(finding.kind)) && is_error_at(finding, entry.path(), "BUG");
    }));
    check_mirrored_clean(mirror_run("fixed", CORPUS / entry.path().stem()));
    ++found;
  }
  CHECK(found >= 19);
}

TEST_CASE("a sample is a few launches of a loop and some blocks of a large grid, and all is all") {
  const protocol::Coverage loop = mirror_run("loop").coverage, grid = mirror_run("last-block fixed").coverage;
  CHECK(loop.whole >= 5);
  CHECK(loop.whole <= 20);
  CHECK(loop.whole + loop.watched == 600);
  CHECK(grid.in_part == 1);
  CHECK(grid.blocks_mirrored < grid.blocks);
  CHECK(mirror_run("loop", MIRRORED, protocol::Mirroring::all).coverage == protocol::Coverage{.whole = 600});
  CHECK(mirror_run("loop", MIRRORED, protocol::Mirroring::all, 597).coverage ==
        protocol::Coverage{.whole = 3});
  CHECK(mirror_run("last-block fixed", MIRRORED, protocol::Mirroring::all).coverage ==
        protocol::Coverage{.whole = 1});
  CHECK(word(grid).starts_with("of 1 launch: 0 checked exactly, 1 exactly in part ("));
}

TEST_CASE("blocks are chosen once each, the ends and corners first") {
  const std::vector<std::uint64_t> few = mirror::spread_over({100, 100, 1}, 12, 1),
                                   all = mirror::spread_over({7, 5, 3}, 4096, 1);
  CHECK(std::vector(few.begin(), few.begin() + 8) ==
        std::vector<std::uint64_t>{0, 9999, 1, 9998, 100, 9899, 99, 9900});
  CHECK(few.size() == 12);
  CHECK(all.size() == 105);
  CHECK(std::set(all.begin(), all.end()).size() == 105);
  CHECK(std::ranges::max(all) == 104);
}

TEST_CASE("a loaded value steers a kernel through a branch, a guard, an address or a lane") {
  const auto steers = [](const std::string& use) {
    const std::string start =
        "ld.param.u64 a, [p]; ld.global.u32 v, [a]; add.u32 w, v, 1; setp.eq.u32 q, w, 0; ";
    return mirror::is_steered_by_data({.body = ptx::parse_statements(start + use)});
  };
  for (const char* use :
       {"@q bra end;", "@q st.global.u32 [a], 0;", "mad.wide.u32 b, w, 4, a; ld.global.u32 x, [b];",
        "shfl.sync.idx.b32 x, 0, w, 31, -1;", "mov.u64 b, a; @q mov.u64 b, 0; st.u32 [b], 0;",
        "add.cc.u32 x, v, 1; addc.u32 y, 0, 0; st.shared.u32 [y], 0;"})
    CHECK_MESSAGE(steers(use), std::string(use));
  for (const char* use : {"st.global.u32 [a], w;", "selp.u32 x, 1, 2, q; red.add.u32 [a], x;",
                          "shfl.sync.down.b32 x, w, 1, 31, -1; bar.sync 0;"})
    CHECK_MESSAGE(!steers(use), std::string(use));
}

TEST_CASE("a tensor map is known again by its bytes, where a map can lie") {
  mirror::TensorMaps maps;
  mirror::TensorMaps::Bytes made{std::byte{1}}, moved{std::byte{2}};
  made[10] = std::byte{1 << 5};  // Bit 21 of the second word, which programs clear.
  maps.add(made, {.start = 0x100});
  maps.readdress(made, moved, 0x200);
  std::array<std::uint64_t, 64> memory{};
  memory[1] = memory[24] = 1;
  memory[40] = 2;
  maps.translate(std::as_writable_bytes(std::span(memory)), 0x1000);
  CHECK(memory[1] == 1);
  CHECK(memory[24] == 0x100);
  CHECK(memory[40] == 0x200);
}

}  // namespace
}  // namespace heisen::test
