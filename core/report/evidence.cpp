#include "report/evidence.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <system_error>

#include "findings/finding_log.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace heisen::report {
namespace {

constexpr std::uintmax_t largest_source = 32 << 20;
constexpr std::size_t longest_text = 200;

void add_new(std::vector<std::string>& total, const std::vector<std::string>& more) {
  for (const std::string& text : more) {
    if (std::find(total.begin(), total.end(), text) == total.end()) total.push_back(text);
  }
}

/// Empty for what is missing or is no source file: line information can name anything, a pipe too.
std::string read_source(const std::string& path) {
  std::error_code error;
  if (std::filesystem::file_size(path, error) > largest_source || error) return "";
  try {
    return os::read_file(path);
  } catch (const std::system_error&) {
    return "";
  }
}

std::string source_line(std::string_view source, std::uint32_t number) {
  const auto lines = os::lines_of(source);
  if (number == 0 || number > lines.size()) return "";
  std::string text(os::trim(lines[number - 1]));
  std::replace(text.begin(), text.end(), '\t', ' ');
  if (text.size() <= longest_text) return text;
  std::size_t cut = longest_text;
  while (cut > 0 && (text[cut] & 0xc0) == 0x80) --cut;  // Not inside a character.
  return text.substr(0, cut) + "...";
}

}  // namespace

Evidence evidence_of(control::BackendReport report) {
  return {.findings = std::move(report.findings),
          .gaps = std::move(report.gaps),
          .errors = std::move(report.errors),
          .notes = std::move(report.notes)};
}

void merge(Evidence& total, const Evidence& more) {
  if (!more.findings.empty()) {
    findings::FindingLog log;
    for (Finding& finding : total.findings) log.add(std::move(finding));
    for (const Finding& finding : more.findings) log.add(finding);
    total.findings = log.all();
  }
  total.suppressed += more.suppressed;
  add_new(total.gaps, more.gaps);
  add_new(total.errors, more.errors);
  add_new(total.notes, more.notes);
}

void find_sources(Evidence& evidence, const std::string& binary) {
  namespace fs = std::filesystem;
  for (Finding& finding : evidence.findings) {
    for (Location& location : finding.locations) {
      // Without the detour through the build folder.
      if (location.file.starts_with('/') && location.file.find("/../") != std::string::npos) {
        std::error_code missing;
        if (const fs::path found = fs::canonical(location.file, missing); !missing) location.file = found;
      }
      for (fs::path folder = fs::absolute(binary);
           !location.file.empty() && !location.file.starts_with('/') && folder.has_relative_path();) {
        folder = folder.parent_path();
        std::error_code missing;
        if (const fs::path found = fs::canonical(folder / location.file, missing); !missing)
          location.file = found;
      }
    }
  }
}

void polish(Evidence& evidence, const findings::Suppressions& suppressions, bool strict) {
  evidence.suppressed +=
      std::erase_if(evidence.findings, [&](const Finding& finding) { return suppressions.hides(finding); });
  std::map<std::string, std::string> sources;
  for (Finding& finding : evidence.findings) {
    if (strict) finding.severity = Severity::error;
    for (Location& location : finding.locations) {
      if (location.file.empty()) {
        add_new(
            evidence.notes,
            {"some places have no source line: compile with -lineinfo for kernels, and -g for host code"});
      } else if (location.text.empty()) {
        const auto [source, is_new] = sources.try_emplace(location.file);
        if (is_new) source->second = read_source(location.file);
        location.text = source_line(source->second, location.line);
      }
    }
  }
}

bool has_error_finding(const Evidence& evidence) {
  return std::any_of(evidence.findings.begin(), evidence.findings.end(),
                     [](const Finding& finding) { return finding.severity == Severity::error; });
}

bool has_error_finding(const Evidence& evidence, Kind kind) {
  return std::any_of(evidence.findings.begin(), evidence.findings.end(), [&](const Finding& finding) {
    return finding.severity == Severity::error && finding.kind == kind;
  });
}

}  // namespace heisen::report
