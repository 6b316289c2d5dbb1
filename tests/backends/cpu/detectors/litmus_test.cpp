// Litmus tests of weak memory. Each asks whether one outcome ever comes, over many seeds.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "backends/cpu/detectors/checker.hpp"
#include "backends/cpu/device/device.hpp"

namespace {

using namespace heisen;
using Text = std::string;

/// Where the threads of a test run, and their words lie. Only `shared` has them in shared memory.
enum class Place : std::uint8_t { blocks, cluster, warps, lanes, shared, managed };

/// A thread may use the words %x, %y and %z, which start at 0, and leaves its results in %a and %b.
struct Litmus {
  Place place;
  std::vector<Text> threads;
};

Text st(const Text& how, char word, unsigned value = 1) {
  return fmt::format("st.{}.u32 [%{}], {};\n", how, word, value);
}
Text ld(const Text& how, char result, char word) {
  return fmt::format("ld.{}.u32 %{}, [%{}];\n", how, result, word);
}
Text add(const Text& how, char result, char word, unsigned value) {
  return fmt::format("atom.{}.add.u32 %{}, [%{}], {};\n", how, result, word, value);
}
Text fence(const Text& how) { return how.empty() ? "" : "fence." + how + ";\n"; }
Text await(const Text& how, char word) {
  return "{ again:\n" + ld(how, 'c', word) + "setp.eq.u32 %p, %c, 0;\n@%p bra again;\n}\n";
}

bool spans_blocks(Place place) {
  return place == Place::blocks || place == Place::cluster || place == Place::managed;
}

Text litmus_ptx(const Litmus& test) {
  Text text = R"(.version 8.0
.target sm_90
.address_size 64
.file 1 "litmus.cu"
.visible .entry k(.param .u64 memory) {
.reg .pred %p;
.reg .b32 %id, %a, %b, %c;
.reg .b64 %x, %y, %z, %out, %wide;
.shared .align 16 .b8 words[48];
.shared .align 8 .b64 gate;
.loc 1 1 0
ld.param.u64 %x, [memory];
mov.u32 %a, 0;
mov.u32 %b, 0;
)";
  text += spans_blocks(test.place) ? "mov.u32 %id, %ctaid.x;\n" : "mov.u32 %id, %tid.x;\n";
  if (test.place == Place::warps || test.place == Place::shared)
    text += "and.b32 %c, %id, 31;\nsetp.ne.u32 %p, %c, 0;\n@%p ret;\nshr.u32 %id, %id, 5;\n";
  text += "mad.wide.u32 %out, %id, 8, %x;\n";
  if (test.place == Place::shared) {
    text += R"(cvta.shared.u64 %x, words;
      setp.eq.u32 %p, %id, 0;
      @%p st.u64 [%x], 0;
      @%p st.u64 [%x+16], 0;
      @%p st.u64 [%x+32], 0;
      @%p mbarrier.init.shared.b64 [gate], 1;
      barrier.sync 0;
    )";
  }
  text += "add.u64 %y, %x, 16;\nadd.u64 %z, %x, 32;\n";
  for (std::size_t id = 0; id < test.threads.size(); ++id)
    text += fmt::format("setp.ne.u32 %p, %id, {0};\n@%p bra past{0};\n{1}past{0}:\n", id, test.threads[id]);
  // The last load makes it a kernel that weak memory takes, whatever the test does.
  return text +
         "ld.relaxed.gpu.u32 %c, [%out+64];\nadd.u32 %a, %a, %c;\nst.v2.u32 [%out+64], {%a, %b};\nret;\n}\n";
}

struct Seen {
  /// As "ab ab x", with a digit for each result of each thread, and the last value of %x in global memory.
  std::vector<Text> outcomes;
  bool has_findings = false;

  /// A dot stands for any digit, and the pattern may end early.
  bool has(const Text& pattern) const {
    return std::ranges::any_of(outcomes, [&](const Text& outcome) {
      return std::equal(pattern.begin(), pattern.end(), outcome.begin(),
                        [](char wanted, char got) { return wanted == '.' || wanted == got; });
    });
  }
};

