// A cubin is an ELF file. Its .nv.info section is a list of attributes, and those that concern a
// function hold the index of its symbol and a value.
#include <algorithm>
#include <bit>

#include "ptx/fat_binary.hpp"
#include "support/elf/elf.hpp"

namespace heisen::ptx {
namespace {

constexpr const char* what = "the cubin";
constexpr std::uint8_t format_sized = 4;
constexpr std::uint8_t attribute_frame_size = 0x11, attribute_stack_size = 0x12, attribute_registers = 0x2f;

constexpr std::uint8_t attribute_parameter = 0x17, attribute_large_parameter = 0x45;

struct ParameterRecord {
  std::uint32_t index;
  std::uint16_t ordinal, offset;
  std::uint32_t size_and_flags;
};

struct AttributeHeader {
  std::uint8_t format, attribute;
  std::uint16_t size;
};

/// The section .note.nv.cuinfo, which cubins have had since CUDA 13.
struct CompilerNote {
  Elf64_Nhdr header;
  char owner[12];
  std::uint16_t version, virtual_architecture;
};

}  // namespace

std::optional<unsigned> virtual_architecture(std::string_view cubin) {
  const elf::Bytes note = elf::Image(std::as_bytes(std::span(cubin)), what).section(".note.nv.cuinfo");
  if (note.size() < sizeof(CompilerNote)) return std::nullopt;
  return elf::read_at<CompilerNote>(note, 0, what).virtual_architecture;
}

std::optional<KernelResources> kernel_resources(std::string_view cubin, std::string_view kernel) {
  const elf::Image elf(std::as_bytes(std::span(cubin)), what);
  const auto symbol = elf.function_symbol(kernel);
  if (!symbol) return std::nullopt;
  KernelResources resources;
  const elf::Bytes info = elf.section(".nv.info");
  for (std::uint64_t at = 0; at < info.size();) {
    const auto header = elf::read_at<AttributeHeader>(info, at, what);
    at += sizeof header;
    if (header.format != format_sized) continue;
    if (header.size == 8 && elf::read_at<std::uint32_t>(info, at, what) == *symbol) {
      const auto value = elf::read_at<std::uint32_t>(info, at + 4, what);
      const bool sizes_stack =
          header.attribute == attribute_frame_size || header.attribute == attribute_stack_size;
      if (header.attribute == attribute_registers) resources.registers = value;
      // A recursive kernel's stack size is given as -1.
      if (sizes_stack && value != ~0U) resources.stack_bytes = std::max(resources.stack_bytes, value);
    }
    at += header.size;
  }
  return resources;
}

std::vector<Variable> kernel_parameters(std::string_view cubin, std::string_view kernel) {
  constexpr unsigned widest_alignment = 128;
  const elf::Bytes info =
      elf::Image(std::as_bytes(std::span(cubin)), what).section(".nv.info." + std::string(kernel));
  std::vector<Variable> parameters;
  for (std::uint64_t at = 0; at < info.size();) {
    const auto header = elf::read_at<AttributeHeader>(info, at, what);
    at += sizeof header;
    if (header.format != format_sized) continue;
    if (header.attribute == attribute_parameter || header.attribute == attribute_large_parameter) {
      const auto record = elf::read_at<ParameterRecord>(info, at, what);
      const std::uint32_t bytes = header.attribute == attribute_parameter ? record.size_and_flags >> 18
                                                                          : record.size_and_flags & 0xFFFF;
      parameters.resize(std::max<std::size_t>(parameters.size(), record.ordinal + 1));
      parameters[record.ordinal] = {.space = Space::param,
                                    .type = "b8",
                                    .name = "parameter" + std::to_string(record.ordinal),
                                    .alignment = 1U << std::countr_zero(record.offset | widest_alignment),
                                    .extents = {bytes}};
    }
    at += header.size;
  }
  return parameters;
}

}  // namespace heisen::ptx
