#include "loader/scout.hpp"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace {

int append_path(dl_phdr_info* object, size_t, void* list) {
  const char* name = *object->dlpi_name == '\0' ? "/proc/self/exe" : object->dlpi_name;
  char path[PATH_MAX];
  if (realpath(name, path) == nullptr) return 0;
  return write(*static_cast<int*>(list), path, std::strlen(path) + 1) < 0 ? 1 : 0;
}

// Once more at exit, for what dlopen has added.
[[gnu::constructor, gnu::destructor]] void list_loaded_files() {
  const int earlier_error = errno;
  const char* file = std::getenv(heisen::loader::scout_variable);
  int list = file == nullptr ? -1 : open(file, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (list >= 0) {
    dl_iterate_phdr(append_path, &list);
    close(list);
  }
  errno = earlier_error;
}

}  // namespace
