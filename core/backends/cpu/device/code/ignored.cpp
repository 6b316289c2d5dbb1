#include "backends/cpu/device/code/ignored.hpp"

#include <algorithm>

namespace heisen::cpu {
namespace {

constexpr Ignored idle_instructions[] = {
    {"prefetch prefetchu", "global local const param tensormap L1 L2 L2::evict_last L2::evict_normal",
     "It only warms a cache, and does nothing at a bad address."},
    {"applypriority", "global L2::evict_normal", "It only says which line a cache should drop first."},
    {"pmevent", "mask", "Only a profiler sees it."},
};

constexpr Ignored idle_modifiers[] = {
    {"ld st cp suld sust", "ca cg cs lu cv wb wt",
     "Cache operators are hints, and leave an access as weak or as strong as it was."},
    {"ld st",
     "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate L2::evict_normal "
     "L2::evict_first L2::evict_last",
     "They only say which line a cache should drop first."},
    {"ld cp", "L2::64B L2::128B L2::256B", "They only warm a cache."},
    {"ld st atom red cp", "L2::cache_hint", "The policy, which is the last operand, only steers a cache."},
    {"createpolicy",
     "fractional range cvt global L2 L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged",
     "The policy that it makes only steers a cache."},
    {"ld st", "mmio", "The access is relaxed at system scope too, and none is merged or repeated here."},
    {"atom red", "noftz", "Arithmetic on halves keeps subnormals anyway."},
    {"bra brx call ret", "uni", "It promises that the lanes agree. Each lane goes its own way here."},
    {"bar barrier", "cta", "These barriers are the block's with it or without."},
};

constexpr Ignored idle_directives[] = {
    {"", "minnctapersm maxnctapersm",
     "They steer ptxas. The registers that it used are read from the cubin."},
    {"", "abi_preserve abi_preserve_control",
     "They say which registers a call keeps, and each frame has its own here."},
    {"", "noreturn", "It promises that a function never returns, and so lets ptxas drop code."},
    {"", "pragma", "By the PTX manual, pragmas do not change what code means."},
};

bool lists(std::string_view list, std::string_view word) {
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find(' ', start), list.size());
    if (list.substr(start, end - start) == word) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace

std::span<const Ignored> ignored_instructions() { return idle_instructions; }
std::span<const Ignored> ignored_modifiers() { return idle_modifiers; }
std::span<const Ignored> ignored_directives() { return idle_directives; }

bool is_ignored_instruction(std::string_view opcode) {
  return std::ranges::any_of(idle_instructions,
                             [&](const Ignored& entry) { return lists(entry.opcodes, opcode); });
}

bool is_ignored_modifier(std::string_view opcode, std::string_view modifier) {
  const auto covers = [&](const Ignored& entry) {
    return lists(entry.opcodes, opcode) && lists(entry.words, modifier);
  };
  return std::ranges::any_of(idle_modifiers, covers) || std::ranges::any_of(idle_instructions, covers);
}

bool is_ignored_directive(std::string_view name) {
  return std::ranges::any_of(idle_directives, [&](const Ignored& entry) { return lists(entry.words, name); });
}

}  // namespace heisen::cpu
