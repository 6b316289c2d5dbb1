#include <doctest/doctest.h>

#include <bit>
#include <random>

#include "ptx/inlined_functions.hpp"
#include "ptx/module.hpp"
#include "ptx/sample.hpp"
#include "ptx/source_map.hpp"

namespace heisen::ptx {
namespace {

using Form = Operand::Form;
const std::string header = ".version 8.0\n.target sm_90\n.address_size 64\n";

Operand last_operand(const std::string& text) {
  return std::get<Instruction>(parse_statements("mov.b32 a, " + text + ";").at(0)).operands.at(1);
}

std::vector<Position> frames_of(const Module& module, const Function& function, std::string_view opcode) {
  for (std::size_t i = 0; i < function.body.size(); ++i)
    if (const auto* found = std::get_if<Instruction>(&function.body[i]); found && found->opcode == opcode)
      return SourceMap(module, function).frames(i);
  return {};
}

Operand random_operand(std::mt19937_64& random, int depth) {
  const auto bits = static_cast<std::int64_t>(random()) >> (random() % 64);
  const std::string name = "%r" + std::to_string(random() % 9);
  switch (random() % (depth < 3 ? 8 : 5)) {
    case 0: return {.name = name, .value = bits};
    case 1: return {.negated = true, .name = name};
    case 2: return {.form = Form::integer, .value = bits};
    case 3: return {.form = Form::float32, .value = bits & 0xffffffff};
    case 4: return {.form = Form::float64, .value = bits};
    case 5: return {.form = Form::address, .name = random() % 2 != 0 ? name : "", .value = bits};
    case 6: return {.form = Form::pair, .elements = {{.name = name}, {.name = "_"}}};
    default: return {.form = Form::vector, .elements = {random_operand(random, depth + 1), {.name = name}}};
  }
}

TEST_CASE("constants are folded") {
  CHECK(last_operand("(1 << 4) - 0x1U").value == 15);
  CHECK(last_operand("2 + 3 * 4").value == 14);
  CHECK(last_operand("010").value == 8);
  CHECK(last_operand("0x1e+1").value == 31);
  CHECK(last_operand("[a+-4*2]").value == -8);
  CHECK(last_operand("18446744073709551615").value == -1);
  CHECK(last_operand("-0f3F800000").value == 0xBF800000);
  CHECK(std::bit_cast<double>(last_operand("-1.5e-3").value) == -1.5e-3);
}

TEST_CASE("declarations give their sizes and values") {
  const Module module = parse(sample_ptx);
  CHECK(module.architecture() == 90);
  CHECK(module.files.at(1) == "/home/café \"x\"/a.cu");
  CHECK(std::get<Variable>(module.items[1]).bytes() == 0);
  const auto& grid = std::get<Variable>(module.items[4]);
  CHECK(grid.bytes() == 24);
  CHECK(grid.initializer.at(3).value == -2);
  CHECK(std::get<Variable>(module.items[5]).bytes() == 3);
}

TEST_CASE("frames follow inlined_at") {
  const Module module = parse(sample_ptx);
  const std::vector<Position> expected{{2, 30, 7}, {2, 20, 5}, {1, 10, 3}};
  CHECK(frames_of(module, std::get<Function>(module.items[7]), "mov") == expected);
}

TEST_CASE("inlined functions are named from the string section, however it is addressed") {
  const Module module = parse(header + R"(.entry k() {
    .loc 1 9 0
    .loc 1 5 0, function_name second+1, inlined_at 1 9 0
    .loc 1 3 0, function_name missing, inlined_at 1 5 0
    .loc 1 2 0, function_name .debug_str, inlined_at 1 3 0
    ret; }
    .section .debug_str { first: .b8 97 .b8 98,0 second: .b8 99,100,0 })");
  CHECK(inlined_functions(module, std::get<Function>(module.items[0]), 4) ==
        std::vector<std::string>{"ab", "", "d"});
}

TEST_CASE("frames follow the DWARF tree of a debug build") {
  const Module module = parse(header + R"(.entry k() {
    a: .loc 1 4 0
    b: .loc 2 2 0
    membar.gl; c: .loc 1 5 0
    bar.sync 0; d: .loc 1 10 0
    ret; }
    .section .debug_abbrev { .b8 1,17,1,3,8,0,0, 2,29,1,17,1,18,1,88,11,89,5,0,0, 0 }
    .section .debug_info { .b32 0 .b8 2,0 .b32 .debug_abbrev .b8 8,1,107,0
      .b8 2 .b64 a .b64 d .b8 1,9,1   .b8 2 .b64 b .b64 c .b8 1,4,0   .b8 0,0,0 })");
  const auto& kernel = std::get<Function>(module.items[0]);
  CHECK(frames_of(module, kernel, "membar") == std::vector<Position>{{2, 2, 0}, {1, 4, 0}, {1, 265, 0}});
  CHECK(frames_of(module, kernel, "bar") == std::vector<Position>{{1, 5, 0}, {1, 265, 0}});
  CHECK(frames_of(module, kernel, "ret") == std::vector<Position>{{1, 10, 0}});
}

TEST_CASE("a printed module parses to the same module") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    Module module = parse(sample_ptx);
    for (int i = 0; i < 10; ++i) {
      Instruction instruction{
          .guard = i % 2 != 0 ? "%p1" : "", .opcode = "any", .modifiers = {"L2::64B", "u32"}};
      while (random() % 4 != 0) instruction.operands.push_back(random_operand(random, 0));
      std::get<Function>(module.items[7]).body.emplace_back(instruction);
    }
    REQUIRE(parse(print(module)) == module);
  }
}

TEST_CASE("damaged text is refused with its line, or still survives printing") {
  const auto check = [](const std::string& text) {
    Module module;
    try {
      module = parse(text);
    } catch (const FormatError& error) {
      REQUIRE(std::string_view(error.what()).starts_with("PTX line "));
      return;
    }
    INFO(text);
    REQUIRE(parse(print(module)) == module);
  };
  for (std::size_t size = 0; size < sample_ptx.size(); ++size) check(std::string(sample_ptx.substr(0, size)));
  std::mt19937_64 random(2);
  for (int round = 0; round < 4000; ++round) {
    std::string text(sample_ptx);
    const std::size_t at = random() % text.size();
    if (round % 3 == 0) text[at] = static_cast<char>(random());
    if (round % 3 == 1) text.erase(at, random() % 20);
    if (round % 3 == 2) text.insert(at, text.substr(random() % text.size(), random() % 20));
    check(text);
  }
}

TEST_CASE("absurd sizes and nesting are refused") {
  const auto refused = [](const std::string& text, const char* why) {
    CHECK_THROWS_WITH_AS(parse(header + text), doctest::Contains(why), FormatError);
  };
  refused(".global .b8 a[99999999999999999999999];", "64 bits");
  refused(".global .b8 a[4294967296][4294967296];", "too large");
  refused(".global .b8 a[2][1000000000] = {{1}};", "too large");
  refused(".global .b8 a[1] = {1, 2};", "too many values");
  refused(".global .align 3 .b8 a;", "power of two");
  refused(".entry k() { .reg .b32 r<4000000000>; }", "too many registers");
  refused(".entry k() { mov.b32 a, 1/0; }", "divided by zero");
  refused(".entry k() " + std::string(1000000, '{'), "nested too deeply");
  for (const char opener : {'(', '{', '~', '-'})
    refused(".entry k() { mov.b32 a, " + std::string(1000000, opener), "nested too deeply");
}

}  // namespace
}  // namespace heisen::ptx
