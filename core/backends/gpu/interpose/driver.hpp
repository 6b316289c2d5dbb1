// The real CUDA driver, which stands behind this library.
#pragma once

#include <cuda.h>

#include <chrono>
#include <string>

/// The driver's function that is exported as `spelling`, with the type of `name`. It is looked up once.
#define REAL_AS(name, spelling)                                                       \
  ([] {                                                                               \
    static const auto real = heisen::gpu::real_function<decltype(&(name))>(spelling); \
    return real;                                                                      \
  }())
/// As cuda.h spells it: cuMemAlloc is cuMemAlloc_v2.
#define REAL(name) REAL_AS(name, SPELLING(name))
#define SPELLING(name) #name

/// Marks a function that takes the place of the driver's or the runtime's.
#define INTERPOSE extern "C"
/// In such a function, an address in the code that called it.
#define CALLER __builtin_return_address(0)

namespace heisen::gpu {

/// Null when there is no driver, or it lacks the function.
void* find_real_function(const char* name);

template <class Function>
Function real_function(const char* name) {
  if (void* found = find_real_function(name)) return reinterpret_cast<Function>(found);
  return [](auto...) { return CUDA_ERROR_NOT_FOUND; };
}

std::string error_name(CUresult error);
std::string error_meaning(CUresult error);
/// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)"
std::string describe_error(CUresult error);

/// Null when the thread has none.
CUcontext current_context();
/// Null when it is not active. Asking never creates it.
CUcontext active_primary_context(CUdevice device);
bool is_capturing(CUstream stream);
int attribute_of(CUfunction function, CUfunction_attribute attribute);

/// While it lives, this library's own calls do not end a capture, and go to `context` if one is given.
class OwnCalls {
 public:
  explicit OwnCalls(CUcontext context = nullptr);
  OwnCalls(const OwnCalls&) = delete;
  OwnCalls& operator=(const OwnCalls&) = delete;
  ~OwnCalls();

 private:
  CUstreamCaptureMode m_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool m_pushed;
};

/// Compiles PTX, for all contexts. The driver keeps what it compiles in its cache on disk, by the text, so
/// the same text is compiled only once. Throws NotCovered.
CUkernel load_kernel(const std::string& ptx, const std::string& name);
/// Loads the kernel into the current context, if it is not there yet. Throws NotCovered.
CUfunction function_of(CUkernel kernel);

/// Waits for a recorded event, and gives up with CUDA_ERROR_NOT_READY.
CUresult poll(CUevent event, std::chrono::milliseconds patience);

/// Waits for all work of a context that exists. A program may leave a kernel running for ever, so in the end
/// it gives up with CUDA_ERROR_NOT_READY.
CUresult wait_for_context(CUcontext context);

}  // namespace heisen::gpu
