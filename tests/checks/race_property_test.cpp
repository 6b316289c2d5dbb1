#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "checks/checker.hpp"
#include "checks/random_kernel.hpp"
#include "checks/reference_detector.hpp"

namespace {

using namespace heisen;
using testing::ReferenceDetector;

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

}  // namespace

TEST_CASE("the race check agrees with plain vector clocks on random kernels") {
  const char* wanted = std::getenv("HEISEN_TEST_SEEDS");
  const std::uint64_t seeds = wanted != nullptr ? std::strtoull(wanted, nullptr, 10) : 1500;
  std::uint64_t racy = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const testing::RandomKernel kernel(seed);
    INFO("seed ", seed, ", ", kernel.blocks, " blocks of ", kernel.threads, " threads:\n", kernel.ptx);
    checks::Checker checker;
    ReferenceDetector reference(checker.observer());
    run(kernel, reference, seed);

    std::set<std::uint32_t> lines;
    for (const Finding& finding : checker.report().findings) {
      const ReferenceDetector::LinePair pair =
          std::minmax(finding.locations.at(0).line, finding.locations.at(1).line);
      REQUIRE_MESSAGE(reference.races.contains(pair), "made up: lines ", pair.first, " and ", pair.second);
      lines.insert({pair.first, pair.second});
    }
    // After a word's first race, the check may let one report stand for others.
    for (const auto& first : reference.first_races)
      REQUIRE_MESSAGE(lines.contains(first.second), "missed: line ", first.second);
    racy += !reference.races.empty();
  }
  CHECK(racy > seeds / 4);
  CHECK(racy < seeds * 3 / 4);
}
