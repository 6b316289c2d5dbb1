#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstring>

#include "backends/cpu/detectors/checker.hpp"
#include "backends/cpu/device/device.hpp"
#include "backends/cpu/device/random.hpp"

namespace {

using namespace heisen;

constexpr std::uint32_t blocks = 128, threads = 64, words = blocks * threads + 64;

/// `%in`, `%out` and `%own` point at the thread's word of two buffers and of a shared array. `%value` is its
/// rank.
std::string kernel_of(const std::string& body) {
  return fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 in, .param .u64 out) {{
.reg .pred %last, %p;
.reg .b32 %thread, %rank, %value, %other, %own, %tile;
.reg .b64 %in, %out;
.shared .align 16 .b8 tile[{}];
ld.param.u64 %in, [in];
ld.param.u64 %out, [out];
mov.u32 %thread, %tid.x;
mov.u32 %rank, %ctaid.x;
mad.lo.u32 %rank, %rank, {}, %thread;
mov.u32 %value, %rank;
setp.eq.u32 %last, %rank, {};
mad.wide.u32 %in, %rank, 4, %in;
mad.wide.u32 %out, %rank, 4, %out;
mov.u32 %tile, tile;
mad.lo.u32 %own, %thread, 4, %tile;
.loc 1 1 0
{}
ret;
}}
.file 1 "pass.cu"
)",
                     4 * threads, threads, blocks * threads - 1, body);
}

struct Run {
  bool took_pass = false;
  std::vector<std::uint32_t> out = std::vector<std::uint32_t>(words);
  std::string records{};
  std::uint64_t steps = 0;

  bool operator==(const Run&) const = default;
  bool is_clean() const { return protocol::read_records(records).findings.empty(); }
};

/// With no cores there is no pass. `in` holds its indices, and `out` starts unwritten unless it is `filled`.
Run run(const std::string& body, unsigned cores, bool checks = true, bool will_acknowledge = true,
        bool filled = false) {
  Run result;
  common::Journal journal;
  detectors::Checker checker(journal);
  cpu::Device device(checker.observer());
  const protocol::BackendSettings settings{.checks = checks, .cores = cores};
  checker.configure(settings);
  device.configure(settings);
  if (cores != 0) {
    device.set_shortcut([&, pass = checker.parallel_pass()](const cpu::LoneLaunch& launch) {
      const std::optional<std::uint64_t> steps = pass(launch);
      result.took_pass = steps.has_value();
      return steps;
    });
  }
  std::vector<std::uint32_t> indices(words);
  for (std::uint32_t index = 0; index < words; ++index) indices[index] = index;
  const std::size_t bytes = sizeof(std::uint32_t) * words;
  const std::array buffers{device.allocate(cpu::MemoryKind::device, bytes, {}),
                           device.allocate(cpu::MemoryKind::device, bytes, {})};
  device.enqueue({.work = cpu::Copy{buffers[0], cpu::address_of(indices.data()), bytes}});
  if (filled) device.enqueue({.work = cpu::Fill{.to = buffers[1], .width = bytes, .value = 7}});
  cpu::Launch launch{
      device.find_kernel(device.load({ptx::parse(kernel_of(body))}), "k"), {blocks, 1, 1}, {threads, 1, 1}};
  launch.parameters.resize(sizeof buffers);
  std::memcpy(launch.parameters.data(), buffers.data(), sizeof buffers);
  device.enqueue({.work = launch});
  // The checks see this copy, and so whether the kernel's stores count as defined.
  device.enqueue({.work = cpu::Copy{cpu::address_of(result.out.data()), buffers[1],
                                    sizeof(std::uint32_t) * blocks * threads}});
  device.run(nullptr, 0, will_acknowledge);
  result.records = journal.take();
  result.steps = device.steps();
  return result;
}

const std::string store = "st.global.u32 [%out], %value;\n";
const std::string exchange_by = R"(st.shared.u32 [%own], %value;
  {}
  xor.b32 %own, %own, 132;
  ld.shared.u32 %value, [%own];
)" + store;

std::string exchange(const char* barrier) { return fmt::format(fmt::runtime(exchange_by), barrier); }

