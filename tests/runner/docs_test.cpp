// The manual against the product.
#include "harness/shell.hpp"

namespace heisen::test {

TEST_CASE("the command-line page has every flag of --help, and no other") {
  const Shell shell;
  const std::string in_help = shell.must(R"(
      for command in run $(scenario-runner --help | sed -n 's/^  scenario-runner \([a-z][a-z]*\) .*/\1/p'); do
        scenario-runner "$command" --help
      done | sed -n 's/^ *\(-h, *\)\?\(--[a-z][a-z-]*\).*/\2/p' | sort -u)");
  CHECK(in_help == Holding{"--trials\n"});
  CHECK(in_help ==
        shell.must(R"(sed -n 's/^| `\(--[a-z-]*\).*/\1/p' "$SOURCE/docs/command-line.md" | sort -u)"));
}

TEST_CASE("a code block marked as coming from a file is in that file") {
  const std::string mark = "<!-- from ";
  for (const char* name :
       {"/docs/writing-a-scenario.md", "/docs/using-the-library.md", "/docs/test-suites.md"}) {
    const std::string page = os::read_file(SOURCE_FOLDER + std::string(name));
    CHECK(page == Holding{mark});
    for (std::size_t at = 0; (at = page.find(mark, at)) != std::string::npos;) {
      at += mark.size();
      const std::string file = page.substr(at, page.find(' ', at) - at);
      const std::size_t start = page.find('\n', page.find("```", at)) + 1;
      CHECK(os::read_file(SOURCE_FOLDER "/" + file) ==
            Holding{page.substr(start, page.find("```", start) - start)});
    }
  }
}

TEST_CASE("the README's finding is what its command prints, and it links every page") {
  const Shell shell;
  const std::string readme = os::read_file(SOURCE_FOLDER "/README.md");
  const Transcript run = shell.run(R"(cp "$SOURCE/examples/reverse.cu" .; scenario-runner check reverse.cu)");
  CHECK(run.status == 1);
  const std::size_t start = readme.find("reverse.cu:");
  CHECK(run.err == Holding{readme.substr(start, readme.find("  again:", start) - start)});
  CHECK(shell.must(
            R"(cd "$SOURCE"; for page in docs/*.md; do grep -qF "($page" README.md || echo "$page"; done)") ==
        "");
}

TEST_CASE("every link between pages leads somewhere") {
  CHECK(Shell().must(R"sh(cd "$SOURCE"
      for page in *.md docs/*.md docs/*/*.md; do
        for link in $(grep -oP '\]\(\K[^):# ]+(?=[)#])' "$page" || true); do
          test -e "$(dirname "$page")/$link" || echo "$page: $link"
        done
      done)sh") == "");
}

}  // namespace heisen::test

TEST_CASE("show explains each kind of finding by its page") {
  heisen::test::Shell().must(R"sh(for page in "$SOURCE"/docs/kinds/[a-z]*.md; do
      scenario-runner show "$(basename "$page" .md)" | tail -n "$(wc -l < "$page")" | cmp - "$page"
    done)sh");
}
