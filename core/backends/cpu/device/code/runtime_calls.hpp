// The calls of CUDA's device runtime that the executor answers itself.
#pragma once

#include <cstdint>
#include <string_view>

namespace heisen::cpu {

enum class RuntimeCall : std::uint8_t {
  parameter_buffer,
  configured_buffer,
  launch,
  launch_configured,
  copy,
  copy_rows,
  fill,
  fill_rows,
  create_stream,
  destroy_stream,
  wait_for_event,
  create_event,
  record_event,
  destroy_event,
  allocate,
  free,
  get_error,
  peek_at_error,
  error_name,
  error_text,
  device_count,
  current_device,
  attribute,
  limit,
  version,
};

struct RuntimeSignature {
  std::string_view name;  ///< After "__cudaCDP2", and without "_ptsz".
  RuntimeCall call;
  std::string_view arguments;  ///< 'p' for 64 bits, 'i' for 32, and '?' for a dim3.
};

inline constexpr std::string_view runtime_call_prefix = "__cudaCDP2";

inline constexpr RuntimeSignature runtime_signatures[] = {
    {"GetParameterBuffer", RuntimeCall::parameter_buffer, "pp"},
    {"GetParameterBufferV2", RuntimeCall::configured_buffer, "p??i"},
    {"LaunchDevice", RuntimeCall::launch, "pp??ip"},
    {"LaunchDeviceV2", RuntimeCall::launch_configured, "pp"},
    {"MemcpyAsync", RuntimeCall::copy, "pppip"},
    {"Memcpy2DAsync", RuntimeCall::copy_rows, "ppppppip"},
    {"MemsetAsync", RuntimeCall::fill, "pipp"},
    {"Memset2DAsync", RuntimeCall::fill_rows, "ppippp"},
    {"StreamCreateWithFlags", RuntimeCall::create_stream, "pi"},
    {"StreamDestroy", RuntimeCall::destroy_stream, "p"},
    {"StreamWaitEvent", RuntimeCall::wait_for_event, "ppi"},
    {"EventCreateWithFlags", RuntimeCall::create_event, "pi"},
    {"EventRecord", RuntimeCall::record_event, "pp"},
    {"EventRecordWithFlags", RuntimeCall::record_event, "ppi"},
    {"EventDestroy", RuntimeCall::destroy_event, "p"},
    {"Malloc", RuntimeCall::allocate, "pp"},
    {"Free", RuntimeCall::free, "p"},
    {"GetLastError", RuntimeCall::get_error, ""},
    {"PeekAtLastError", RuntimeCall::peek_at_error, ""},
    {"GetErrorName", RuntimeCall::error_name, "i"},
    {"GetErrorString", RuntimeCall::error_text, "i"},
    {"GetDeviceCount", RuntimeCall::device_count, "p"},
    {"GetDevice", RuntimeCall::current_device, "p"},
    {"DeviceGetAttribute", RuntimeCall::attribute, "pii"},
    {"DeviceGetLimit", RuntimeCall::limit, "pi"},
    {"RuntimeGetVersion", RuntimeCall::version, "p"},
};

/// A device-side copy or memset is a launch of one of these, which the context adds to a program that needs
/// them. They take the target, its pitch, the source or the value, its pitch, and the width. Each row has
/// blocks of its own.
inline constexpr std::string_view copy_kernel = "cudaMemcpyAsync_on_device",
                                  fill_kernel = "cudaMemsetAsync_on_device";

}  // namespace heisen::cpu