Seen observe(const Litmus& test, bool weak = true, bool checks = false, std::uint64_t seeds = 300) {
  common::Journal journal;
  detectors::Checker checker(journal);
  cpu::Device device(checker.observer());
  device.set_memory_model(checker.memory_model());
  std::array<std::uint32_t, 32> words{};
  const cpu::Address memory = device.allocate(
      test.place == Place::managed ? cpu::MemoryKind::managed : cpu::MemoryKind::device, sizeof words, {});
  const auto count = static_cast<std::uint32_t>(test.threads.size());
  cpu::Launch launch{device.find_kernel(device.load({ptx::parse(litmus_ptx(test))}), "k"),
                     {spans_blocks(test.place) ? count : 1, 1, 1},
                     {spans_blocks(test.place)     ? 1
                      : test.place == Place::lanes ? count
                                                   : 32 * count,
                      1, 1}};
  if (test.place == Place::cluster) launch.cluster = launch.grid;
  launch.parameters.resize(sizeof memory);
  std::memcpy(launch.parameters.data(), &memory, sizeof memory);
  Seen seen;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    const protocol::BackendSettings settings{.seed = seed,
                                             .policy = seed % 2 == 0 ? Policy::random : Policy::priority,
                                             .checks = checks,
                                             .weak_memory = weak};
    checker.configure(settings);
    device.configure(settings);
    device.enqueue({.work = cpu::Fill{.to = memory, .width = sizeof words}});
    device.enqueue({.work = launch});
    // The host's part, for a test that waits for it, is to copy %y to %z.
    if (device.run(nullptr) == cpu::Progress::stalled) device.copy_unobserved(memory + 32, memory + 16, 4);
    REQUIRE(device.run(nullptr) == cpu::Progress::done);
    device.acknowledge(nullptr);
    device.copy_unobserved(cpu::address_of(words.data()), memory, sizeof words);
    Text& outcome = seen.outcomes.emplace_back();
    for (std::size_t id = 0; id < count; ++id)
      outcome += fmt::format("{}{} ", words.at(16 + 2 * id), words.at(17 + 2 * id));
    outcome += std::to_string(words[0]);
  }
  seen.has_findings = !protocol::read_records(journal.take()).findings.empty();
  return seen;
}

/// Also makes sure that sequential memory never gives the outcome.
bool shows(const Litmus& test, const Text& outcome) {
  CHECK_FALSE(observe(test, false, false, 20).has(outcome));
  return observe(test).has(outcome);
}

const Text relaxed = "relaxed.gpu", release = "release.gpu", acquire = "acquire.gpu", plain = "weak";

/// Whether a reader can see the flag and miss the data.
bool misses_message(Place place, const Text& signal, const Text& wait, const Text& data = plain) {
  return shows({place, {st(data, 'x') + signal, wait + ld(data, 'a', 'x')}}, "00 00");
}

bool misses_by_flags(Place place, const Text& writer, const Text& reader) {
  return misses_message(place, st(writer, 'y'), await(reader, 'y'));
}

bool misses_by_fences(Place place, const Text& writer, const Text& reader, const Text& data = plain) {
  return misses_message(place, fence(writer) + st(relaxed, 'y'), await(relaxed, 'y') + fence(reader), data);
}

bool buffers_stores(Place place, const Text& first, const Text& second) {
  return shows({place,
                {st(release, 'x') + fence(first) + ld(acquire, 'a', 'y'),
                 st(release, 'y') + fence(second) + ld(acquire, 'a', 'x')}},
               "00 00");
}

}  // namespace

