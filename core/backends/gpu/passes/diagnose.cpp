#include "backends/gpu/passes/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "findings/advice/faults.hpp"
#include "findings/advice/gpu.hpp"
#include "findings/advice/races.hpp"
#include "findings/benign.hpp"
#include "findings/source_names.hpp"
#include "findings/stacks.hpp"

namespace heisen::gpu {
namespace {

using Check = Probe::Check;
using Index = std::array<std::uint32_t, 3>;

Index unflatten(std::uint32_t linear, const Index& extent) {
  return {linear % extent[0], linear / extent[0] % extent[1], linear / extent[0] / extent[1]};
}

std::vector<findings::Frame> frames_of(const Site& site) {
  std::vector<findings::Frame> frames;
  frames.reserve(site.frames.size());
  for (const SiteLine& source : site.frames) frames.push_back({source.file, source.line});
  return frames;
}

class Sighting {
 public:
  Sighting(const RewrittenKernel& kernel, const Probe& probe, const Record& record, const HostView& host)
      : m_kernel(kernel),
        m_site(kernel.sites[probe.site]),
        m_check(probe.check),
        m_record(record),
        m_host(host) {
    m_shared =
        m_site.shared || (record.where & Record::shared_bit) != 0 || m_check >= Check::operand_overwritten;
    if (!m_shared) m_buffer = host.buffer(record.where);
  }

  std::optional<Diagnosis> finding() const {
    if (m_check == Check::guard_value || m_check == Check::array_bounds) return overrun();
    if (m_check == Check::exited_block) {
      return sighted(Kind::use_after_free,
                     fmt::format("of shared memory: block {} of the cluster has exited", m_record.where),
                     FaultAdvice::cluster_barrier_before_exit);
    }
    if (is_benign()) return std::nullopt;
    return race();
  }

 private:
  std::int64_t offset() const {
    return static_cast<std::int64_t>(m_record.where - (m_buffer ? m_buffer->address : 0));
  }

  /// The kernel's writes that could be the other side of this race.
  std::vector<const Site*> rivals() const {
    if (m_check == Check::lost_update || m_check == Check::same_address) return {&m_site};
    if (m_check == Check::unfenced_store && m_record.where < m_kernel.sites.size())
      return {&m_kernel.sites[m_record.where]};
    std::vector<const Site*> found;
    for (const Site& other : m_kernel.sites) {
      const bool same_memory = m_shared ? !other.global : !other.shared;
      const bool same_array = m_site.array.empty() || other.array.empty() || other.array == m_site.array;
      // Two copies in flight are not what a held copy notices.
      const bool itself = m_check == Check::copy_overwritten && other.copies;
      if (other.writes() && same_memory && same_array && !itself) found.push_back(&other);
    }
    return found;
  }

  bool is_benign() const {
    if (m_check == Check::same_address && findings::is_compilers_scratch(m_site.array)) return true;
    const auto frames = frames_of(m_site);
    return std::ranges::any_of(rivals(), [&](const Site* other) {
      return findings::is_benign_race({m_kernel.name, frames, m_site.writes()},
                                      {m_kernel.name, frames_of(*other), true});
    });
  }

  /// Only a kernel's own lines can write its shared memory, so there the other side can often be named.
  Spot other_side() const {
    const std::vector<const Site*> candidates = rivals();
    if (m_check == Check::unfenced_store && candidates.size() == 1)
      return location_of(m_kernel, *candidates.front());
    const bool lanes = m_check == Check::lost_update || m_check == Check::same_address;
    const bool certain = (lanes || (m_shared && !m_kernel.has_other_shared_writes)) && !candidates.empty() &&
                         std::ranges::all_of(candidates, [&](const Site* other) {
                           return other->user_line() == candidates.front()->user_line();
                         });
    Spot other = certain ? location_of(m_kernel, *candidates.front()) : Spot{.act = Act::unseen_write};
    other.actor = lanes ? Actor::another_lane : m_shared ? Actor::another_thread : Actor::anything_else;
    return other;
  }

  std::string target() const {
    if (m_buffer) return m_buffer->element(offset());
    if (!m_shared) return "global memory";
    if (m_site.array.empty()) return "shared memory";
    const std::string name = findings::short_name(m_site.array);
    if (m_check == Check::copy_overwritten) return "the shared array " + name;
    return fmt::format("byte {} of the shared array {}", offset(), name);
  }

