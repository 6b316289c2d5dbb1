// What a back end reports: a stream of records, one line of JSON each, that is only ever appended to. A
// finding is thus safe as soon as it is written, whatever then happens to the process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "findings/diagnosis.hpp"
#include "findings/gap.hpp"
#include "heisen/result.hpp"
#include "protocol/process_start.hpp"

namespace heisen::protocol {

/// A place that provoked work passed, and where a plan can hold it back.
struct HoldPoint {
  std::uint32_t id = 0;
  bool on_host = false;  ///< A launch, copy or memset; otherwise a line of a kernel.
  Spot location{};

  bool operator==(const HoldPoint&) const = default;
};

/// How closely a GPU's launches were checked beside the mirror. A graph's count each time that it runs.
struct Coverage {
  std::uint64_t whole = 0, in_part = 0;  ///< Mirrored.
  std::uint64_t watched = 0;             ///< Not mirrored, but rewritten.
  std::uint64_t uncovered = 0;
  std::uint64_t blocks_mirrored = 0, blocks = 0;  ///< Of the launches that were mirrored in part.

  void operator+=(const Coverage& more);
  bool operator==(const Coverage&) const = default;
};

/// A launch that took long enough to be seen at work.
struct LaunchProgress {
  std::uint64_t number = 0;  ///< 0 for none.
  std::string kernel{};
  std::string line{};  ///< "main.cu:12", where one of its warps stood; or empty.
  std::uint64_t blocks_ended = 0, block_count = 0;
  bool is_over = false;  ///< The host has since had its turn again.

  bool operator==(const LaunchProgress&) const = default;
};

/// "launch 3, of scan at main.cu:12, with 5 of 64 blocks done"
std::string word(const LaunchProgress& progress);

/// The last such record of a stream is the one that counts.
struct Totals {
  std::uint64_t launches = 0;  ///< Kernels run in the trial phase.
  std::uint64_t steps = 0;     ///< Warp-instructions executed (CPU back end).
  bool work_pending = false;   ///< Enqueued work may not have been checked yet.
  /// The back end itself ended the process, or left out a launch. So its status and output say nothing.
  bool ended_program = false;
  bool ran_rewritten = false;  ///< GPU back end: some launch was of a rewritten kernel, or mirrored.
  Coverage coverage{};
  std::uint64_t filtered_out = 0;  ///< Launches that only ran, and are not among `launches`.
  LaunchProgress latest{};

  bool operator==(const Totals&) const = default;
};

/// News of the finding with this number.
struct FindingRecord {
  std::uint32_t number = 0;
  std::optional<Diagnosis> diagnosis{};  ///< The first, or a better example of it.
  std::uint64_t sightings = 0;           ///< Since its last record.
  bool withdrawn = false;
};

/// One of its fields is set.
struct Record {
  std::optional<FindingRecord> finding{};
  std::optional<Gap> gap{};
  std::optional<std::string> error{};  ///< Why the job could not be done: no PTX, no device.
  std::optional<std::string> note{};   ///< Worth saying, and leaves the verdict as it is.
  std::optional<HoldPoint> point{};
  std::optional<Totals> totals{};
  std::optional<ProcessStart> start{};
};

/// With its line's end.
std::string encode(const Record& record);

/// What a stream adds up to.
struct BackendReport : Totals {
  std::vector<Diagnosis> findings{};  ///< First cause first.
  std::vector<Gap> gaps{};
  std::vector<std::string> errors{}, notes{};
  std::vector<HoldPoint> points{};
  ProcessStart start{};  ///< Only under `check`.
};

/// Throws std::runtime_error on a line that is no record. One that is cut short leaves a gap.
BackendReport read_records(std::string_view stream);

/// A sentence for a report; empty when there was no mirror, or no launch.
std::string word(const Coverage& coverage);

/// The report in words.
Evidence evidence_of(const BackendReport& report);

}  // namespace heisen::protocol
