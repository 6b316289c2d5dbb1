// How a back end inside a checked program talks to `scenario-runner check`. One environment variable
// names a folder that holds the settings. Every process that uses CUDA, a child of the program too,
// keeps one report file of its own there, so a crash loses nothing that was already found.
#pragma once

#include <optional>
#include <string>

#include "control/messages.hpp"

namespace heisen::control {

class CheckLink {
 public:
  /// Empty when the process does not run under `check`.
  static std::optional<CheckLink> from_environment();

  const BackendSettings& settings() const { return m_settings; }

  /// Atomically replaces this process's report. A forked child gets a file of its own.
  void publish(const BackendReport& report);

 private:
  std::string m_folder;
  BackendSettings m_settings;
};

}  // namespace heisen::control
