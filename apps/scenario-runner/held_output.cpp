#include "held_output.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "support/os/text.hpp"

namespace heisen::runner {

HeldOutput::HeldOutput()
    : m_real(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)),
      m_held(m_real ? memfd_create("heisenlab-output", MFD_CLOEXEC) : -1) {
  if (!m_held) return;
  fcntl(m_held.get(), F_SETFL, O_APPEND);  // Several workers write at once.
  dup2(m_held.get(), STDERR_FILENO);
}

HeldOutput::~HeldOutput() {
  if (!m_held) return;
  dup2(m_real.get(), STDERR_FILENO);
  std::string text(std::max<off_t>(lseek(m_held.get(), 0, SEEK_END), 0), '\0');
  text.resize(std::max<ssize_t>(pread(m_held.get(), text.data(), text.size(), 0), 0));
  std::string kept;
  for (const std::string_view line : os::lines_of(text)) {
    const bool is_assertion = line.find("], thread: [") != line.npos && line.ends_with("` failed.");
    if (!is_assertion) kept.append(line) += '\n';
  }
  os::write_all(STDERR_FILENO, kept);
}

}  // namespace heisen::runner
