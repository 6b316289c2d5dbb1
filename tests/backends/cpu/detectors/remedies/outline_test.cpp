#include "backends/cpu/detectors/remedies/outline.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "backends/cpu/device/random.hpp"
#include "support/os/text.hpp"

namespace heisen::detectors {
namespace {

/// The statements around the line, as "FIRST-LAST", with "<" and ">" where a line may go before and after.
std::string seams_at(const Outline& outline, std::uint32_t line) {
  std::string text;
  for (const Statement* one : outline.around(line)) {
    const bool can_follow = one->can_follow && !one->jumps;
    if (one->can_precede || can_follow)
      text += fmt::format("{}{}-{}{} ", one->can_precede ? "<" : "", one->first_line, one->last_line,
                          can_follow ? ">" : "");
  }
  return text;
}

constexpr std::string_view cpp = R"source(namespace n { struct alignas(8) S { void one_line() { x = 1; } };
#define OPEN \
  {
template <class T> __global__ void kernel(T* p) {
#pragma unroll
  for (int i = 0; i < 1'000; ++i)  // }
    p[i] = '}';
  if (p[0]) {
    puts(R"(}")"); p[1] =
      2;
  } else if (p[1]) return;
  auto f = [&](int i) {
    p[i] = {1, 2};
  };
  EACH(i, n) {
    if (i) break;
  }
  switch (p[2]) {
    case A::b: p[3] = 1;
      p[4] = 1;
  }
}
})source";

}  // namespace

TEST_CASE("a line of C++ goes only between the statements of a block, however the file was saved") {
  std::string from_windows(cpp);
  os::replace_all(from_windows, "\n", "\r\n");
  for (const std::string& text : {std::string(cpp), "\xEF\xBB\xBF" + from_windows}) {
    Outline outline;
    add_cpp_statements(outline, text);
    CHECK(seams_at(outline, 1) == "");
    CHECK(seams_at(outline, 4) == "");
    CHECK(seams_at(outline, 7) == "<5-7> ");
    CHECK(seams_at(outline, 9) == "<8-11 <9-9 9-10> ");
    CHECK(seams_at(outline, 13) == "<13-13> ");
    CHECK(seams_at(outline, 16) == "<15-17> <16-16 ");
    CHECK(seams_at(outline, 19) == "<18-21> 19-19> ");
  }
}

TEST_CASE("no line goes where it would not be compiled, or not for the device alone") {
  Outline outline;
  add_cpp_statements(outline, R"(__host__ __device__ void both(int* p) {
  p[0] = 1;
}
__device__ void hinted(int* p) {
#ifdef UNROLL
#pragma unroll
#endif
  for (;;) p[0] = 1;
})");
  CHECK(seams_at(outline, 2) == "");
  CHECK(seams_at(outline, 8) == "<8-8> ");
}

TEST_CASE("Python has statements by indentation, and C++ in its long strings") {
  Outline outline;
  add_python_statements(outline, R"(@cuda.jit
def kernel(a):
    if a[0]:  # (
        a[1] = (2 +
  3)
    else:
        return

    a[2] = 1
source = r"""
__global__ void raw(int* p) {
  p[0] = 1;
}"""
)");
  CHECK(seams_at(outline, 5) == "<3-7 <4-5> ");
  CHECK(seams_at(outline, 9) == "<9-9> ");
  CHECK(outline.around(9).front()->is_python);
  CHECK(seams_at(outline, 12) == "<12-12> ");
  CHECK_FALSE(outline.around(12).front()->is_python);
}

TEST_CASE("any text has an outline, whose statements lie within their parents") {
  constexpr auto pieces = std::to_array(
      {"if", "else", "do", "while", "case", ":",  ";", "\n", "(",   ")",      "{",  "}",  "[",     "]",
       "x",  "M",    "\"", "'",     "R\"",  "/*", "#", "\\", "def", "\"\"\"", "{}", "()", "return"});
  cpu::Random random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (std::uint64_t left = random.next() % 16; left != 0; --left)
      text.append(pieces.at(random.next() % pieces.size())).append(random.next() % 2, ' ');
    Outline outline;
    round % 2 == 0 ? add_cpp_statements(outline, text) : add_python_statements(outline, text);
    for (const Statement& one : outline.statements) {
      if (one.parent >= 0) REQUIRE_MESSAGE(outline.statements.at(one.parent).holds(one.last_line), text);
    }
  }
}

}  // namespace heisen::detectors
