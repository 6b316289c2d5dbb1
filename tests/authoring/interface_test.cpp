// What the installed headers and the library promise, today and since version 0.1.
#include "harness/shell.hpp"
#include "heisen/invocation.hpp"
#include "protocol/plan.hpp"
#include "support/os/text.hpp"

namespace heisen::test {

TEST_CASE("the library exports the functions that its headers declare, and no others") {
  const Shell shell;
  shell.must(R"(nm --dynamic --defined-only --demangle "$BUILD/core/libheisen.so" | cut -c 20- >symbols)");
  CHECK(std::stoi(shell.must("wc -l <symbols")) <= 60);
  // A constructor has several symbols, all with one signature.
  const std::string exported = shell.must(R"sh(
      grep -v 'typeinfo.* for heisen::UsageError$' symbols | sort -u | sed -E 's/[[(].*//; s/^heisen::(\w+::)?//' | sort)sh");
  const std::string declared = shell.must(R"sh(
      grep -hE '^ *[a-zA-Z~][^={]*\(.*\)( const)?;$' "$SOURCE"/core/include/heisen/*.hpp | sed -E 's/\(.*//; s/.* //' | sort)sh");
  CHECK(declared == Holding{"check_program\n"});
  CHECK(exported == declared);
}

TEST_CASE("all installed headers go into one file, and SourceLine is that of the first to define it") {
  const Shell shell;
  const auto compiles = [&](const std::string& first, const std::string& order, const std::string& use) {
    shell.must("{ echo '#include <heisen/" + first + ">'; ls " + order +
               " \"$SOURCE/core/include/heisen\" | sed 's|.*|#include <heisen/&>|'; echo '" + use +
               "'; } >all.cu");
    shell.must(R"("$CUDACXX" -std=c++20 -I "$SOURCE/core/include" --Werror=all-warnings -c all.cu)");
  };
  compiles("result.hpp", "",
           "void quote(heisen::SourceFile& file) { file.lines.push_back(heisen::SourceLine{3, {}}); }");
  compiles("setup.cuh", "--reverse",
           "heisen::VariantName name(heisen::SourceLine at = {}) { return {at.file, at}; }");
}

TEST_CASE("a client written for version 0.1 builds and works") {
  CHECK(Shell().must(R"("$BUILD"/tests/authoring/frozen-client "$BUILD"/tests/authoring/frozen.so \
      "$BUILD"/tests/engine/programs/tally "$SOURCE"/tests/authoring/frozen/rules.txt)") ==
        "scale 1\n4 buggy reproduced plain 5 1 1\nrefused\nglobal-race error 8 4 1\n111111\nclean 1\n");
}

TEST_CASE("the plans of version 0.1 mean what they did") {
  const std::string plans = Shell().must(R"(cat "$SOURCE"/tests/authoring/frozen/plans.txt)");
  for (const std::string_view plan : os::lines_of(plans)) CHECK(protocol::Plan::parse(plan).text() == plan);
  CHECK(protocol::Plan::parse(os::lines_of(plans).at(3)) ==
        protocol::Plan{.features = {protocol::Feature::delays, protocol::Feature::watch},
                       .unit = protocol::Unit::lane,
                       .delay_ns = 8000,
                       .points = {0x1f00ba42, 7}});
}

TEST_CASE("an invocation takes the runner's flags, on top of its options") {
  CheckOptions options;
  options.backend = Backend::cpu;
  options.command = {"sh", "-c", "exit 77"};
  options.seed = 5;
  Invocation invocation(options);
  CHECK(invocation.set("--runs", "2").perform().runs.at(1).seed == 6);
  CHECK(invocation.exit_status() == 1);
  invocation.set("--test-wrapper").perform();
  CHECK(invocation.exit_status() == 77);

  CHECK_THROWS_WITH_AS(invocation.set("--leak"), "check has no flag --leak; did you mean '--leaks'?",
                       UsageError);
  CHECK_THROWS_WITH_AS(invocation.set("--leaks", "no"), "--leaks takes no value", UsageError);
  CHECK_THROWS_AS(invocation.set("--runs"), UsageError);
  CHECK_THROWS_AS(invocation.set("--trials", "3"), UsageError);
  CHECK_THROWS_AS(Invocation(RunOptions()).set("--leaks"), UsageError);
}

}  // namespace heisen::test
