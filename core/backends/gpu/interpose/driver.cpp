#include "backends/gpu/interpose/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "backends/gpu/passes/rewrite.hpp"

namespace heisen::gpu {

void* find_real_function(const char* name) { return dlsym(RTLD_NEXT, name); }

std::string error_name(CUresult error) {
  const char* text = nullptr;
  return REAL(cuGetErrorName)(error, &text) == CUDA_SUCCESS ? text : std::to_string(error);
}

std::string error_meaning(CUresult error) {
  const char* text = nullptr;
  return REAL(cuGetErrorString)(error, &text) == CUDA_SUCCESS ? text : "an unknown error";
}

std::string describe_error(CUresult error) {
  return fmt::format("{} ({})", error_meaning(error), error_name(error));
}

CUcontext current_context() {
  CUcontext context = nullptr;
  REAL(cuCtxGetCurrent)(&context);
  return context;
}

CUcontext active_primary_context(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  CUcontext context = nullptr;
  REAL(cuDevicePrimaryCtxGetState)(device, &flags, &active);
  if (active != 0 && REAL(cuDevicePrimaryCtxRetain)(&context, device) == CUDA_SUCCESS)
    REAL(cuDevicePrimaryCtxRelease)(device);
  return context;
}

bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return REAL(cuStreamIsCapturing)(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  REAL(cuFuncGetAttribute)(&value, attribute, function);
  return value;
}

OwnCalls::OwnCalls(CUcontext context)
    : m_pushed(context != nullptr && REAL(cuCtxPushCurrent)(context) == CUDA_SUCCESS) {
  REAL(cuThreadExchangeStreamCaptureMode)(&m_mode);
}

OwnCalls::~OwnCalls() {
  REAL(cuThreadExchangeStreamCaptureMode)(&m_mode);
  if (CUcontext popped = nullptr; m_pushed) REAL(cuCtxPopCurrent)(&popped);
}

CUkernel load_kernel(const std::string& ptx, const std::string& name) {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUfunction function = nullptr;
  CUresult error = REAL(cuLibraryLoadData)(&library, ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0);
  if (error == CUDA_SUCCESS) error = REAL(cuLibraryGetKernel)(&kernel, library, name.c_str());
  // Loading is lazy, and asking makes it happen now.
  if (error == CUDA_SUCCESS) error = REAL(cuKernelGetFunction)(&function, kernel);
  if (error != CUDA_SUCCESS)
    throw NotCovered("the driver refused its rewritten PTX: " + describe_error(error));
  return kernel;
}

CUfunction function_of(CUkernel kernel) {
  CUfunction function = nullptr;
  if (const CUresult error = REAL(cuKernelGetFunction)(&function, kernel); error != CUDA_SUCCESS)
    throw NotCovered("the driver could not load it: " + describe_error(error));
  return function;
}

// It polls, because a thread of its own that waited might still be inside the driver as the process ends.
CUresult poll(CUevent event, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  // However slow the host is, work that has ended is seen to have.
  constexpr int fewest_queries = 3;
  CUresult result = REAL(cuEventQuery)(event);
  for (int queries = 1; result == CUDA_ERROR_NOT_READY &&
                        (queries < fewest_queries || std::chrono::steady_clock::now() < deadline);
       ++queries) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    result = REAL(cuEventQuery)(event);
  }
  return result;
}

CUresult wait_for_context(CUcontext context) {
  const OwnCalls own_calls(context);
  CUevent all_done = nullptr;
  CUresult result = REAL(cuEventCreate)(&all_done, CU_EVENT_DISABLE_TIMING);
  if (result != CUDA_SUCCESS) return result;
  result = REAL(cuCtxRecordEvent)(context, all_done);
  if (result == CUDA_SUCCESS) result = poll(all_done, std::chrono::seconds(20));
  REAL(cuEventDestroy)(all_done);
  return result;
}

}  // namespace heisen::gpu
