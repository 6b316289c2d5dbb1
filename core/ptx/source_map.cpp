#include "ptx/source_map.hpp"

#include <map>

namespace heisen::ptx {

// `inlined_at` names one level only, and a position may have been inlined at several places. Its
// own caller is that of the latest earlier .loc with that position.
SourceMap::SourceMap(const Module& module, const Function& function) {
  const auto add = [this](Position position, std::int32_t caller) {
    m_nodes.push_back({position, caller});
    return static_cast<std::int32_t>(m_nodes.size() - 1);
  };
  struct OpenCall {
    std::string_view end;
    std::int32_t node;
  };
  std::vector<OpenCall> open;
  std::map<Position, std::int32_t> latest;
  std::int32_t current = -1;
  m_node_of_statement.reserve(function.body.size());
  for (const Statement& statement : function.body) {
    if (const auto* loc = std::get_if<Loc>(&statement)) {
      std::int32_t caller = open.empty() ? -1 : open.back().node;
      if (loc->inlined_at) {
        const auto known = latest.find(*loc->inlined_at);
        caller = known != latest.end() ? known->second : add(*loc->inlined_at, -1);
      }
      current = latest[loc->position] = add(loc->position, caller);
    } else if (const auto* label = std::get_if<Label>(&statement); label && !module.inlined_calls.empty()) {
      const auto [first, last] = module.inlined_calls.equal_range(label->name);
      for (auto call = first; call != last; ++call) {
        std::int32_t node = -1;
        const std::vector<Position>& callers = call->second.callers;
        for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller) node = add(*caller, node);
        open.push_back({call->second.end, node});
      }
      std::erase_if(open, [&](const OpenCall& call) { return call.end == label->name; });
      if (current >= 0) current = add(m_nodes[current].position, open.empty() ? -1 : open.back().node);
    }
    m_node_of_statement.push_back(current);
  }
}

std::vector<Position> SourceMap::frames(std::size_t statement) const {
  std::vector<Position> result;
  if (statement >= m_node_of_statement.size()) return result;
  for (std::int32_t node = m_node_of_statement[statement]; node >= 0; node = m_nodes[node].caller)
    result.push_back(m_nodes[node].position);
  return result;
}

}  // namespace heisen::ptx
