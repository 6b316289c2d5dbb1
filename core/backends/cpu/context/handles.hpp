#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "backends/cpu/context/refusal.hpp"

namespace heisen::context {

// 0 is none of them.
enum class StreamId : std::uintptr_t { legacy = 1, per_thread = 2 };  // NOLINT(performance-enum-size)
enum class EventId : std::uintptr_t {};
enum class GraphId : std::uintptr_t {};
enum class NodeId : std::uintptr_t {};
enum class ExecutableId : std::uintptr_t {};
enum class PoolId : std::uintptr_t {};
enum class ModuleId : std::uintptr_t {};
enum class FunctionId : std::uintptr_t {};
enum class ArrayId : std::uintptr_t {};

/// Handles are numbers that are never used twice, so a stale one is refused and not mistaken for another.
template <class Handle>
Handle new_handle() {
  static std::uintptr_t last = 0x1000;  // Above StreamId::legacy and its like.
  return Handle{last += 16};
}

/// The objects behind one kind of handle.
template <class Handle, class Object, Error unknown = Error::invalid_value>
class HandleTable {
 public:
  Handle add(Object object) {
    const auto handle = new_handle<Handle>();
    m_objects.emplace(handle, std::move(object));
    return handle;
  }

  Object* find(Handle handle) {
    const auto found = m_objects.find(handle);
    return found == m_objects.end() ? nullptr : &found->second;
  }

  Object& at(Handle handle) {
    Object* object = find(handle);
    if (object == nullptr) throw Refusal{unknown};
    return *object;
  }

  void erase(Handle handle) { require(m_objects.erase(handle) == 1, unknown); }
  void clear() { m_objects.clear(); }
  auto begin() { return m_objects.begin(); }
  auto end() { return m_objects.end(); }

 private:
  std::map<Handle, Object> m_objects;
};

}  // namespace heisen::context
