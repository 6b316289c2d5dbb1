#include "engine/programs/commentary.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "findings/finding_log.hpp"
#include "report/terminal_text.hpp"
#include "support/os/terminal.hpp"
#include "support/os/text.hpp"

namespace heisen::programs {
namespace {

/// A shorter run has its report soon enough. A log gains only if the run may be killed.
constexpr double quiet_seconds_on_terminal = 2, quiet_seconds_in_log = 10;

os::Clock::time_point first_look(flags::When when, bool on_terminal) {
  if (when == flags::When::never) return os::Clock::time_point::max();
  if (when == flags::When::always) return os::Clock::now();
  return os::deadline_after(on_terminal ? quiet_seconds_on_terminal : quiet_seconds_in_log);
}

}  // namespace

std::string terminal_for_progress(const flags::Choices& choices) {
  const char* name = os::is_capable_terminal(STDERR_FILENO) ? ttyname(STDERR_FILENO) : nullptr;
  return name == nullptr || choices.progress == flags::When::never ? "" : name;
}

std::string explain_stop(const protocol::LaunchProgress& latest, const protocol::BackendSettings& settings) {
  constexpr std::uint64_t many_launches = 4;
  if (latest.number == 0) return "";
  std::string help;
  if (latest.number >= many_launches && settings.filter.sample == 0 && settings.checks) {
    help = ". --sample 1 checks only the first launch of each kernel and shape";
  } else if (!latest.is_over && latest.blocks_ended == 0) {
    help = ". If it never ends, --step-budget N stops it sooner";
  } else if (settings.checks) {
    help = fmt::format(". Give it more time, or only run it, with {}",
                       os::shell_command(std::vector<std::string>{"--exclude-kernel", latest.kernel}));
  }
  return fmt::format("; the device was {}in {}{}", latest.is_over ? "last seen " : "", word(latest), help);
}

Commentary::Commentary(const flags::Choices& choices, findings::Criteria criteria,
                       std::function<void(Result&)> prepare)
    : m_criteria(std::move(criteria)),
      m_prepare(std::move(prepare)),
      m_on_terminal(!terminal_for_progress(choices).empty()),
      m_next_look(first_look(choices.progress, m_on_terminal)) {}

void Commentary::follow(const protocol::CheckFolder& folder) {
  using namespace std::chrono_literals;
  const os::Clock::time_point start = os::Clock::now();
  if (start < m_next_look) return;
  Result news;
  for (const protocol::BackendReport& process : folder.reports())
    findings::merge(news, {.findings = protocol::evidence_of(process).findings});
  std::erase_if(news.findings, [&](const Finding& finding) {
    return finding.follows || !m_printed.insert(findings::identity_of(finding)).second;
  });
  if (!news.findings.empty()) m_prepare(news);
  findings::sift(news, m_criteria);
  report::TerminalText out(false, news.sources);
  for (Finding& finding : news.findings) {
    if (finding.follows) continue;
    finding.count = 1;
    out.line({{"heisenlab: still running, and has found:"}});
    out.finding(finding);
    out.line();
  }
  if (!out.text().empty()) os::write_all(STDERR_FILENO, (m_on_terminal ? "\x1b[K" : "") + out.text());
  // It reads all records again, which must not become much of the work.
  m_next_look = os::Clock::now() + std::max<os::Clock::duration>(250ms, 50 * (os::Clock::now() - start));
}

}  // namespace heisen::programs
