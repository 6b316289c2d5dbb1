#include "backends/cpu/context/module_image.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "backends/common/jit/cache.hpp"
#include "backends/common/jit/embedded_source.hpp"
#include "backends/common/jit/link_inputs.hpp"
#include "backends/cpu/context/device_runtime.hpp"
#include "backends/cpu/device/model.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/image.hpp"

namespace heisen::context {
namespace {

using Content = ptx::FatEntry::Content;
using Entries = std::vector<ptx::FatEntry>;

struct Target {
  unsigned architecture = 0;
  bool is_specific = false;

  bool operator==(const Target&) const = default;
};

Target target_of(const ptx::FatEntry& entry) { return {entry.architecture, entry.is_specific()}; }

/// A GPU prefers a cubin to any PTX, so the PTX that its cubin came from is the code that it runs.
const ptx::FatEntry* ptx_to_run(const Entries& entries, const std::optional<Target>& of_cubin) {
  for (const ptx::FatEntry& entry : entries) {
    if (entry.content == Content::ptx && target_of(entry) == of_cubin) return &entry;
  }
  return ptx::best_entry(entries, Content::ptx, cpu::model::architecture);
}

DeviceCode read_units(const std::vector<Entries>& units) {
  DeviceCode code;
  std::optional<Target> of_cubin;
  if (const auto* cubin = ptx::best_entry(units.front(), Content::cubin, cpu::model::architecture)) {
    code.cubin = cubin->unpack();
    if (cubin->architecture == cpu::model::architecture)
      of_cubin = {ptx::virtual_architecture(code.cubin).value_or(cubin->architecture), cubin->is_specific()};
  }
  for (const Entries& entries : units) {
    const ptx::FatEntry* entry = ptx_to_run(entries, of_cubin);
    if (entry == nullptr) continue;
    const std::string text = entry->unpack();
    if (is_toolkit_device_runtime(text)) continue;
    code.units.push_back(ptx::parse(text));
    if (!of_cubin || target_of(*entry) == *of_cubin) continue;
    code.ran_target = code.units.back().target.at(0);
    code.other_target = fmt::format("compute_{}{}", of_cubin->architecture, of_cubin->is_specific ? "a" : "");
  }
  return code;
}

DeviceCode read_loaded(const std::string& bytes) {
  DeviceCode code;
  std::vector<std::string> texts;
  const ptx::Image::Form form = ptx::form_of(bytes);
  if (form == ptx::Image::Form::fat_binary) {
    code = read_units({ptx::read_fat_binary(std::as_bytes(std::span(bytes)))});
  } else if (form == ptx::Image::Form::cubin) {
    code.cubin = bytes;
  } else {
    texts = jit::split_units(bytes.c_str());
  }
  if (code.units.empty() && !code.cubin.empty()) texts = jit::ptx_of_cubin(code.cubin);
  for (const std::string& text : texts) jit::name_embedded_sources(code.units.emplace_back(ptx::parse(text)));
  return code;
}

}  // namespace

DeviceCode read_device_code(const ModuleImage& image) {
  const auto* loaded = std::get_if<LoadedImage>(&image);
  DeviceCode code = loaded != nullptr
                        ? read_loaded(loaded->bytes)
                        : read_units(ptx::read_registered(std::get<RegisteredBinary>(image).wrapper));
  supply_device_runtime(code.units);
  return code;
}

std::string origin_of(const ModuleImage& image) {
  const auto* registered = std::get_if<RegisteredBinary>(&image);
  Dl_info info{};
  const bool has_file =
      registered != nullptr && dladdr(registered->wrapper, &info) != 0 && info.dli_fname != nullptr;
  return has_file ? info.dli_fname : "the program";
}

}  // namespace heisen::context
