// What reports read from source text, and how they link findings.
#include <doctest/doctest.h>

#include "findings/culprit.hpp"
#include "findings/evidence.hpp"
#include "findings/source_names.hpp"
#include "findings/template_arguments.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

/// Whether a finding at the line that holds HERE is headed by its caller.
bool is_helper(std::string_view text, const std::string& file = "a.cu") {
  SourceFile source{file};
  Location access{.file = file, .stack = {{"caller.cu", 9}}};
  for (const std::string_view line : os::lines_of(text)) {
    source.lines.push_back({static_cast<std::uint32_t>(source.lines.size() + 1), std::string(line)});
    if (line.find("HERE") != line.npos) access.line = source.lines.size();
  }
  return culprit_of({.locations = {access}}, {&source, 1}).file == "caller.cu";
}

Finding race_at(std::uint32_t line, std::optional<Remedy> remedy = {}) {
  return {.kind = Kind::shared_race, .locations = {{"a.cu", line}}, .remedy = std::move(remedy)};
}

Remedy barrier_at(std::uint32_t line, bool verified = true) {
  return {{{"insert-barrier", "a.cu", line}}, verified};
}

/// For each finding, the one that it follows or "-".
std::string links_of(const Evidence& evidence) {
  std::string links;
  for (const Finding& finding : evidence.findings)
    links += finding.follows ? std::to_string(*finding.follows) : "-";
  return links;
}

TEST_CASE("a finding is headed by the caller of a helper, and of nothing else") {
  CHECK(is_helper("void put(int* to, int v) { *to = v; }  // HERE {"));
  CHECK(is_helper("template <class T>\nvoid put(T* to,\n         T v) {\n  to[0] = T{v};  // HERE\n}\n"));
  CHECK(is_helper("int get(int* p)\n{\n  int v;\n  asm(\"ld; {\" : \"=r\"(v));  // HERE\n  return v;\n}"));
  CHECK(is_helper("int operator[](int i) const { return HERE[i]; }"));
  CHECK(is_helper("def put(to, v):\n    tl.store(HERE, v)\n\n\ndef other():", "a.py"));
  CHECK_FALSE(is_helper("def put(to, v):\n    tl.store(HERE, v)\n    v += 1", "a.py"));
  CHECK_FALSE(is_helper("void f(int* a, int i) {\n  const int j = i + 1;\n  a[j] = HERE;\n}"));
  CHECK_FALSE(is_helper("  x = 1;\n  if (i < n) {\n    a[i] = HERE;\n  }"));
  CHECK_FALSE(is_helper("  for (int i = 0; i < n; ++i) {\n    a[i] = HERE;\n  }"));
  CHECK_FALSE(is_helper("  apply(n, [=] __device__(int i) { out[i + 1] = HERE; });"));
  CHECK_FALSE(is_helper("void step() {\n  clear(HERE);\n  multiply();\n}"));
  CHECK_FALSE(is_helper("void put() { a = 1; }\nHERE;"));
}

TEST_CASE("a finding with a remedy is headed by its first edit") {
  CHECK(culprit_of(race_at(3, barrier_at(7)), {}).line == 7);
}

TEST_CASE("template arguments read as in the source, where that is certain") {
  const std::vector<std::string> sources{R"(
    enum class Wait : unsigned char;
    enum class Wait : unsigned char { none, /* old, */ event = 0x4u, stream };
    enum Plain { minus = -1, zero, odd = zero | 1, after };
    namespace a { enum class Twice { x }; } namespace b { enum class Twice { y }; })"};
  CHECK(spell_arguments("f<(Wait)0, (ns::Wait)5>", sources) == "f<Wait::none, ns::Wait::stream>");
  CHECK(spell_arguments("f<(Plain)-1, g<(Plain)0> >", sources) == "f<minus, g<zero> >");
  CHECK(spell_arguments("f<(Plain)1, (Plain)2, (Wait)9>", sources) == "f<Plain(1), Plain(2), Wait(9)>");
  CHECK(spell_arguments("f<(a::Twice)0>", sources) == "f<a::Twice(0)>");
  CHECK(spell_arguments("f<32u, -3l, (char)120, (unsigned char)7, bool>", {}) == "f<32, -3, 'x', 7, bool>");
  for (const char* same : {"`(int)3 < 4u, 5u > 1`", "f<", "f<...>", "f<>"})
    CHECK(spell_arguments(same, sources) == same);
  for (const std::string glob : {"copy<(Wait)0>", "copy<Wait(0)>", "copy"})
    CHECK(is_selected_kernel({&glob, 1}, "_Z4copyIL4Wait0EEvv"));
}

TEST_CASE("findings that one verified remedy ends have one cause") {
  Evidence evidence{{race_at(1, barrier_at(9)), race_at(2, barrier_at(8)), race_at(3, barrier_at(9)),
                     race_at(4, barrier_at(9, false)), race_at(5), race_at(6)}};
  sift(evidence, {});
  CHECK(links_of(evidence) == "--0---");

  evidence = {{race_at(1, barrier_at(9)), race_at(2, barrier_at(9))}};
  evidence.findings[0].severity = Severity::warning;
  sift(evidence, {});
  CHECK(links_of(evidence) == "--");
}

TEST_CASE("merging keeps a verified remedy, and a link that every sighting had") {
  Evidence linked{{race_at(1), race_at(2)}}, total{{race_at(7)}};
  linked.findings[1].follows = 0;
  merge(total, linked);
  CHECK(links_of(total) == "--1");
  merge(total, {{race_at(1, barrier_at(9))}});
  merge(total, linked);
  CHECK(links_of(total) == "--1");
  CHECK(total.findings[1].remedy == barrier_at(9));
  CHECK(total.findings[1].count == 3);
  merge(total, {{race_at(2)}});
  CHECK(links_of(total) == "---");
}

}  // namespace
}  // namespace heisen::findings
