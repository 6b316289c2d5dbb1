// Runs the programs in programs/ on the CPU back end, as `check` does.
#pragma once

#include <doctest/doctest.h>
#include <fcntl.h>

#include <algorithm>

#include "engine/launch/backend.hpp"
#include "heisen/report.hpp"
#include "protocol/check_link.hpp"
#include "support/os/process.hpp"
#include "support/os/text.hpp"

namespace heisen::running {

using Words = std::vector<std::string>;

struct Report : Evidence, protocol::Totals {};

inline std::string text_of(const Report& report) {
  Result result;
  static_cast<Evidence&>(result) = report;
  return json_report(result);
}

struct Ending {
  os::ExitStatus status;
  std::string output, error_output;
  Report report;
};

inline Ending run(const Words& words, const protocol::BackendSettings& settings = {},
                  os::Environment environment = {}) {
  const protocol::CheckFolder folder(settings);
  launch::preload(environment, BACK_END, folder.path());
  environment.set(protocol::CheckFolder::variable, folder.path());
  environment.set("ASAN_OPTIONS", "verify_asan_link_order=0");
  const std::string output_path = folder.path() + "/stdout", error_path = folder.path() + "/stderr";
  const os::Descriptor output(creat(output_path.c_str(), 0600)),
      error_output(creat(error_path.c_str(), 0600));
  os::Process process(
      {PROGRAM_FOLDER + words[0], words, environment, {0, output.get(), error_output.get(), -1}});
  std::optional<os::ExitStatus> status;
  for (const auto deadline = os::deadline_after(60); !status && os::Clock::now() < deadline;) {
    status = process.wait_briefly();
  }
  REQUIRE_MESSAGE(status.has_value(), "the program did not end");
  const auto reports = folder.reports();
  REQUIRE(reports.size() == 1);
  return {*status,
          os::read_file(output_path),
          os::read_file(error_path),
          {protocol::evidence_of(reports[0]), reports[0]}};
}

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

inline bool any_contains(const Words& texts, const std::string& part) {
  return contains(os::join(texts, "\n"), part);
}

inline void expect_clean(const Ending& ending, const std::string& output = "ok\n") {
  INFO(text_of(ending.report), ending.error_output);
  CHECK(ending.status.describe() == os::ExitStatus{}.describe());
  CHECK(ending.output == output);
  CHECK(ending.report.findings.empty());
  CHECK(ending.report.gaps.empty());
  CHECK(ending.report.errors.empty());
  CHECK(ending.report.launches > 0);
  CHECK_FALSE(ending.report.work_pending);
}

/// A program whose cases each have a bug, at the line of `source` whose comment names the case.
struct Hazards {
  std::string program, source;

  std::uint32_t marked_line(const std::string& name) const {
    const std::string text = os::read_file(SOURCE_FOLDER "programs/" + source);
    const std::size_t mark = text.find("// " + name + "\n");
    REQUIRE(mark != std::string::npos);
    return 1 + std::count(text.begin(), text.begin() + mark, '\n');
  }

  /// Returns the finding's message.
  std::string expect(const std::string& name, Kind kind, Severity severity = Severity::error,
                     const protocol::BackendSettings& settings = {}) const {
    return expect_at(name, name, kind, severity, settings);
  }

  /// For cases that share a line, whose comment is `mark`.
  std::string expect_at(const std::string& mark, const std::string& name, Kind kind,
                        Severity severity = Severity::error,
                        const protocol::BackendSettings& settings = {}) const {
    INFO(program, " ", name);
    expect_clean(run({program, name, "fixed"}, settings));
    const Report report = run({program, name}, settings).report;
    INFO(text_of(report));
    CHECK(report.findings.size() == 1);
    if (report.findings.empty()) return {};
    const Finding& finding = report.findings[0];
    CHECK(to_string(finding.kind) == to_string(kind));
    CHECK(finding.severity == severity);
    CHECK(std::ranges::any_of(finding.locations, [&](const Location& location) {
      return location.file.ends_with(source) && location.line == marked_line(mark);
    }));
    return finding.message;
  }
};

}  // namespace heisen::running
