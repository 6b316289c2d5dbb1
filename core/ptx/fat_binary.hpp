#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heisen::ptx {

/// One image in a fat binary. It points into that binary.
struct FatEntry {
  enum class Content : std::uint8_t { ptx, cubin, other };
  Content content = Content::other;
  unsigned architecture = 0;
  std::uint64_t flags = 0;
  std::uint64_t plain_size = 0;
  std::span<const std::byte> payload{};

  /// The PTX text or the ELF image, decompressed. Throws FormatError.
  std::string unpack() const;
};

/// The entries of the fat binary at the start of `bytes`. Throws FormatError.
std::vector<FatEntry> read_fat_binary(std::span<const std::byte> bytes);

/// The fat binaries behind the argument of __cudaRegisterFatBinary, one list of entries each. A
/// program linked with -rdc=true gives the linked image and then each of its translation units.
std::vector<std::vector<FatEntry>> read_registered(const void* wrapper);

/// What ptxas gave one kernel.
struct KernelResources {
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
};
/// Empty when the cubin lacks the kernel. Throws FormatError.
std::optional<KernelResources> kernel_resources(std::string_view cubin, std::string_view kernel);

}  // namespace heisen::ptx
