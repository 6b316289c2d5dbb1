// A cubin is an ELF file. Its .nv.info section is a list of attributes, and those that concern a
// function hold the index of its symbol and a value.
#include <elf.h>

#include <algorithm>

#include "ptx/bytes.hpp"
#include "ptx/fat_binary.hpp"

namespace heisen::ptx {
namespace {

constexpr const char* what = "the cubin";
constexpr std::uint8_t format_sized = 4;
constexpr std::uint8_t attribute_frame_size = 0x11, attribute_stack_size = 0x12, attribute_registers = 0x2f;

struct AttributeHeader {
  std::uint8_t format, attribute;
  std::uint16_t size;
};

class Elf {
 public:
  explicit Elf(Bytes image) : m_image(image), m_header(read_at<Elf64_Ehdr>(image, 0, what)) {
    if (std::memcmp(m_header.e_ident, ELFMAG, SELFMAG) != 0)
      throw FormatError("the cubin is not an ELF file");
  }

  /// Empty when there is no such section.
  Bytes section(std::string_view name) const {
    const Bytes names = contents(header(m_header.e_shstrndx));
    for (unsigned i = 0; i < m_header.e_shnum; ++i)
      if (const Elf64_Shdr candidate = header(i); is_named(names, candidate.sh_name, name))
        return contents(candidate);
    return {};
  }

  std::optional<std::uint32_t> function_symbol(std::string_view name) const {
    const Bytes symbols = section(".symtab"), names = section(".strtab");
    for (std::uint32_t i = 0; i < symbols.size() / sizeof(Elf64_Sym); ++i) {
      const auto symbol = read_at<Elf64_Sym>(symbols, i * sizeof(Elf64_Sym), what);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && is_named(names, symbol.st_name, name)) return i;
    }
    return std::nullopt;
  }

 private:
  static bool is_named(Bytes names, std::uint64_t offset, std::string_view name) {
    if (offset + name.size() >= names.size()) return false;
    const auto* text = reinterpret_cast<const char*>(names.data()) + offset;
    return text[name.size()] == '\0' && std::string_view(text, name.size()) == name;
  }
  Elf64_Shdr header(unsigned index) const {
    const Bytes table = slice(m_image, m_header.e_shoff, m_header.e_shnum * sizeof(Elf64_Shdr), what);
    return read_at<Elf64_Shdr>(table, index * sizeof(Elf64_Shdr), what);
  }
  Bytes contents(const Elf64_Shdr& section) const {
    return slice(m_image, section.sh_offset, section.sh_size, what);
  }

  Bytes m_image;
  Elf64_Ehdr m_header;
};

}  // namespace

std::optional<KernelResources> kernel_resources(std::string_view cubin, std::string_view kernel) {
  const Elf elf(std::as_bytes(std::span(cubin)));
  const auto symbol = elf.function_symbol(kernel);
  if (!symbol) return std::nullopt;
  KernelResources resources;
  const Bytes info = elf.section(".nv.info");
  for (std::uint64_t at = 0; at < info.size();) {
    const auto header = read_at<AttributeHeader>(info, at, what);
    at += sizeof header;
    if (header.format != format_sized) continue;
    if (header.size == 8 && read_at<std::uint32_t>(info, at, what) == *symbol) {
      const auto value = read_at<std::uint32_t>(info, at + 4, what);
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

}  // namespace heisen::ptx
