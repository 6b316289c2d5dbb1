#pragma once

#include "support/os/files.hpp"

namespace heisen::runner {

/// Keeps back what is written to standard error while it lives, by this process and by those that it starts.
/// Scenarios print there, and so does a device whose assertion fails as it was meant to.
class HeldOutput {
 public:
  HeldOutput();
  /// Passes it on, but for the device's assertions.
  ~HeldOutput();
  HeldOutput(const HeldOutput&) = delete;
  HeldOutput& operator=(const HeldOutput&) = delete;

 private:
  os::Descriptor m_real, m_held;
};

}  // namespace heisen::runner
