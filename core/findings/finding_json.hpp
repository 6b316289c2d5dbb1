// A finding as JSON, the same in reports and between the library and a worker.
#pragma once

#include "heisen/finding.hpp"
#include "support/json/archive.hpp"

namespace heisen {

void transfer(const json::Node& node, Kind& kind);
void transfer(const json::Node& node, ThreadPlace& place);
void transfer(const json::Node& node, StackFrame& frame);
void transfer(const json::Node& node, Location& location);
void transfer(const json::Node& node, Finding& finding);

}  // namespace heisen
