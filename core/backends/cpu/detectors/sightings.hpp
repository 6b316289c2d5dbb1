#pragma once

#include <functional>
#include <unordered_map>

#include "backends/common/journal.hpp"
#include "backends/cpu/device/code/site.hpp"

namespace heisen::cpu {
struct Region;
struct Task;
}  // namespace heisen::cpu

namespace heisen::detectors {

/// The work on the two sides of a race. The host itself has no task.
struct Contenders {
  const cpu::Task *one = nullptr, *other = nullptr;
  const cpu::Region* region = nullptr;
};

/// The detectors' way into the journal. A bug can show millions of times, so it is described only at its
/// first sighting, and after that only counted.
class Sightings {
 public:
  /// Tells sightings apart. Host code has no site, and stands as a hash of its stack.
  struct Key {
    Kind kind = Kind::crash;
    Severity severity = Severity::error;
    cpu::Site first{}, second{};
    std::uint64_t detail = 0;
    /// How far apart a race's threads are. The widest is shown, as its mend serves for the others too.
    unsigned reach = 0;

    bool operator==(const Key&) const = default;
  };

  /// Hears of each first sighting, and may add to the finding. It must not throw.
  using Listener = std::function<void(const Key&, const Contenders&, Diagnosis&)>;

  explicit Sightings(common::Journal& journal) : m_journal(journal) {}

  void listen(Listener listener) { m_listeners.push_back(std::move(listener)); }
  /// From now on nothing is described or kept, and `any` tells only whether there was something.
  void only_notice() { m_only_notices = true; }
  bool any() const { return m_any; }

  /// `describe` fills in the rest of the finding, or returns false if it is not to be reported.
  template <class Describe>
  void sight(const Key& key, Describe describe, const Contenders& contenders = {}) {
    const auto [entry, is_new] = m_index.try_emplace(key, ignored);
    if (!is_new) {
      if (entry->second != ignored) m_journal.repeat(entry->second);
      return;
    }
    if (!notice()) return;
    Diagnosis finding{.kind = key.kind, .severity = key.severity};
    if (describe(finding)) entry->second = add(key, std::move(finding), contenders);
  }
  /// For one that other detectors have sighted and described.
  common::Journal::Number add(const Key& key, Diagnosis finding, const Contenders& contenders = {}) {
    for (const Listener& listener : m_listeners) listener(key, contenders, finding);
    return m_journal.add(std::move(finding), key.reach);
  }
  void revise(Diagnosis finding) { m_journal.revise(std::move(finding)); }

  bool has(const Key& key) const { return m_index.contains(key); }
  void add(Diagnosis finding) {
    if (notice()) m_journal.add(std::move(finding));
  }
  void add(Gap gap) {
    if (notice()) m_journal.add(std::move(gap));
  }
  bool knows(const Diagnosis& finding) const { return m_journal.knows(finding); }
  void mislead_host() { m_journal.mislead_host(); }
  void count_launch() { ++m_journal.totals.launches; }
  bool is_host_misled() const { return m_journal.times_host_was_misled() != 0; }
  /// The program's status and output say nothing any more.
  void excuse_program() {
    m_journal.totals.ended_program = true;
    m_journal.flush();
  }
  /// For when the journal starts anew.
  void clear() { m_index.clear(); }

 private:
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return (cpu::SiteHash()(key.first) * 131 + cpu::SiteHash()(key.second)) * 131 + key.detail;
    }
  };
  static constexpr auto ignored = ~common::Journal::Number{0};

  /// Returns whether it is to be kept.
  bool notice() {
    m_any = true;
    return !m_only_notices;
  }

  common::Journal& m_journal;
  std::vector<Listener> m_listeners;
  bool m_only_notices = false, m_any = false;
  std::unordered_map<Key, common::Journal::Number, KeyHash> m_index;
};

/// A finding with the instructions behind it.
struct Sighting {
  Sightings::Key key;
  Diagnosis finding;
};

}  // namespace heisen::detectors
