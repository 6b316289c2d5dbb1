#include "findings/finding_json.hpp"

#include "findings/kind_names.hpp"

namespace heisen {

void transfer(const json::Node& node, Kind& kind) { node.choice(kind, findings::kind_names); }

void transfer(const json::Node& node, ThreadPlace& place) {
  node.field("block", place.block);
  node.field("thread", place.thread);
  node.field("barriers_passed", place.barriers_passed);
}

void transfer(const json::Node& node, StackFrame& frame) {
  node.field("file", frame.file);
  node.field("line", frame.line);
  node.field("function", frame.function);
}

static void transfer(const json::Node& node, GridShape& shape) {
  node.field("grid", shape.grid);
  node.field("block", shape.block);
}

void transfer(const json::Node& node, Location& location) {
  node.field("file", location.file);
  node.field("line", location.line);
  node.field("role", location.role);
  node.field("actor", location.actor);
  node.field("kernel", location.kernel);
  node.field("text", location.text);
  node.field("place", location.place);
  node.unless_empty("stack", location.stack);
  node.field("shape", location.shape);
  node.unless_empty("stream", location.stream);
}

static void transfer(const json::Node& node, SourceEdit& edit) {
  static constexpr auto places = std::to_array<std::string_view>({"before", "after", "at"});
  node.field("action", edit.action);
  node.field("file", edit.file);
  node.field("line", edit.line);
  node.member("place").choice(edit.place, places);
  node.unless_empty("code", edit.code);
}

static void transfer(const json::Node& node, Remedy& remedy) {
  node.field("edits", remedy.edits);
  node.field("verified", remedy.verified);
  node.field("text", remedy.text);
}

void transfer(const json::Node& node, Finding& finding) {
  node.field("kind", finding.kind);
  node.member("severity").choice(finding.severity, findings::severity_names);
  node.field("message", finding.message);
  node.field("advice", finding.advice);
  node.field("locations", finding.locations);
  node.field("count", finding.count);
  node.field("again", finding.again);
  node.field("remedy", finding.remedy);
  node.field("follows", finding.follows);
}

}  // namespace heisen