TEST_CASE("message passing needs a release and an acquire") {
  for (const Place place :
       {Place::blocks, Place::cluster, Place::warps, Place::lanes, Place::shared, Place::managed}) {
    CAPTURE(static_cast<int>(place));
    CHECK(misses_by_flags(place, relaxed, relaxed));
    CHECK(misses_by_flags(place, release, relaxed));
    CHECK(misses_by_flags(place, relaxed, acquire));
    CHECK_FALSE(misses_by_flags(place, release, acquire));
    CHECK(misses_by_fences(place, "sc.gpu", ""));
    CHECK(misses_by_fences(place, "", "sc.gpu"));
    CHECK_FALSE(misses_by_fences(place, "acq_rel.gpu", "acq_rel.gpu"));
    CHECK_FALSE(misses_by_fences(place, "sc.sys", "acq_rel.gpu"));
  }
}

TEST_CASE("message passing needs both scopes to cover the other thread") {
  for (const Place place : {Place::blocks, Place::cluster, Place::warps, Place::shared}) {
    CAPTURE(static_cast<int>(place));
    CHECK(misses_by_flags(place, "release.cta", acquire) == spans_blocks(place));
    CHECK(misses_by_flags(place, release, "acquire.cta") == spans_blocks(place));
    CHECK(misses_by_fences(place, "sc.cta", "sc.gpu") == spans_blocks(place));
    CHECK(misses_by_fences(place, "sc.gpu", "sc.cta") == spans_blocks(place));
    CHECK(misses_by_flags(place, "release.cluster", "acquire.cluster") == (place == Place::blocks));
  }
}

TEST_CASE("volatile loads and atomics see what the writer has fenced, and relaxed loads need not") {
  CHECK(misses_by_fences(Place::blocks, "sc.gpu", "", relaxed));
  CHECK(misses_by_fences(Place::blocks, "", "", "volatile"));
  CHECK_FALSE(misses_by_fences(Place::blocks, "sc.gpu", "", "volatile"));
  const auto by_atomics = [](const Text& between) {
    return shows({Place::blocks,
                  {add(relaxed, 'c', 'x', 1) + between + st(relaxed, 'y'),
                   await(relaxed, 'y') + add(relaxed, 'a', 'x', 0)}},
                 "00 00");
  };
  CHECK(by_atomics(""));
  CHECK_FALSE(by_atomics(fence("acq_rel.gpu")));
}

TEST_CASE("barriers pass messages") {
  const auto by = [](Place place, const Text& arrive, const Text& wait) {
    return misses_message(place, arrive, wait);
  };
  CHECK_FALSE(by(Place::warps, "barrier.sync 0;\n", "barrier.sync 0;\n"));
  CHECK_FALSE(by(Place::shared, "barrier.arrive 1, 64;\n", "barrier.sync 1, 64;\n"));
  CHECK_FALSE(by(Place::lanes, "bar.warp.sync 3;\n", "bar.warp.sync 3;\n"));
  const Text ordered = "barrier.cluster.arrive;\nbarrier.cluster.wait;\n",
             unordered = "barrier.cluster.arrive.relaxed;\nbarrier.cluster.wait;\n";
  CHECK_FALSE(by(Place::cluster, ordered, ordered));
  CHECK(by(Place::cluster, unordered, ordered));
  CHECK_FALSE(by(Place::cluster, fence("acq_rel.cluster") + unordered, ordered));
  const Text wait = "again:\nmbarrier.try_wait.parity.shared.b64 %p, [gate], 0;\n@!%p bra again;\n";
  CHECK_FALSE(by(Place::shared, "mbarrier.arrive.shared.b64 %wide, [gate];\n", wait));
  CHECK(by(Place::shared, "mbarrier.arrive.relaxed.cta.shared.b64 %wide, [gate];\n", wait));
}

