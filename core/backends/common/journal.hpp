#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "protocol/check_link.hpp"
#include "protocol/records.hpp"

namespace heisen::common {

/// Writes a back end's records, each thing once. Under `check` they go to the process's file. Otherwise they
/// are kept until they are taken. One thread at a time may use it.
class Journal {
 public:
  using Number = std::uint32_t;
  enum class Pace : std::uint8_t {
    at_once,
    on_flush,  ///< For a back end whose timing is under test.
  };

  Journal() = default;
  Journal(std::optional<protocol::CheckLink> link, Pace pace) : m_link(std::move(link)), m_pace(pace) {}

  /// Empty unless the process runs under `check`.
  const std::optional<protocol::CheckLink>& link() const { return m_link; }

  /// Repeats are counted. Of them, the first with the greatest weight stands as the example.
  /// One that adds to the example's mend takes its place too.
  Number add(Diagnosis diagnosis, unsigned weight = 0);
  /// For a finding that has been added, and has a mend now. This is no further sighting.
  void revise(Diagnosis diagnosis);
  bool knows(const Diagnosis& diagnosis) const;
  /// A finding that stands apart from its repeats, so that it alone can be withdrawn.
  Number add_provisional(Diagnosis diagnosis);
  void withdraw(Number number);
  /// Counts one more sighting, and is cheap enough to call for every access.
  void repeat(Number number) {
    if (m_unwritten[number]++ == 0) m_repeated.push_back(number);
  }

  void add(Gap gap);
  void add(const protocol::HoldPoint& point);
  void error(std::string text) { write_once({.error = std::move(text)}); }
  void note(std::string text) { write_once({.note = std::move(text)}); }

  /// Host code has been given values that stand in for unknown ones. From now on, findings that these could
  /// cause
  /// are left out.
  void mislead_host();
  std::uint64_t times_host_was_misled() const { return m_times_misled; }

  /// They are written with every flush.
  protocol::Totals totals;

  bool has_news() const { return !m_stream.empty(); }
  /// Under `check`, writes out all that is known so far.
  void flush();
  /// All records since the last call. The journal starts anew, and earlier numbers mean nothing.
  std::string take();
  /// Under `check`, whether anything has been written since the last close().
  bool is_open() const { return m_link && m_link->is_open(); }
  /// Leaves what has been flushed to `check --so-far`, and starts anew.
  void close();

 private:
  struct Example {
    Number number = 0;
    unsigned weight = 0;
    std::optional<Mend> mend{};
  };

  Number new_number();
  /// False if its mend adds nothing.
  bool describe_mended(Example& example, Diagnosis diagnosis);
  void describe(Number number, Diagnosis diagnosis);
  void write(const std::string& line);
  void write_once(const protocol::Record& record);
  void write_counts();

  std::optional<protocol::CheckLink> m_link;
  Pace m_pace = Pace::at_once;
  std::string m_stream;
  std::unordered_map<std::string, Example> m_examples;  ///< By identity.
  std::vector<std::uint64_t> m_unwritten;               ///< By number: sightings that no record has yet.
  std::vector<Number> m_repeated;                       ///< Those that have any.
  std::set<std::string> m_lines;
  std::set<std::uint32_t> m_points;
  std::uint64_t m_times_misled = 0;
};

}  // namespace heisen::common
