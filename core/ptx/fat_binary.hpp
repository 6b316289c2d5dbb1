#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "ptx/module.hpp"

namespace heisen::ptx {

/// One image in a fat binary. It points into that binary.
struct FatEntry {
  enum class Content : std::uint8_t { ptx, cubin, other };
  Content content = Content::other;
  unsigned architecture = 0;
  std::uint64_t flags = 0;
  std::uint64_t plain_size = 0;
  std::span<const std::byte> payload{};
  /// With nvcc's --concat several images are compressed together, and this one is that part of the whole.
  struct Part {
    std::uint64_t offset = 0, size = 0;
  };
  std::optional<Part> part{};

  /// True for sm_90a and its like, which run on that architecture alone.
  bool is_specific() const;

  /// The PTX text or the ELF image, decompressed. Throws FormatError.
  std::string unpack() const;
};

/// The entries of the fat binary at the start of `bytes`. Throws FormatError.
std::vector<FatEntry> read_fat_binary(std::span<const std::byte> bytes);

/// The same for one in memory, which has no bound but its own header.
std::vector<FatEntry> read_loaded(const std::byte* data);

/// The fat binaries behind the argument of __cudaRegisterFatBinary, one list of entries each. A
/// program linked with -rdc=true gives the linked image and then each of its translation units.
std::vector<std::vector<FatEntry>> read_registered(const void* wrapper);

/// The image that a device of that architecture would take: the newest that it can run, and of two such the
/// specific one. Failing that, the oldest that it cannot run. Null when there is none with that content.
const FatEntry* best_entry(std::span<const FatEntry> entries, FatEntry::Content content,
                           unsigned architecture);

/// The architecture of the PTX that a cubin was compiled from, which is a tenth of its __CUDA_ARCH__. Empty
/// when the cubin does not say. Throws FormatError.
std::optional<unsigned> virtual_architecture(std::string_view cubin);

/// What ptxas gave one kernel.
struct KernelResources {
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
};
/// Empty when the cubin lacks the kernel. Throws FormatError.
std::optional<KernelResources> kernel_resources(std::string_view cubin, std::string_view kernel);

/// Declarations that lay a kernel's parameters out as the cubin has them. Throws FormatError.
std::vector<Variable> kernel_parameters(std::string_view cubin, std::string_view kernel);

}  // namespace heisen::ptx
