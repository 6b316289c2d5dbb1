#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "support/os/files.hpp"

namespace heisen::runner {

using namespace std::chrono_literals;

constexpr std::size_t bar_width = 24;

bool is_capable_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

ProgressBar::ProgressBar()
    : m_terminal(is_capable_terminal(STDERR_FILENO)),
      m_next_drawing(std::chrono::steady_clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (m_drawn) os::write_all(STDERR_FILENO, "\r\x1b[K");
}

void ProgressBar::update(const Progress& progress) {
  const auto now = std::chrono::steady_clock::now();
  if (!m_terminal || now < m_next_drawing) return;
  m_next_drawing = now + 100ms;
  m_drawn = true;

  const double done = std::min(1.0, static_cast<double>(progress.trials_done) / progress.trials_planned);
  const std::string line = fmt::format("[{:<{}}] {:3.0f}% {}, {}", std::string(done * bar_width, '#'),
                                       bar_width, 100 * done, progress.scenario, progress.variant);
  winsize window{};
  const bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  os::write_all(STDERR_FILENO, "\r" + line.substr(0, sized ? window.ws_col - 1 : 79) + "\x1b[K");
}

}  // namespace heisen::runner