TEST_CASE("a message passes through a third thread, and along a chain of atomics") {
  const auto through = [](const Text& middle, char flag) {
    return shows({Place::blocks,
                  {st(plain, 'x') + st(release, 'y'), middle,
                   await(relaxed, 'z') + await(acquire, flag) + ld(plain, 'a', 'x')}},
                 "00 00 00");
  };
  CHECK_FALSE(through(await(acquire, 'y') + st(release, 'z'), 'z'));
  CHECK(through(await(relaxed, 'y') + st(release, 'z'), 'z'));
  CHECK_FALSE(through(await(relaxed, 'y') + add(relaxed, 'c', 'y', 1) + st(relaxed, 'z'), 'y'));
}

TEST_CASE("a message passes through the host") {
  CHECK_FALSE(misses_message(Place::managed, st("release.sys", 'y'), await("acquire.sys", 'z')));
  CHECK(misses_message(Place::managed, st("release.sys", 'y'), await("relaxed.sys", 'z')));
}

TEST_CASE("what a thread has read, those that follow it cannot miss") {
  const auto passes_on = [](const Text& how) {
    return !shows(
        {Place::blocks,
         {st(relaxed, 'x'), await(relaxed, 'x') + st(how, 'y'), await(acquire, 'y') + ld(relaxed, 'a', 'x')}},
        "00 00 00");
  };
  CHECK(passes_on(release));
  CHECK_FALSE(passes_on(relaxed));
}

TEST_CASE("store buffering needs fence.sc on both sides, in scopes that cover each other") {
  for (const Place place :
       {Place::blocks, Place::cluster, Place::warps, Place::lanes, Place::shared, Place::managed}) {
    CAPTURE(static_cast<int>(place));
    CHECK(buffers_stores(place, "", ""));
    CHECK(buffers_stores(place, "acq_rel.gpu", "acq_rel.gpu"));
    CHECK(buffers_stores(place, "sc.gpu", "acq_rel.gpu"));
    CHECK_FALSE(buffers_stores(place, "sc.gpu", "sc.sys"));
    CHECK(buffers_stores(place, "sc.cta", "sc.gpu") == spans_blocks(place));
    CHECK(buffers_stores(place, "sc.cluster", "sc.cluster") ==
          (spans_blocks(place) && place != Place::cluster));
  }
}

TEST_CASE("atomics that acquire and release do not buffer stores") {
  const auto with = [](const Text& how) {
    return shows(
        {Place::blocks,
         {add(how, 'c', 'x', 1) + add(how, 'a', 'y', 0), add(how, 'c', 'y', 1) + add(how, 'a', 'x', 0)}},
        "00 00");
  };
  CHECK(with(relaxed));
  CHECK_FALSE(with("acq_rel.gpu"));
}

TEST_CASE("independent reads agree on an order only with fence.sc") {
  const auto disagree = [](Place place, const Text& between) {
    return shows(
        {place,
         {st(release, 'x'), st(release, 'y'), await(acquire, 'x') + fence(between) + ld(acquire, 'a', 'y'),
          await(acquire, 'y') + fence(between) + ld(acquire, 'a', 'x')}},
        "00 00 00 00");
  };
  for (const Place place : {Place::blocks, Place::warps}) {
    CHECK(disagree(place, ""));
    CHECK(disagree(place, "acq_rel.gpu"));
    CHECK(disagree(place, "sc.cta") == spans_blocks(place));
    CHECK_FALSE(disagree(place, "sc.gpu"));
  }
}

TEST_CASE("each word is coherent") {
  const Text twice = ld(relaxed, 'a', 'x') + ld(relaxed, 'b', 'x');
  for (const Place place : {Place::blocks, Place::lanes, Place::shared}) {
    const Seen reads = observe({place, {st(relaxed, 'x', 1) + st(relaxed, 'x', 2), twice}});
    for (const char* allowed : {"00 00", "00 01", "00 02", "00 22"}) CHECK(reads.has(allowed));
    for (const char* forbidden : {"00 10", "00 20", "00 21"}) CHECK_FALSE(reads.has(forbidden));
  }
  const Seen writes = observe({Place::blocks, {st(relaxed, 'x', 1) + twice, st(relaxed, 'x', 2) + twice}});
  for (const char* allowed : {"11 22 1", "11 22 2", ".2 22 2", "11 .1 1"}) CHECK(writes.has(allowed));
  for (const char* forbidden : {"0", ".0", ".. 0", "21", ".. 12", "2. 1", ".2 .. 1", ".. .1 2"})
    CHECK_FALSE(writes.has(forbidden));
}

