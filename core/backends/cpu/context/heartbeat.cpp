#include "backends/cpu/context/heartbeat.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <utility>

#include "backends/cpu/device/code/users_lines.hpp"
#include "backends/cpu/device/device.hpp"
#include "findings/source_names.hpp"

namespace heisen::context {
namespace {

using namespace std::chrono_literals;

constexpr auto beat_period = 200ms, quiet_spell = 1000ms;
/// So many counts of launches are written at once, and later ones with the beats' period.
constexpr std::uint64_t prompt_counts = 256;

}  // namespace

void Heartbeat::beat(const cpu::Activity& activity) {
  const Clock::time_point now = Clock::now();
  if (m_first_beat == Clock::time_point()) m_next_beat = (m_first_beat = now) + beat_period / 4;
  if (now < m_next_beat) return;
  m_next_beat = now + beat_period;
  m_journal.totals.latest = {
      activity.number, findings::short_name(cpu::Device::describe(*activity.launch->kernel).name),
      cpu::name_users_line(activity.site), activity.blocks_ended, activity.block_count};
  m_journal.flush();
  if (m_settings.terminal.empty() || now - m_first_beat < quiet_spell) return;
  // Drawn from where the cursor is, with no wrapping, and the cursor put back.
  show(fmt::format("\0337\033[?7l[heisenlab: {}]\033[K\033[?7h\0338", word(m_journal.totals.latest)));
  m_is_shown = true;
}

void Heartbeat::rest() {
  if (std::exchange(m_is_shown, false)) show("\033[K");
  protocol::Totals& totals = m_journal.totals;
  const bool was_running = totals.latest.number != 0 && !std::exchange(totals.latest.is_over, true);
  const std::uint64_t launches = totals.launches + totals.filtered_out;
  if (!was_running &&
      (launches == m_launches_told || (m_counts_told >= prompt_counts && Clock::now() < m_next_count)))
    return;
  m_launches_told = launches;
  ++m_counts_told;
  m_next_count = Clock::now() + beat_period;
  m_journal.flush();
}

void Heartbeat::show(std::string_view text) const {
  const os::Descriptor terminal(open(m_settings.terminal.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  if (terminal) os::write_all(terminal.get(), text);
}

}  // namespace heisen::context
