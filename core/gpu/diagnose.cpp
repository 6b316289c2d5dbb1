#include "gpu/diagnose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "findings/source_names.hpp"

namespace heisen::gpu {
namespace {

using Check = Probe::Check;
using Index = std::array<std::uint32_t, 3>;

Index unflatten(std::uint32_t linear, const Index& extent) {
  return {linear % extent[0], linear / extent[0] % extent[1], linear / extent[0] / extent[1]};
}

std::string index_text(const Index& index, const Index& extent) {
  if (extent[2] > 1) return fmt::format("({},{},{})", index[0], index[1], index[2]);
  return extent[1] > 1 ? fmt::format("({},{})", index[0], index[1]) : std::to_string(index[0]);
}

class Sighting {
 public:
  Sighting(const RewrittenKernel& kernel, const Probe& probe, const Record& record, const HostView& host)
      : m_kernel(kernel),
        m_site(kernel.sites[probe.site]),
        m_check(probe.check),
        m_record(record),
        m_host(host) {
    m_shared = m_site.shared || (record.where & Record::shared_bit) != 0;
    if (!m_shared) m_buffer = host.buffer(record.where);
  }

  std::optional<Finding> finding() const {
    if (m_check == Check::guard_value || m_check == Check::array_bounds) return overrun();
    return race();
  }

 private:
  std::int64_t offset() const {
    return static_cast<std::int64_t>(m_record.where - (m_buffer ? m_buffer->address : 0));
  }

  std::string target() const {
    if (m_buffer) return m_buffer->element(offset());
    if (!m_shared) return "global memory";
    if (m_site.array.empty()) return "shared memory";
    const std::string name = findings::short_name(m_site.array);
    if (m_check == Check::copy_overwritten) return "the shared array " + name;
    return fmt::format("byte {} of the shared array {}", offset(), name);
  }

  Finding sighted(Kind kind, std::string message, const char* advice, const char* other_actor) const {
    const LaunchView launch = m_host.launch(m_record.tag);
    Location access = location_of(m_kernel, m_site);
    const ThreadPlace place{unflatten(m_record.block, launch.grid), unflatten(m_record.thread, launch.block)};
    access.place = place;
    access.actor = fmt::format("block {}, thread {}", index_text(place.block, launch.grid),
                               index_text(place.thread, launch.block));
    Finding finding{.kind = kind, .message = std::move(message), .advice = advice, .locations = {access}};
    if (other_actor != nullptr) {
      access.actor = other_actor;
      access.place.reset();
      finding.locations.push_back(access);
    }
    if (m_check == Check::lost_update) finding.locations.front().role = "update";
    if (!launch.host_line.file.empty()) finding.locations.push_back(launch.host_line);
    if (m_buffer && m_buffer->name.empty() && !m_buffer->allocation.file.empty())
      finding.locations.push_back(m_buffer->allocation);
    return finding;
  }

  std::optional<Finding> overrun() const {
    if (!m_host.reports_bounds) return std::nullopt;
    const char* verb = m_site.writes ? "write to" : "read of";
    if (m_check == Check::array_bounds) {
      const std::string size = m_site.array_bytes == 0 ? "what the launch gave it"
                                                       : fmt::format("its {} bytes", m_site.array_bytes);
      return sighted(
          Kind::out_of_bounds, fmt::format("in a {} {}, outside {}", verb, target(), size),
          "The hardware lets it reach a neighbouring array. Bound the index, or enlarge the array.", nullptr);
    }
    const bool in_band =
        m_buffer && m_buffer->guarded && static_cast<std::uint64_t>(offset()) >= m_buffer->bytes;
    if (!in_band) return std::nullopt;
    return sighted(Kind::out_of_bounds, fmt::format("in a {} {}", verb, target()),
                   "It lies in the guard band beside the buffer. Bound the index, or enlarge the buffer.",
                   nullptr);
  }

  Finding race() const {
    const Kind kind = m_shared ? Kind::shared_race : Kind::global_race;
    const auto on = [&](const char* what) {
      return fmt::format("on {} ({} bytes): {}", target(), m_site.bytes, what);
    };
    switch (m_check) {
      case Check::lost_update:
        return sighted(kind, on("lanes of one warp read it and then all wrote it"),
                       "Only one of the updates survives. Use an atomic.", "another lane");
      case Check::same_address: {
        Finding finding =
            sighted(kind, on("lanes of one warp stored the same value"),
                    "It is harmless only while the values agree. Let one thread store.", "another lane");
        finding.severity = Severity::warning;
        return finding;
      }
      case Check::copy_overwritten:
        return sighted(
            kind, on("it was written while this copy to it was in flight"),
            "A barrier does not wait for cp.async. Wait for the copy before the memory is used again.",
            nullptr);
      default:
        return sighted(
            kind,
            on(m_site.writes ? "another write replaced it at once" : "it changed just after it was read"),
            m_shared
                ? "Nothing orders the other thread's write. Put a barrier between them, or use an atomic."
                : "Nothing orders the other write, which may be another stream's. Use an atomic or a "
                  "separate output, or order the work.",
            nullptr);
    }
  }

  const RewrittenKernel& m_kernel;
  const Site& m_site;
  Check m_check;
  Record m_record;
  const HostView& m_host;
  bool m_shared = false;
  std::optional<BufferView> m_buffer;
};

}  // namespace

std::string BufferView::element(std::int64_t offset) const {
  const auto size = static_cast<std::int64_t>(std::max<std::uint64_t>(element_bytes, 1));
  if (!name.empty()) return fmt::format("{}[{}]", name, (offset < 0 ? offset - size + 1 : offset) / size);
  return fmt::format("byte {} of {}", offset, title());
}

std::string BufferView::title() const {
  const std::string file = allocation.file.substr(allocation.file.rfind('/') + 1);
  return fmt::format("the {}-byte allocation{}", bytes,
                     file.empty() ? "" : fmt::format(" at {}:{}", file, allocation.line));
}

Location location_of(const RewrittenKernel& kernel, const Site& site) {
  SourceLine source = site.user_line();
  return {.file = std::move(source.file),
          .line = source.line,
          .role = site.writes ? "write" : "read",
          .kernel = findings::short_name(kernel.name)};
}

std::vector<Finding> diagnose(const RewrittenKernel& kernel, std::span<const Record> records,
                              const HostView& host) {
  // Lanes that stored to one address stored equal values only if none of them saw another's.
  std::set<std::size_t> harmful;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Probe& probe = kernel.probes[i];
    if (records[i].tag != 0 && (probe.check == Check::value_changed || probe.check == Check::lost_update))
      harmful.insert(probe.site);
  }
  std::vector<Finding> found;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Probe& probe = kernel.probes[i];
    if (records[i].tag == 0 || (probe.check == Check::same_address && harmful.contains(probe.site))) continue;
    if (auto finding = Sighting(kernel, probe, records[i], host).finding())
      found.push_back(std::move(*finding));
  }
  return found;
}

}  // namespace heisen::gpu
