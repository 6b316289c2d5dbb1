#include "backends/gpu/passes/rewrite.hpp"

#include <algorithm>

#include "backends/gpu/passes/launch_words.hpp"
#include "backends/gpu/passes/twin.hpp"
#include "findings/source_names.hpp"

namespace heisen::gpu {
namespace {

/// Registers are dealt out eight at a time, and 32 a thread still fill a multiprocessor.
void limit_registers(ptx::Function& kernel, std::uint32_t original) {
  const std::uint32_t limit = std::clamp((original + 7) / 8 * 8, 32U, 255U);
  std::erase_if(kernel.directives, [](const ptx::FunctionDirective& directive) {
    return directive.name == "maxnreg" || directive.name == "minnctapersm" || directive.name == "maxntid";
  });
  kernel.directives.push_back({.name = "maxnreg", .values = {limit}});
}

ptx::Module assemble(Twin& twin, const ptx::Module& home, std::vector<ptx::Function> functions) {
  ptx::Module module{.version = home.version, .target = home.target, .address_size = home.address_size};
  std::erase(module.target, "debug");
  module.items.assign(twin.imports.begin(), twin.imports.end());
  module.items.insert(module.items.end(), twin.variables.begin(), twin.variables.end());
  for (const ptx::Function& function : functions)
    if (!function.is_kernel)
      module.items.emplace_back(ptx::Function{.name = function.name,
                                              .results = function.results,
                                              .parameters = function.parameters,
                                              .directives = function.directives});
  for (ptx::Function& function : functions) module.items.emplace_back(std::move(function));
  return module;
}

}  // namespace

SiteLine Site::user_line() const {
  const auto user =
      std::ranges::find_if(frames, [](const auto& frame) { return !findings::is_library_file(frame.file); });
  return user != frames.end() ? *user : frames.empty() ? SiteLine{} : frames.front();
}

void Twin::add_helpers(std::string_view text) {
  for (ptx::Item& item : ptx::parse(fmt::format(".version 7.0 .target sm_75 {}", text)).items)
    helpers.push_back(std::get<ptx::Function>(std::move(item)));
}

std::uint32_t Twin::reserve_scratch(std::uint32_t bytes) {
  scratch_parts.push_back(scratch_bytes);
  scratch_bytes += (bytes + 15) / 16 * 16;
  return scratch_parts.back();
}

bool Twin::has_instruction(std::string_view opcode, std::string_view modifier) const {
  for (const Routine& routine : routines)
    for (std::size_t at = 0; at < routine.size(); ++at)
      if (const auto* found = routine.instruction(at);
          found && found->opcode == opcode && found->has(modifier))
        return true;
  return false;
}

std::size_t Twin::add_probe(Probe::Check check, std::size_t site) {
  result.probes.push_back({check, site});
  return (result.probes.size() - 1) * sizeof(Record);
}

void Twin::report_if(Code& code, Probe::Check check, const Access& access) {
  std::string where = access.offset.empty() ? access.address : access.offset;
  if (access.offset.empty() && access.space == Access::Space::generic) {
    code.add("isspacep.shared %hl_q, {0}; selp.b64 %hl_d3, {1}, 0, %hl_q; or.b64 %hl_d3, %hl_d3, {0};", where,
             Record::shared_bit);
    where = "%hl_d3";
  }
  code.add("@%hl_p st.volatile.global.v2.u64 [%hl_records+{}], {{{}, %hl_who}};",
           add_probe(check, access.site), where);
}

RewrittenKernel rewrite(const RewriteRequest& request) {
  Twin twin = extract(request);
  twin.result.parameters = twin.routines.front().function().parameters.size();
  twin.result.changes_maps =
      twin.has_instruction("tensormap", "replace") || twin.has_instruction("tensormap", "cp_fenceproxy");
  poison_shared_memory(twin);
  poison_heap(twin);
  std::vector<Analysis> analyses;
  for (Routine& routine : twin.routines) {
    Analysis& found = analyses.emplace_back(
        Analysis{routine, find_accesses(twin, routine), find_places(twin, routine), Sampling(routine)});
    found.sampling.add_bypasses(found.accesses);
    add_delays(twin, found);
    check_shared_bounds(twin, routine, found.accesses);
    add_watch(twin, routine, found.sampling, found.accesses);
    poison_absent_lanes(routine);
  }
  hold_async_copies(twin, analyses);
  watch_proxy_fences(twin, analyses);
  watch_products(twin, analyses);
  watch_cluster_exits(twin, analyses);
  // A held store is branched over, so this comes after all else that runs before one.
  hold_bulk_stores(twin, analyses);
  const ptx::Module& home = twin.routines.front().unit();
  std::vector<ptx::Function> functions;
  for (Routine& routine : twin.routines) functions.push_back(std::move(routine).finish());
  functions.insert(functions.end(), twin.helpers.begin(), twin.helpers.end());
  add_context(twin, functions);
  limit_registers(functions.front(), request.registers);
  twin.result.name = request.kernel;
  twin.result.ptx = ptx::print(assemble(twin, home, std::move(functions)));
  return std::move(twin.result);
}

}  // namespace heisen::gpu
