// From the driver's kernels and launches to the mirror's.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "backends/gpu/interpose/launch.hpp"
#include "backends/gpu/mirror/mirror.hpp"

namespace heisen::gpu {

class Subjects {
 public:
  struct Entry : mirror::Subject {
    CUfunction function = nullptr;
    std::size_t parameters = 0;
  };

  Subjects(mirror::Mirror& mirror, Program& program, const protocol::BackendSettings& settings)
      : m_mirror(mirror), m_program(program), m_settings(settings) {}

  /// In the current context. It is decoded when first asked for.
  Entry& of(const std::shared_ptr<Kernel>& kernel);
  std::map<std::pair<std::shared_ptr<Kernel>, CUcontext>, Entry>& all() { return m_entries; }

  /// Its launch has no kernel when it cannot be mirrored, or the device would refuse it.
  mirror::Request describe(Entry& entry, const Launch& launch);
  /// For Request::resident_blocks, which is worth asking for only if the launch is mirrored.
  static std::uint64_t resident_blocks(const Entry& entry, const cpu::Launch& launch);

 private:
  mirror::Mirror& m_mirror;
  Program& m_program;
  protocol::BackendSettings m_settings;
  std::map<std::pair<std::shared_ptr<Kernel>, CUcontext>, Entry> m_entries;
};

}  // namespace heisen::gpu
