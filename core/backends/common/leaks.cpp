#include "backends/common/leaks.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "findings/advice/calls.hpp"

namespace heisen::common {

std::vector<Diagnosis> diagnose_leaks(std::span<const LiveBuffer> buffers) {
  struct Lost {
    Spot made;
    std::size_t count = 0, bytes = 0;
  };
  // Finding a line is slow, so equal stacks share it.
  std::map<decltype(findings::HostStack::frames), Spot> lines;
  using Lines = std::vector<std::pair<std::string, std::uint32_t>>;
  std::map<std::pair<Lines, std::string>, Lost> by_origin;
  for (const LiveBuffer& buffer : buffers) {
    const auto [line, is_new] = lines.try_emplace(buffer.stack.frames);
    Spot& made = line->second;
    if (is_new) made = buffer.stack.spot(Act::allocation);
    Lines origin{{made.file, made.line}};
    for (const StackFrame& caller : made.stack) origin.emplace_back(caller.file, caller.line);
    Lost& lost = by_origin.try_emplace({origin, buffer.call}, Lost{made}).first->second;
    ++lost.count;
    lost.bytes += buffer.bytes;
  }
  std::vector<Diagnosis> leaks;
  for (auto& [origin, lost] : by_origin) {
    lost.made.actor = Actor::call;
    lost.made.call = origin.second;
    leaks.push_back({.kind = Kind::leak,
                     .message = fmt::format("of {} bytes in {} buffer{} from {}", lost.bytes, lost.count,
                                            lost.count == 1 ? "" : "s", lost.made.call),
                     .advice = {CallAdvice::free_before_the_end},
                     .locations = {lost.made},
                     .count = lost.count});
  }
  return leaks;
}

}  // namespace heisen::common
