#include "backends/cpu/detectors/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/detectors/inline_assembly.hpp"
#include "backends/cpu/device/code/users_lines.hpp"
#include "findings/source_names.hpp"
#include "findings/stacks.hpp"
#include "support/os/text.hpp"

namespace heisen::detectors {
namespace {

const cpu::Launch& launch_of(const cpu::Task& task) { return std::get<cpu::Launch>(task.submission.work); }

}  // namespace

ThreadPlace place_of(const cpu::Launch& launch, std::uint64_t block, std::uint32_t thread,
                     std::uint32_t barriers_passed) {
  return {launch.block_at(block), cpu::position_in(launch.block, thread), barriers_passed};
}

ThreadPlace place_of(const cpu::Warp& warp, unsigned lane) {
  const cpu::Block& block = *warp.block;
  return place_of(block.grid->launch, block.number, warp.index * cpu::warp_size + lane,
                  block.barriers_passed);
}

std::vector<findings::Frame> frames_of(const cpu::Site& site) {
  std::vector<findings::Frame> frames;
  for (const cpu::CodeLine& line : site.lines()) frames.push_back({*line.file, line.line});
  return frames;
}

Spot locate_site(const cpu::Site& site, const cpu::Task* launch, Act act) {
  Spot location;
  cpu::CodeLine line = cpu::users_line(site);
  if (line.file == nullptr && launch != nullptr && launch->is_launched_by_thread()) {
    location = locate_site(launch->nesting->site, nullptr, act);
  } else if (line.file == nullptr && !site.lines().empty()) {
    if (launch != nullptr) location = launch->submission.call.stack.spot(act);
    location.actor = Actor::unknown;
    if (location.file.empty()) line = site.lines().front();
  }
  if (line.file != nullptr) {
    location = {.file = *line.file,
                .line = line_of_statement(*line.file, line.line),
                .stack = cpu::users_callers(site)};
  }
  location.act = act;
  location.kernel = findings::short_name(site.kernel());
  return location;
}

Spot locate_thread(const cpu::Site& site, const cpu::Task& launch, const ThreadPlace& place, Act act) {
  Spot location = locate_site(site, &launch, act);
  location.actor = Actor::thread;
  location.grid = launch_of(launch).grid;
  location.block = launch_of(launch).block;
  location.place = place;
  return location;
}

Spot locate_step(const cpu::Step& step, Act act) {
  return locate_thread(step.site(), step.grid().task, place_of(step.warp, cpu::first_lane(step.lanes)), act);
}

Spot locate_call(const cpu::HostCall& call, Act act) {
  Spot location = call.stack.spot(act);
  location.actor = Actor::call;
  location.call = call.name;
  return location;
}

Spot locate_launch(const cpu::Task& launch) {
  if (launch.is_launched_by_thread()) {
    Spot location = locate_origin({.site = launch.nesting->site}, Act::launch);
    location.kernel = findings::short_name(launch_of(launch).kernel->info.name);
    return location;
  }
  return launch.submission.call.stack.spot(Act::launch,
                                           findings::short_name(launch_of(launch).kernel->info.name));
}

Spot locate_origin(const cpu::Origin& origin, Act act) {
  if (origin.site.op == nullptr) return locate_call(origin.call, act);
  Spot location = locate_site(origin.site, nullptr, act);
  location.actor = Actor::device_code;
  return location;
}

void add_context(Diagnosis& finding, Spot location) {
  if (!location.file.empty() && std::ranges::count(finding.locations, location) == 0) {
    finding.locations.push_back(std::move(location));
  }
}

void add_allocation(Diagnosis& finding, const cpu::Region& region) {
  const cpu::Allocation* allocation = cpu::as_allocation(region);
  const bool is_nameless = allocation != nullptr && allocation->name.empty();
  Spot made = is_nameless ? locate_origin(allocation->made, Act::allocation) : Spot{};
  if (made.file.empty()) finding.memory = name_region(region);
  add_context(finding, std::move(made));
}

std::string name_region(const cpu::Region& region) {
  const cpu::Allocation* allocation = cpu::as_allocation(region);
  if (!region.name.empty())
    return region.name.starts_with("_Z") ? findings::short_name(region.name) : region.name;
  if (allocation == nullptr) {
    return region.space == cpu::Space::local    ? "local memory"
           : region.space == cpu::Space::shared ? "dynamic shared memory"
                                                : "the kernel's parameters";
  }
  const char* noun = allocation->kind == cpu::MemoryKind::heap      ? "heap block"
                     : allocation->kind == cpu::MemoryKind::managed ? "managed buffer"
                     : allocation->host_visible()                   ? "pinned buffer"
                                                                    : "buffer";
  const Spot made = locate_origin(allocation->made, Act::none);
  if (made.file.empty()) return fmt::format("a {} of {}", noun, count_of(region.bytes, "byte"));
  return fmt::format("the {} from {}", noun, findings::name_origin(made));
}

std::string name_element(const std::string& region_name, std::int64_t offset, std::size_t element_bytes) {
  const auto size = static_cast<std::int64_t>(std::max<std::size_t>(element_bytes, 1));
  if (offset % size != 0) return fmt::format("byte {} of {}", offset, region_name);
  if (region_name.find(' ') == std::string::npos) return fmt::format("{}[{}]", region_name, offset / size);
  return fmt::format("{} {} of {}", size == 1 ? "byte" : "element", offset / size, region_name);
}

std::string name_element(const cpu::Region& region, std::int64_t offset, std::size_t access_bytes) {
  if (region.space == cpu::Space::local) return name_region(region);
  if (region.element_bytes == 0 && !region.name.empty() && offset == 0 && access_bytes == region.bytes) {
    return name_region(region);
  }
  if (region.element_bytes == 0) return name_element(name_region(region), offset, access_bytes);
  const auto size = static_cast<std::int64_t>(region.element_bytes);
  return name_element(name_region(region), offset - (offset % size + size) % size, region.element_bytes);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return os::counted(count, noun, fmt::format("{}s", noun));
}

std::string at_line(const Spot& place) {
  return place.file.empty() ? "" : fmt::format(" at {}:{}", place.file, place.line);
}

std::string name_lanes(cpu::LaneMask lanes) {
  std::string text = std::has_single_bit(lanes) ? "lane " : "lanes ";
  while (lanes != 0) {
    const unsigned first = cpu::first_lane(lanes), last = first + std::countr_one(lanes >> first) - 1;
    text += first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
    lanes &= ~(2 * cpu::lane_bit(last) - 1);
    if (lanes != 0) text += ", ";
  }
  return text;
}

std::uint64_t hash_of(const findings::HostStack& stack) {
  std::uint64_t hash = 0;
  for (std::uint32_t index = 0; index < stack.depth; ++index)
    hash = (hash + stack.frames[index]) * 0x9E3779B97F4A7C15;
  return hash;
}

}  // namespace heisen::detectors
