#include "protocol/messages.hpp"

#include "protocol/messages_json.hpp"

namespace heisen::protocol {

static void transfer(const json::Node& node, LaunchFilter& filter) {
  node.field("excluded", filter.excluded);
  node.wide("skip", filter.skip);
  node.wide("count", filter.count);
  node.wide("sample", filter.sample);
}

void transfer(const json::Node& node, BackendSettings& settings) {
  node.wide("seed", settings.seed);
  node.member("policy").choice(settings.policy, policy_names);
  node.field("checks", settings.checks);
  node.field("step_budget", settings.step_budget);
  node.field("replay_passes", settings.replay_passes);
  node.field("leaks", settings.leaks);
  node.field("replay_must_hold", settings.replay_must_hold);
  node.field("kernels", settings.kernels);
  node.field("plan", settings.plan);
  node.member("mirror").choice(settings.mirror, mirroring_names);
  node.field("filter", settings.filter);
  node.field("cores", settings.cores);
  node.field("terminal", settings.terminal);
  node.field("weak_memory", settings.weak_memory);
  node.field("remedies", settings.remedies);
}

void transfer(const json::Node& node, BackendInfo& info) {
  node.field("name", info.name);
  node.field("device", info.device);
  node.field("problem", info.problem);
  node.field("fast_graphs", info.fast_graphs);
  node.field("names_causes", info.names_causes);
}

std::string encode(const BackendSettings& settings) { return json::write(settings); }
std::string encode(const BackendInfo& info) { return json::write(info); }

BackendSettings decode_settings(std::string_view text) { return json::read<BackendSettings>(text); }
BackendInfo decode_info(std::string_view text) { return json::read<BackendInfo>(text); }

}  // namespace heisen::protocol
