// Names and source text stay text. formats_test.py and browser_test.py put the same to real parsers.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <ostream>
#include <random>

#include "engine/shards/record.hpp"
#include "heisen/report.hpp"
#include "report/html/chart.hpp"
#include "report/markup.hpp"
#include "support/os/text.hpp"

namespace heisen {
namespace {

Result result_made_of(const std::string& text) {
  const Location location{text, 3, text, text, text, text, ThreadPlace{}};
  const Evidence evidence{{{Kind::shared_race, Severity::error, text, text, {location, location}, 2, text}},
                          0,
                          {text},
                          {text},
                          {text}};
  VariantResult variant{evidence, text, Role::buggy, Kind::shared_race, text, Outcome::cannot_show};
  Result result{evidence, "cpu", text};
  result.scenarios = {{text, text, text, {text}, {{text, 1}}, {variant}},
                      {text, text, text, {}, {{text, 2}}, {variant}}};
  result.sources = {{text, text, {{3, text}}}};
  return result;
}

std::string output_of(const std::string& command) {
  std::string output;
  FILE* shell = popen(command.c_str(), "r");
  for (int c = 0; (c = std::fgetc(shell)) != EOF;) output += static_cast<char>(c);
  pclose(shell);
  return output;
}

}  // namespace

TEST_CASE("an overview has a line for each scenario, and details only for one that misbehaves") {
  const Evidence race{{{.kind = Kind::shared_race, .message = "on tile[3]"}}};
  const VariantResult bug{race, "racy", Role::buggy, Kind::shared_race, "", Outcome::reproduced};
  const VariantResult fix{{}, "mended", Role::fixed, {}, "", Outcome::held};
  Result result{{}, "cpu", "", 1, Verdict::clean};
  result.scenarios = {{"tiles", "A missing barrier", "", {}, {}, {bug, bug, fix}},
                      {"rows", "Another", "", {}, {}, {bug, fix}}};
  CHECK(terminal_overview(result, false) == R"(scenario  bugs shown  fixes held  what goes wrong
tiles     2 of 2      1 of 1      A missing barrier
rows      1 of 1      1 of 1      Another

heisenlab: 3 of 3 bugs showed, and 2 of 2 fixes held (cpu back end, seed 1). Name a scenario for its details.
)");
  result.verdict = Verdict::findings;
  result.scenarios[1].variants[1] = {race, "mended", Role::fixed, {}, "", Outcome::failed};
  const std::string text = terminal_overview(result, false);
  CHECK(text.find("--- rows, mended") != std::string::npos);
  CHECK(text.find("--- tiles") == std::string::npos);
  CHECK(text.find("heisenlab: findings") != std::string::npos);
}

TEST_CASE("the terminal says once what holds for many variants in a row") {
  const Evidence stopped{.gaps = {"it was stopped"}};
  Result result;
  result.scenarios = {{"first", "", "", {}, {}, {{stopped, "a"}, {stopped, "b"}}},
                      {"second", "", "", {}, {}, {{stopped, "c"}, {Evidence{.gaps = {"it ran late"}}, "d"}}}};
  CHECK(terminal_report(result, false)
            .starts_with("--- first, a, and 2 more variants\nnot checked: it was stopped\n\n"
                         "--- second, d\nnot checked: it ran late\n\n"));
}

TEST_CASE("markup escapes what is put into it, once") {
  const report::Markup inner("<b>{}</b>", "<i a=\"1\" b='2'>&{}\x1b\xff\xef\xbf\xbf\né");
  CHECK(report::Markup("<p>{}{}</p>", inner, 5).text() ==
        "<p><b>&lt;i a=&quot;1&quot; b=&#39;2&#39;&gt;&amp;{}\\x1b\\xff\\xef\\xbf\\xbf\né</b>5</p>");
}

TEST_CASE("no control character, reordering mark or stray byte reaches any report for people") {
  const Result result =
      result_made_of("a\x1b[2J\a\r\x7f\xc2\x9b\xe2\x80\xae\xff<x>" + std::string(1, '\0') + "z");
  for (const std::string& text :
       {terminal_report(result, false), junit_report(result), sarif_report(result), html_report(result)}) {
    for (const std::string_view line : os::lines_of(text)) CHECK(os::printable(line) == line);
    CHECK(text.find("x1b[2J") != std::string::npos);
  }
  const std::string json = json_report(result);
  CHECK(html_report(result).find("<x>") == std::string::npos);
  CHECK(junit_report(result).find("<x>") == std::string::npos);
  CHECK(std::ranges::all_of(json, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  CHECK(read_json_report(json).device.starts_with("a\x1b[2J"));
}

TEST_CASE("a line break in a name cannot forge a line of the terminal report") {
  Result result;
  result.findings = result_made_of("a\nheisenlab: clean").findings;
  CHECK(terminal_report(result, false).find("\nheisenlab: clean") == std::string::npos);
}

TEST_CASE("a shell turns a repeat command back into the same words") {
  const std::string_view letters = "a '\"\\$;|&*?~#!%{}()<>`=\n\t\x1b\xff\xc3\xa9-0";
  std::mt19937 random(1);
  std::vector<std::string> words{"printf", "[%s]", ""};
  std::string expected = "[]";
  for (int i = 0; i < 300; ++i) {
    std::string word(1 + random() % 6, ' ');
    for (char& c : word) c = letters[random() % letters.size()];
    words.push_back(word);
    expected += '[' + word + ']';
  }
  const std::string command = os::shell_command(words);
  CHECK(os::printable(command) == command);
  CHECK(output_of(os::shell_command(std::vector<std::string>{"bash", "-c", command})) == expected);
}

TEST_CASE("the axis is logarithmic only when a rate would be lost near zero") {
  const report::RateScale linear({{32, 0}, {32, 16}, {0, 0}});
  CHECK(linear.place(0.5) == 0.5);
  const report::RateScale logarithmic({{100'000, 0}, {1000, 990}});
  CHECK(logarithmic.place(1) == 1);
  CHECK(logarithmic.place(0) == 0);
  CHECK(logarithmic.place(failure_bound({100'000, 0})) > 0.05);
  CHECK(logarithmic.ticks().back() == 1);
}

TEST_CASE("shards cover every trial once, and differ by one at most") {
  for (const std::uint64_t total : {0ULL, 1ULL, 7ULL, 32ULL, 1ULL << 53}) {
    for (const std::uint32_t count : {1, 2, 5, 40}) {
      std::uint64_t next = 0;
      for (std::uint32_t index = 0; index < count; ++index) {
        const shards::Share share = shards::share_of(total, {index, count});
        CHECK(share.first == next);
        CHECK(share.size - total / count <= 1);
        next += share.size;
      }
      CHECK(next == total);
    }
  }
}

}  // namespace heisen
