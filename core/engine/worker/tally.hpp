// Counts a job's trials, in order, and sends them to the engine in pieces. What was sent survives a
// later crash, hang or interrupt, and memory does not grow with the number of trials.
#pragma once

#include "engine/worker/declarations.hpp"
#include "engine/worker/inspection.hpp"
#include "protocol/worker_channel.hpp"
#include "support/os/process.hpp"

namespace heisen::worker {

class Tally {
 public:
  /// With `exact`, every trial is sent at once and no time is recorded.
  Tally(protocol::Channel& channel, const protocol::Job& job, Spot declaration, bool exact);

  std::uint64_t next_trial() const { return m_piece.first_trial + m_piece.trials; }
  bool is_cut_short() const { return m_piece.cut_short; }
  /// None once the job has been cut short.
  std::uint64_t trials_left() const { return m_piece.cut_short ? 0 : m_end - next_trial(); }

  void start_clock() { m_last_sent = os::Clock::now(); }
  void start_batches(TrialPath path, std::uint32_t streams);
  void excuse(std::string reason) { m_piece.cannot_show_because = std::move(reason); }
  void skip_trials() { m_piece.cut_short = true; }
  void add_note(std::string note) { m_piece.notes.push_back(std::move(note)); }

  /// Counts one trial, which has just ended. True when it left a CUDA error behind.
  bool count_one(std::span<const Oracle> oracles, const Complaint* complaints);
  void count_batch(std::span<const Oracle> oracles, const Complaint* complaints, std::size_t trials);

  /// Cuts the job short after an exception: as a failed trial if the device has faulted, or else as an error.
  void abandon(const std::string& why, bool in_trials);

  void send_if_due();
  void send_last();

 private:
  /// Takes over what the back end has seen since the last call.
  Evidence collect();
  bool record_complaints(std::span<const Oracle> oracles, const Complaint* complaints);
  void add_finding(Kind kind, std::string message, std::vector<Advice> advice);
  void send(bool last);

  protocol::Channel& m_channel;
  const protocol::Job& m_job;
  Spot m_declaration;
  bool m_exact;
  std::uint64_t m_end;
  protocol::Piece m_piece;
  std::vector<Finding> m_wrong_results;  ///< By oracle, for this piece; a count of 0 for none.
  std::optional<os::Clock::time_point> m_last_sent;
  bool m_saw_work = false;
  bool m_in_batches = false;
};

}  // namespace heisen::worker
