#include "progress_bar.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/os/terminal.hpp"

namespace heisen::runner {

using namespace std::chrono_literals;

constexpr std::size_t bar_width = 24;

ProgressBar::ProgressBar()
    : m_screen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      m_terminal(os::is_capable_terminal(m_screen.get())),
      m_next_drawing(std::chrono::steady_clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (m_drawn) os::write_all(m_screen.get(), "\r\x1b[K");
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
  const bool sized = ioctl(m_screen.get(), TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  os::write_all(m_screen.get(), "\r" + line.substr(0, sized ? window.ws_col - 1 : 79) + "\x1b[K");
}

}  // namespace heisen::runner
