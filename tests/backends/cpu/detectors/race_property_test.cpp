#include <doctest/doctest.h>

#include <cstdlib>
#include <cstring>
#include <set>
#include <string>

#include "backends/cpu/detectors/checker.hpp"
#include "backends/cpu/detectors/random_kernel.hpp"
#include "backends/cpu/detectors/reference_detector.hpp"

namespace {

using namespace heisen;
using testing::ReferenceDetector;
using Repertoire = testing::RandomKernel::Repertoire;

void run(const testing::RandomKernel& kernel, cpu::Observer& observer, std::uint64_t seed) {
  cpu::Device device(observer);
  device.configure({.seed = seed, .policy = static_cast<Policy>(seed % 3)});
  const cpu::Address zeros =
      device.allocate(cpu::MemoryKind::device, testing::RandomKernel::buffer_bytes, {});
  device.enqueue({.work = cpu::Fill{.to = zeros, .width = testing::RandomKernel::buffer_bytes}});
  cpu::Launch launch{device.find_kernel(device.load({ptx::parse(kernel.ptx)}), "k"),
                     {kernel.blocks, 1, 1},
                     {kernel.threads, 1, 1}};
  launch.parameters.resize(sizeof zeros);
  std::memcpy(launch.parameters.data(), &zeros, sizeof zeros);
  device.enqueue({.work = launch});
  REQUIRE(device.run(nullptr) == cpu::Progress::done);
}

/// Of twelve schedules, how many give a finding.
unsigned schedules_flagged(unsigned threads, const std::string& body) {
  unsigned flagged = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    common::Journal journal;
    detectors::Checker checker(journal);
    run(testing::RandomKernel(threads, ".loc 1 1 0\n" + body), checker.observer(), seed);
    flagged += !protocol::read_records(journal.take()).findings.empty();
  }
  return flagged;
}

/// Returns the causes of the kernel's races.
std::set<ReferenceDetector::Cause> compare_with_reference(std::uint64_t seed, Repertoire repertoire) {
  const testing::RandomKernel kernel(seed, repertoire);
  ReferenceDetector reference;
  run(kernel, reference, seed);
  CHECK_MESSAGE(reference.disagreements.empty(), "seed ", seed, ", ", kernel.blocks, " blocks of ",
                kernel.threads, " threads:\n", reference.disagreements, kernel.ptx);
  return reference.causes;
}

std::uint64_t number_from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

}  // namespace

// HEISEN_TEST_SEEDS says how many kernels, and HEISEN_TEST_FIRST_SEED which. HEISEN_TEST_BASIC=1 narrows
// them.
TEST_CASE("the race check agrees with plain vector clocks on random kernels") {
  const std::uint64_t first = number_from_environment("HEISEN_TEST_FIRST_SEED", 1);
  const std::uint64_t count = number_from_environment("HEISEN_TEST_SEEDS", 3000);
  const bool is_basic = number_from_environment("HEISEN_TEST_BASIC", 0) != 0;
  std::uint64_t racy = 0;
  std::set<ReferenceDetector::Cause> all_causes;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    auto causes = compare_with_reference(seed, is_basic ? Repertoire::basic : Repertoire::full);
    racy += causes.empty() ? 0 : 1;
    all_causes.merge(causes);
  }
  // Agreement says little unless the kernels are of all sorts.
  if (count < 1000 || is_basic) return;
  using enum detectors::Race::Cause;
  CHECK(all_causes == std::set{unordered, mixed_sizes, lost_update, read_only_after_write,
                               write_after_read_only, write_after_own_read_only, volatile_access});
  CHECK(racy > count / 4);
  CHECK(racy < count * 3 / 4);
}

TEST_CASE("crowded words, neighbouring bytes and narrow scopes are judged as by the reference") {
  compare_with_reference(141402, Repertoire::basic);
  for (const std::uint64_t seed :
       {47843, 57369, 68427, 77845, 80030, 106974, 121335, 135990, 143875, 147398, 182420, 184467})
    compare_with_reference(seed, Repertoire::full);
}

