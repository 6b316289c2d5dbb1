#pragma once

#include "engine/protocol.hpp"
#include "registry/plugin.hpp"

namespace heisen::worker {

/// Runs the job's trials, and answers with their pieces.
void run_job(const engine::Job& job, const registry::Plugin& plugin, engine::Channel& channel);

}  // namespace heisen::worker