TEST_CASE("a wide word is never torn") {
  const Seen seen = observe(
      {Place::blocks,
       {"st.relaxed.gpu.u64 [%x], 0x100000001;\nst.relaxed.gpu.u64 [%x], 0x200000002;\n" + st(relaxed, 'y'),
        await(relaxed, 'y') + "ld.relaxed.gpu.u64 %wide, [%x];\nmov.b64 {%a, %b}, %wide;\n"}});
  CHECK(std::set(seen.outcomes.begin(), seen.outcomes.end()) ==
        std::set<Text>{"00 00 2", "00 11 2", "00 22 2"});
}

TEST_CASE("atomics lose an update only where a scope leaves the other thread out") {
  const auto loses = [](Place place, const Text& first, const Text& second) {
    return shows({place, {add(first, 'a', 'x', 1), add(second, 'a', 'x', 1)}}, "00 00");
  };
  for (const Place place : {Place::blocks, Place::cluster, Place::warps, Place::shared}) {
    CHECK_FALSE(loses(place, relaxed, "relaxed.sys"));
    CHECK(loses(place, "relaxed.cta", relaxed) == spans_blocks(place));
    CHECK(loses(place, "relaxed.cluster", "relaxed.cluster") == (place == Place::blocks));
  }
  CHECK_FALSE(shows({Place::blocks,
                     {add("relaxed.cta", 'a', 'x', 1) + st(release, 'y'),
                      await(acquire, 'y') + add("relaxed.cta", 'a', 'x', 1)}},
                    "00 00"));
}

TEST_CASE("a stale acquire is judged by the write that it reads") {
  // Each writer leaves its number in one mailbox, and the reader fetches that writer's word.
  const Text fetch = ld(acquire, 'b', 'z') + "setp.eq.u32 %p, %b, 1;\n@%p " + ld(plain, 'a', 'x') +
                     "setp.eq.u32 %p, %b, 2;\n@%p " + ld(plain, 'a', 'y');
  const Text later = "st.relaxed.gpu.u32 [%z+4], 1;\n",
             after = "add.u64 %z, %z, 4;\n" + await(relaxed, 'z') + "sub.u64 %z, %z, 4;\n";
  for (const Place place : {Place::blocks, Place::shared}) {
    const Text scope = spans_blocks(place) ? "gpu" : "cta";
    const Seen seen =
        observe({place,
                 {st(plain, 'x') + st("release." + scope, 'z', 1),
                  await(relaxed, 'z') + st(plain, 'y') + st("release." + scope, 'z', 2).append(later),
                  after + fetch}},
                true, true);
    CHECK(seen.has("00 00 11"));
    CHECK(seen.has("00 00 12"));
    CHECK_FALSE(seen.has("00 00 01"));
    CHECK_FALSE(seen.has_findings);
  }
}

TEST_CASE("a race that only a stale load leads to is found, and the checks do not change the run") {
  const auto entry = [](const Text& between) {
    const auto side = [&](char own, char other, unsigned mark) {
      return st(release, own) + between + ld(acquire, 'a', other) + "setp.eq.u32 %p, %a, 0;\n@%p " +
             st(plain, 'z', mark);
    };
    return Litmus{Place::blocks, {side('x', 'y', 1), side('y', 'x', 2)}};
  };
  const Seen checked = observe(entry(""), true, true);
  CHECK(checked.has_findings);
  CHECK(checked.outcomes == observe(entry("")).outcomes);
  CHECK_FALSE(observe(entry(""), false, true).has_findings);
  CHECK_FALSE(observe(entry(fence("sc.gpu")), true, true).has_findings);
}
