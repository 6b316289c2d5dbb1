// The short cuts for runs of words in shared and global memory, against the same accesses made one by one.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstring>
#include <numeric>

#include "backends/cpu/device/device.hpp"
#include "backends/cpu/device/observer.hpp"

namespace {

using namespace heisen;

constexpr int array_words = 128;

struct FaultCounter final : cpu::Observer {
  void fault(const cpu::Fault& /*fault*/) override { ++faults; }
  unsigned faults = 0;
};

/// A kernel for one warp, and what it must give. Each lane's word is `(lane / divisor % period) * stride`.
class RandomAccesses {
 public:
  RandomAccesses(std::uint64_t seed, bool is_shared)
      : m_random(seed), m_space(is_shared ? "shared" : "global") {
    std::iota(m_array.begin(), m_array.end(), 0);
    point();
    for (unsigned count = 0; count < 24; ++count) {
      if (m_random.one_in(8)) point();
      if (m_random.one_in(8)) move();
      access();
    }
  }

  std::string ptx() const {
    const bool is_shared = m_space == "shared";
    return fmt::format(R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry k(.param .u64 array, .param .u64 sums) {{
.reg .pred %odd;
.reg .b32 %lane, %word, %value, %sum;
.reg .b64 %out;
.reg .{0} %base, %at, %wide;
.shared .align 16 .b8 tile[{1}];
mov.u32 %lane, %tid.x;
and.b32 %word, %lane, 1;
setp.ne.u32 %odd, %word, 0;
{2};
mov.u32 %word, %lane;
fill:
cvt.{0}.u32 %wide, %word;
mad.lo.{0} %at, %wide, 4, %base;
st.{3}.u32 [%at], %word;
add.u32 %word, %word, 32;
{{ .reg .pred %more; setp.lt.u32 %more, %word, {4}; @%more bra fill; }}
mov.u32 %sum, 0;
{5}
ld.param.u64 %out, [sums];
mad.wide.u32 %out, %lane, 4, %out;
st.global.u32 [%out], %sum;
ret;
}}
)",
                       is_shared ? "u32" : "u64", 4 * array_words,
                       is_shared ? "mov.u32 %base, tile" : "ld.param.u64 %base, [array]", m_space,
                       array_words, m_body);
  }

  cpu::PerLane<std::uint32_t> sums{};
  unsigned faults = 0;

 private:
  const char* type() const { return m_space == "shared" ? "u32" : "u64"; }

  void point() {
    const int divisor = std::array{1, 1, 2, 8, 16}.at(m_random.below(5)), period = 8 << m_random.below(3),
              stride = std::array{1, 1, 1, 3}.at(m_random.below(4));
    m_body += fmt::format(
        "div.u32 %word, %lane, {1};\nrem.u32 %word, %word, {2};\ncvt.{0}.u32 %wide, %word;\nmad.lo.{0} %at, "
        "%wide, {3}, %base;\n",
        type(), divisor, period, 4 * stride);
    for (int lane = 0; lane < 32; ++lane) m_words.at(lane) = lane / divisor % period * stride;
  }

  void move() {
    const auto words = static_cast<int>(m_random.below(6));
    m_body += fmt::format("add.{} %at, %at, {};\n", type(), 4 * words);
    for (int& word : m_words) word += words;
  }

  void access() {
    const int offset = static_cast<int>(m_random.below(m_random.one_in(6) ? array_words : 32)) -
                       (m_random.one_in(12) ? 16 : 0);
    const bool stores = m_random.one_in(5), only_odd = m_random.one_in(6);
    const char* guard = only_odd ? "@%odd" : "";
    m_body +=
        stores
            ? fmt::format("{} st.{}.u32 [%at+{}], %sum;\n", guard, m_space, 4 * offset)
            : fmt::format(
                  "mov.u32 %value, 7;\n{} ld.{}.u32 %value, [%at+{}];\nmad.lo.u32 %sum, %sum, 31, %value;\n",
                  guard, m_space, 4 * offset);
    for (unsigned lane = 0; lane < 32; ++lane) {
      const int word = m_words.at(lane) + offset;
      const bool takes_part = !only_odd || lane % 2 == 1,
                 lands = takes_part && word >= 0 && word < array_words;
      faults += takes_part && !lands ? 1 : 0;
      if (stores && lands) m_array.at(word) = sums.at(lane);
      if (!stores) sums.at(lane) = sums.at(lane) * 31 + (lands ? m_array.at(word) : 7);
    }
  }

  cpu::Random m_random;
  std::string m_space, m_body;
  cpu::PerLane<int> m_words{};
  std::array<std::uint32_t, array_words> m_array{};
};

}  // namespace

TEST_CASE("a run of accesses moves the right words, and each lane that is out of bounds is reported") {
  unsigned faultless = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const RandomAccesses kernel(seed / 2, seed % 2 == 0);
    INFO(kernel.ptx());
    FaultCounter observer;
    cpu::Device device(observer);
    device.configure({.policy = Policy::in_order});
    cpu::PerLane<std::uint32_t> sums{};
    const std::array buffers{
        device.allocate(cpu::MemoryKind::device, sizeof(std::uint32_t) * array_words, {}),
        device.allocate(cpu::MemoryKind::device, sizeof sums, {})};
    cpu::Launch launch{
        device.find_kernel(device.load({ptx::parse(kernel.ptx())}), "k"), {1, 1, 1}, {32, 1, 1}};
    launch.parameters.resize(sizeof buffers);
    std::memcpy(launch.parameters.data(), buffers.data(), sizeof buffers);
    device.enqueue({.work = launch});
    REQUIRE(device.run(nullptr) == cpu::Progress::done);
    device.copy_unobserved(cpu::address_of(sums.data()), buffers[1], sizeof sums);
    CHECK(sums == kernel.sums);
    CHECK(observer.faults == kernel.faults);
    faultless += kernel.faults == 0 ? 1 : 0;
  }
  CHECK(faultless > 10);
  CHECK(faultless < 290);
}
