#include "running.hpp"

using namespace heisen;
using namespace heisen::running;

TEST_CASE("child grids and conditional bodies run in their order, under every policy") {
  for (const Policy policy : {Policy::random, Policy::priority, Policy::in_order}) {
    protocol::BackendSettings settings;
    settings.policy = policy;
    for (const char* name : {"tails", "transfers", "errors"}) expect_clean(run({"children", name}, settings));
    for (const char* name : {"choices", "nested_loops"}) expect_clean(run({"dependencies", name}, settings));
  }
}

TEST_CASE("the checks reach through child launches") {
  const Hazards children{"children", "children.cu"};
  for (const char* name : {"launch_without_barrier", "use_of_results", "stream_of_each_block",
                           "streams_without_event", "child_beside_stream"})
    children.expect_at("the child", name, Kind::stream_race);
  children.expect_at("the child", "child_overrun", Kind::out_of_bounds);
  children.expect_at("the launch", "local_argument", Kind::out_of_bounds);
  children.expect_at("the launch", "shared_argument", Kind::out_of_bounds);
  children.expect("unchecked_launch", Kind::launch_error);
  children.expect("unwritten_argument", Kind::uninitialized_read);
}

TEST_CASE("and through conditional nodes, and what lets a kernel start early") {
  const Hazards dependencies{"dependencies", "dependencies.cu"};
  dependencies.expect_at("the count", "race_in_body", Kind::stream_race);
  dependencies.expect_at("the node", "unset_condition", Kind::uninitialized_read);
  for (const char* name :
       {"programmatic_event", "launch_completion_event", "programmatic_edge", "launch_completion_edge"})
    dependencies.expect_at("the dependent", name, Kind::stream_race);
}