/// Any of these may be part of a race, or of none.
std::string random_body(cpu::Random& random) {
  std::string body = store + "st.shared.u32 [%own], %value;\nbar.sync 0;\n";
  for (unsigned count = 1 + random.below(4); count != 0; --count) {
    const char* guard = random.one_in(2) ? "@%last" : "";
    const char* buffer = random.one_in(2) ? "%in" : "%out";
    const unsigned bits = 8U << random.below(3), offset = random.one_in(6) ? 4 + random.below(2) * 128 : 0;
    const std::array choices{
        fmt::format("{} ld.global.u{} %other, [{}+{}];\n{} add.u32 %value, %value, %other;\n", guard, bits,
                    buffer, offset, guard),
        fmt::format("{} st.global.u{} [{}+{}], %value;\n", guard, bits, buffer, offset),
        fmt::format("{} st.shared.u32 [%own], %value;\n", guard),
        fmt::format("ld.shared.u32 %other, [%tile+{}];\nadd.u32 %value, %value, %other;\n", offset),
        std::string("bar.sync 0;\n")};
    body += choices[random.below(choices.size())];
  }
  return body + store;
}

}  // namespace

TEST_CASE("a correct launch takes the pass, and gives the ordinary result on any number of cores") {
  for (const std::string& body :
       {"ld.global.u32 %value, [%in+4];\n" + store,
        "ld.global.u32 %value, [%in];\nadd.u32 %value, %value, 7;\nst.global.u32 [%in], %value;\n" + store,
        fmt::format("{0}st.global.u8 [%out+1], %thread;\nld.global.u32 %value, [%out];\n{0}", store),
        "@%last st.global.u32 [%in+8], 1;\nld.global.u32 %value, [%in];\n" + store,
        "cp.async.ca.shared.global [%own], [%in], 4;\ncp.async.wait_all;\nld.shared.u32 %value, [%own];\n" +
            store,
        exchange("bar.sync 0;")}) {
    INFO(body);
    const Run one = run(body, 1);
    CHECK(one.took_pass);
    CHECK(one.is_clean());
    CHECK(one.out == run(body, 0).out);
    CHECK(one == run(body, 5));
  }
}

TEST_CASE("a launch with any bug is put back and runs just as it would have") {
  for (const std::string& body :
       {exchange(""), store + "@%last st.global.u32 [%out+-4000], 1;\n",
        "ld.global.u32 %value, [%in+4];\nst.global.u32 [%in], %value;\n" + store,
        "ld.global.nc.u32 %value, [%in];\nst.global.u32 [%in], 1;\n" + store,
        "@%last ld.global.u32 %value, [%out];\nadd.u32 %value, %value, 1;\n" + store,
        "@%last ld.shared.u32 %value, [%own];\nadd.u32 %value, %value, 1;\n" + store,
        "cp.async.ca.shared.global [%own], [%in], 4;\nst.global.u32 [%in], 1;\ncp.async.wait_all;\n" + store,
        "@%last ld.global.u32 %value, [%in+260];\n" + store,
        "@%last ld.shared.u32 %other, [%own+4];\n" + store, store + "@%last trap;\n"}) {
    INFO(body);
    const Run ordinary = run(body, 0);
    CHECK_FALSE(ordinary.is_clean());
    CHECK(ordinary == run(body, 1));
    CHECK(ordinary == run(body, 5));
  }
}

TEST_CASE("memory that was filled with one byte is put back too") {
  const std::string body = "ld.global.u32 %value, [%out];\nadd.u32 %value, %value, 1;\n" + store +
                           "@%last ld.global.u32 %value, [%in+260];\n";
  const Run parallel = run(body, 3, true, true, true);
  CHECK_FALSE(parallel.took_pass);
  CHECK(parallel.out.front() == 0x07070708);
  CHECK(parallel == run(body, 0, true, true, true));
}

TEST_CASE("with the checks off, a seed still gives one run on any number of cores") {
  for (const std::string& body : {exchange(""), "ld.shared.u32 %value, [%own];\n" + store,
                                  "@%last mov.u32 %other, 1;\nmov.u32 %value, %other;\n" + store,
                                  store + "st.global.u32 [%out+256], %thread;\n"}) {
    INFO(body);
    CHECK(run(body, 1, false) == run(body, 5, false));
  }
}

TEST_CASE("a launch that later work may race with keeps its records") {
  CHECK_FALSE(run(store, 2, true, false).took_pass);
}

TEST_CASE("the pass vouches for no random kernel in which the checks find anything") {
  cpu::Random random(1);
  unsigned passes = 0;
  constexpr unsigned kernels = 60;
  for (unsigned count = 0; count < kernels; ++count) {
    const std::string body = random_body(random);
    INFO(body);
    const Run ordinary = run(body, 0), parallel = run(body, 3);
    CHECK(ordinary.records == parallel.records);
    CHECK(ordinary.out == parallel.out);
    passes += parallel.took_pass;
  }
  CHECK(passes > kernels / 4);
  CHECK(passes < kernels);
}
