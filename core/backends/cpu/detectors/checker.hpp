#pragma once

#include <memory>

#include "backends/common/journal.hpp"
#include "backends/cpu/device/shortcut.hpp"
#include "protocol/messages.hpp"

namespace heisen::cpu {
class MemoryModel;
class Observer;
}  // namespace heisen::cpu

namespace heisen::detectors {

/// All the checks, as one observer of a cpu::Device.
class Checker {
 public:
  explicit Checker(common::Journal& journal);
  ~Checker();
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  cpu::Observer& observer();
  /// Weak memory, by the rules that races are judged by.
  cpu::MemoryModel& memory_model();

  /// Takes `checks`, `seed`, `policy` and `cores`. Call it while the device is idle.
  void configure(const protocol::BackendSettings& settings);
  /// For a program that runs only once: small launches are then tried under other schedules too.
  void allow_reruns();
  /// Tries the launches that have ended since the last call. Call it after each Device::run.
  void run_reruns();
  /// Runs large launches on all cores. It is good for as long as the checker lives.
  cpu::Shortcut parallel_pass();
  /// For when other work begins: its races are to get trials of their own.
  void forget_remedies();
  /// For when the journal starts anew.
  void forget_sightings();

 private:
  struct Parts;
  std::unique_ptr<Parts> m_parts;
};

}  // namespace heisen::detectors
