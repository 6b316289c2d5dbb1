#include "backends/cpu/driver/api.hpp"

#include <algorithm>

#include "backends/cpu/driver/generated.hpp"
#include "backends/cpu/driver/own_call.hpp"

namespace heisen::driver {
namespace {

const char* name_of_error(Error error) {
  const char* name = result_name(result_of(static_cast<int>(error)));
  return name != nullptr ? name : "an unknown error";
}

/// A literal again, as a finding needs it.
const char* without_version(const char* function) {
  const std::string_view whole = function, name = whole.substr(0, whole.find("_v"));
  if (name == whole) return function;
  const auto form = std::ranges::lower_bound(all_forms(), name, {},
                                             [](const Form& one) { return std::string_view(one.name); });
  return form != all_forms().end() && form->name == name ? form->name : function;
}

}  // namespace

cudart::OtherCall call_named(const char* function, Binding binding) {
  return {without_version(function), name_of_error, binding};
}

CUresult result_of(int error) {
  switch (static_cast<Error>(error)) {
    case Error::invalid_configuration:
    case Error::invalid_pitch:
    case Error::invalid_channel_format:
    case Error::invalid_filter_setting:
    case Error::invalid_norm_setting:
    case Error::invalid_copy_direction: return CUDA_ERROR_INVALID_VALUE;
    case Error::invalid_device_function: return CUDA_ERROR_INVALID_HANDLE;
    default: return static_cast<CUresult>(error);
  }
}

int unsupported_call(const char* name) {
  return own_call<Needs::nothing>(
      Binding::none, [](Context& context, const HostCall& call) { give_up_on(context, describe(call)); },
      name);
}

}  // namespace heisen::driver
