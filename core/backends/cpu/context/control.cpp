// The engine's control interface. Its calls work after a fault, and touch no face's last error.
#include "protocol/control.h"

#include <utility>

#include "backends/cpu/context/entry.hpp"
#include "backends/cpu/device/model.hpp"

namespace heisen::context {
namespace {

const char* keep(std::string text) {
  static std::string& kept = *new std::string;
  return (kept = std::move(text)).c_str();
}

const char* describe() {
  return keep(protocol::encode(
      protocol::BackendInfo{.name = "cpu", .device = cpu::model::name, .names_causes = true}));
}

void configure(const char* settings) {
  enter({}, [&](Context& context) { context.reporter.configure(protocol::decode_settings(settings)); });
}

cpu::Scrutiny scrutiny_in(heisen_phase phase) {
  if (phase == HEISEN_PHASE_TRIAL) return cpu::Scrutiny::full;
  return phase == HEISEN_PHASE_VERIFY ? cpu::Scrutiny::values : cpu::Scrutiny::none;
}

void set_phase(heisen_phase phase) {
  enter({}, [&](Context& context) {
    context.work_queue.set_scrutiny(scrutiny_in(phase));
    if (phase == HEISEN_PHASE_SETUP) context.checker.forget_remedies();
    // From here on it is the engine that looks, not the scenario.
    context.reporter.refusals().error_cleared();
  });
}

void begin_trial(std::uint64_t seed) {
  enter({}, [&](Context& context) {
    context.streams.synchronize_device();
    protocol::BackendSettings settings = context.reporter.settings();
    settings.seed = seed;
    context.device.configure(settings);
  });
}

void name_buffer(const void* buffer, std::size_t element_bytes, const char* name) {
  enter({}, [&](Context& context) {
    context.device.name_allocation(cpu::address_of(buffer), element_bytes, name);
  });
}

void forget_contents(void* buffer, std::size_t bytes, void* stream) {
  enter({"forget_contents"}, [&](Context& context, const cpu::HostCall& call) {
    if (bytes == 0) return;
    context.work_queue.require_health();
    require(context.allocations.check(cpu::address_of(buffer), bytes, true, call) != Place::pageable);
    const cpu::Fill garbage{.to = cpu::address_of(buffer), .width = bytes, .forgets = true};
    context.streams.submit(
        context.streams.at(stream != nullptr ? StreamId{cpu::address_of(stream)} : StreamId::legacy),
        {NodeType::fill, {garbage}, call});
  });
}

const char* collect() {
  std::string records;
  enter({}, [&](Context& context) { records = context.reporter.collect(); });
  return keep(std::move(records));
}

}  // namespace
}  // namespace heisen::context

extern "C" {

const heisen_control* heisen_backend_control() {
  using namespace heisen::context;
  static constexpr heisen_control control{sizeof(heisen_control),
                                          HEISEN_CONTROL_VERSION,
                                          describe,
                                          configure,
                                          set_phase,
                                          begin_trial,
                                          name_buffer,
                                          forget_contents,
                                          collect};
  return &control;
}

int heisen_close_report() {
  using namespace heisen::context;
  if (Context::existing() == nullptr) return 1;
  bool is_open = false, is_halted = false;
  enter({}, [&](Context& context) { is_open = context.journal.is_open(); });
  if (is_open) finish_work();
  enter({}, [&](Context& context) {
    is_halted = context.device.halt().has_value();
    if (!is_open) return;
    context.reporter.collect();
    context.journal.close();
    // The step budget and the schedule start afresh too.
    if (!is_halted) context.device.configure(context.reporter.settings());
  });
  return is_halted ? 0 : 1;
}

}  // extern "C"
