#include "engine/worker/backend.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace heisen::worker {

const heisen_control& backend() {
  static const heisen_control* const control = [] {
    void* entry = dlsym(RTLD_DEFAULT, "heisen_backend_control");
    const heisen_control* found =
        entry ? reinterpret_cast<decltype(&heisen_backend_control)>(entry)() : nullptr;
    if (found == nullptr || found->version != HEISEN_CONTROL_VERSION) {
      throw std::runtime_error("the worker has no back end of its own version");
    }
    return found;
  }();
  return *control;
}

}  // namespace heisen::worker