TEST_CASE("a later strong write does not undo what a read has observed") {
  for (const std::uint64_t seed : {12655, 26056, 30029}) compare_with_reference(seed, Repertoire::basic);
  const auto then = [](const std::string& observe) {
    return schedules_flagged(2, R"(setp.eq.u32 %p, %thread, 0;
      @%p st.relaxed.gpu.global.u32 [%global], 1;
      @%p st.relaxed.gpu.global.u32 [%global+4], 1;
      @%p ret;
    wait:
      ld.relaxed.gpu.global.u32 %seen, [%global+4];
      setp.eq.u32 %again, %seen, 0;
      @%again bra wait;
    )" + observe + R"(
      red.relaxed.gpu.global.add.u32 [%global], %value;
      st.global.u32 [%global], 7;
    )");
  };
  CHECK(then("ld.relaxed.gpu.global.u32 %value, [%global];") == 0);
  CHECK(then("mov.u32 %value, 1;") == 12);
}

TEST_CASE("a warp barrier orders a lane that has exited only if its mask names the lane") {
  const auto with_mask = [](const std::string& mask) {
    return schedules_flagged(4, R"(setp.eq.u32 %p, %thread, 3;
      @%p st.global.u32 [%global], %thread;
      setp.ge.u32 %p, %thread, 2;
      @%p ret;
      bar.warp.sync )" + mask + R"(;
      ld.global.u32 %value, [%global];
    )");
  };
  CHECK(with_mask("3") == 12);
  CHECK(with_mask("7") == 12);
  CHECK(with_mask("11") == 0);
  CHECK(with_mask("0xFFFFFFFF") == 0);
}

TEST_CASE("what a lane does between arriving at a barrier and exiting is not ordered by it") {
  const auto first_lane_does = [](const std::string& work) {
    return schedules_flagged(64, R"(setp.ne.u32 %p, %thread, 0;
      @%p bra others;
    )" + work + R"(ret;
    others:
      setp.lt.u32 %p, %thread, 32;
      @%p barrier.arrive 1, 64;
      @%p ret;
      barrier.sync 1, 64;
      ld.global.u32 %value, [%global];
    )");
  };
  const std::string store = "st.global.u32 [%global], %thread;\n", arrive = "barrier.arrive 1, 64;\n";
  CHECK(first_lane_does(arrive + store) == 12);
  CHECK(first_lane_does(store + arrive) == 0);
  CHECK(first_lane_does(store) == 0);
}

TEST_CASE("a relaxed mbarrier orders only with a fence on each side") {
  const auto with_fences = [](const std::string& before, const std::string& after) {
    return schedules_flagged(2, R"(setp.eq.u32 %p, %thread, 0;
      @%p mbarrier.init.shared.b64 [tile], 2;
      bar.sync 0;
      @%p st.global.u32 [%global], 1;
    )" + before + R"(
      mbarrier.arrive.relaxed.cta.shared.b64 %wide, [tile];
    wait:
      mbarrier.try_wait.parity.relaxed.cta.shared.b64 %again, [tile], 0;
      @!%again bra wait;
    )" + after + "ld.global.u32 %value, [%global];\n");
  };
  const std::string fence = "fence.acq_rel.cta;\n";
  CHECK(with_fences(fence, fence) == 0);
  CHECK(with_fences("", fence) == 12);
  CHECK(with_fences(fence, "") == 12);
}

TEST_CASE("a discard is a write") {
  const auto with_load_at = [](const std::string& offset) {
    return schedules_flagged(2, R"(setp.eq.u32 %p, %thread, 0;
      @%p discard.global.L2 [%global], 128;
      @!%p ld.global.u32 %value, [%global+)" +
                                    offset + "];\n");
  };
  CHECK(with_load_at("124") == 12);
  CHECK(with_load_at("128") == 0);
}