  Diagnosis sighted(Kind kind, std::string message, Advice advice) const {
    const LaunchView launch = m_host.launch(m_record.tag);
    Spot access = location_of(m_kernel, m_site);
    const ThreadPlace place{unflatten(m_record.block, launch.grid), unflatten(m_record.thread, launch.block)};
    access.place = place;
    access.actor = Actor::thread;
    access.grid = launch.grid;
    access.block = launch.block;
    Diagnosis finding{.kind = kind, .message = std::move(message), .advice = {advice}, .locations = {access}};
    if (kind == Kind::shared_race || kind == Kind::global_race) finding.locations.push_back(other_side());
    if (m_check == Check::lost_update) finding.locations.front().act = Act::update;
    if (!launch.host_line.file.empty()) finding.locations.push_back(launch.host_line);
    if (m_buffer && m_buffer->name.empty() && !m_buffer->allocation.file.empty())
      finding.locations.push_back(m_buffer->allocation);
    return finding;
  }

  std::optional<Diagnosis> overrun() const {
    if (!m_host.reports_bounds) return std::nullopt;
    const char* verb = m_site.writes() ? "write to" : "read of";
    if (m_check == Check::array_bounds) {
      const std::string size = m_site.array_bytes == 0 ? "what the launch gave it"
                                                       : fmt::format("its {} bytes", m_site.array_bytes);
      return sighted(Kind::out_of_bounds, fmt::format("in a {} {}, outside {}", verb, target(), size),
                     GpuAdvice::shared_overrun_reaches_neighbour);
    }
    const bool in_band =
        m_buffer && m_buffer->guarded && static_cast<std::uint64_t>(offset()) >= m_buffer->bytes;
    if (!in_band) return std::nullopt;
    return sighted(Kind::out_of_bounds, fmt::format("in a {} {}", verb, target()), GpuAdvice::in_guard_band);
  }

  Diagnosis race() const {
    const Kind kind = m_shared ? Kind::shared_race : Kind::global_race;
    const auto on = [&](const char* what) {
      return fmt::format("on {} ({} bytes): {}", target(), m_site.bytes, what);
    };
    switch (m_check) {
      case Check::lost_update:
        return sighted(kind, on("lanes of one warp read it and then all wrote it"),
                       GpuAdvice::one_update_survives);
      case Check::same_address: {
        Diagnosis finding =
            sighted(kind, on("lanes of one warp stored the same value"), RaceAdvice::equal_stores);
        finding.severity = Severity::warning;
        return finding;
      }
      case Check::copy_overwritten:
        return sighted(kind, on("it was written while this copy to it was in flight"),
                       RaceAdvice::wait_for_async_copy);
      case Check::operand_overwritten:
        return sighted(kind, "on an operand in shared memory: it was written while this wgmma was in flight",
                       RaceAdvice::wait_for_product);
      case Check::unfenced_store:
        return sighted(
            kind,
            "on shared memory: it is read through the async proxy, with no proxy fence since it was written",
            FaultAdvice::fence_proxy_before_copy);
      default:
        return sighted(
            kind,
            on(m_site.writes() ? "another write replaced it at once" : "it changed just after it was read"),
            m_shared ? GpuAdvice::other_thread_unordered : GpuAdvice::other_write_unordered);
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
  return fmt::format("the {}-byte allocation{}", bytes,
                     allocation.file.empty() ? "" : " at " + findings::name_origin(allocation));
}

Spot location_of(const RewrittenKernel& kernel, const Site& site) {
  const SiteLine source = site.user_line();
  Spot location{
      .file = source.file, .line = source.line, .act = site.act, .kernel = findings::short_name(kernel.name)};
  bool is_caller = false;
  for (const SiteLine& frame : site.frames) {
    if (!findings::is_library_file(frame.file) && std::exchange(is_caller, true))
      location.stack.push_back({frame.file, frame.line});
  }
  return location;
}

std::vector<Diagnosis> diagnose(const RewrittenKernel& kernel, std::span<const Record> records,
                                const HostView& host) {
  // Lanes that stored to one address stored equal values only if none of them saw another's.
  std::set<std::size_t> harmful;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Probe& probe = kernel.probes[i];
    if (records[i].tag != 0 && (probe.check == Check::value_changed || probe.check == Check::lost_update))
      harmful.insert(probe.site);
  }
  std::vector<Diagnosis> found;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Probe& probe = kernel.probes[i];
    if (records[i].tag == 0 || (probe.check == Check::same_address && harmful.contains(probe.site))) continue;
    if (auto finding = Sighting(kernel, probe, records[i], host).finding())
      found.push_back(std::move(*finding));
  }
  return found;
}

}  // namespace heisen::gpu
