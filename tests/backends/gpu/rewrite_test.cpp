#include "backends/gpu/passes/rewrite.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "backends/gpu/passes/diagnose.hpp"
#include "findings/wording.hpp"
#include "support/os/files.hpp"

namespace heisen::gpu {
namespace {

using Check = Probe::Check;

RewrittenKernel rewritten(std::span<const ptx::Module> units, const std::string& kernel = "k") {
  return rewrite({units, kernel, [](const std::string& name) { return name[0] != '$'; }, 32});
}

ptx::Module module_with(const std::string& body, const std::string& before = "") {
  return ptx::parse(".version 8.3 .target sm_90a .address_size 64 .file 1 \"a.cu\" " + before + R"(
    .visible .entry k(.param .u64 p) {
      .reg .pred %p; .reg .b16 %h<4>; .reg .b32 %r<9>; .reg .f32 %f<5>; .reg .b64 %d<4>; .reg .b128 %q;
      .shared .align 16 .b8 a[64]; .shared .align 16 .b8 b[64];
      .loc 1 5 0
      ld.param.u64 %d0, [p]; mov.u32 %r0, %tid.x; setp.eq.u32 %p, %r0, 0;)" +
                    body + " ret; }");
}

RewrittenKernel rewritten(const std::string& body, const std::string& before = "") {
  const ptx::Module module = module_with(body, before);
  return rewritten({&module, 1});
}

void require_assembles(const RewrittenKernel& kernel) {
  const os::TemporaryFolder folder;
  os::replace_file(folder.path() + "/k.ptx", kernel.ptx);
  INFO(kernel.name);
  REQUIRE(std::system(("'" PTXAS "' -arch=sm_90a -O1 -o /dev/null '" + folder.path() + "/k.ptx'").c_str()) ==
          0);
}

std::size_t count(const RewrittenKernel& kernel, Check check) {
  return std::ranges::count(kernel.probes, check, &Probe::check);
}

TEST_CASE("every kernel of the subjects assembles after all the passes, with and without -G") {
  for (const char* path : {SUBJECTS_PTX, SUBJECTS_DEBUG_PTX}) {
    const ptx::Module module = ptx::parse(os::read_file(path));
    std::set<Check> checks;
    for (const ptx::Item& item : module.items) {
      const auto* function = std::get_if<ptx::Function>(&item);
      if (function == nullptr || !function->is_kernel) continue;
      const RewrittenKernel kernel = rewritten({&module, 1}, function->name);
      require_assembles(kernel);
      CHECK(kernel.ptx ==
            rewritten({&module, 1}, function->name).ptx);  // The driver's cache goes by the text.
      for (const Probe& probe : kernel.probes) checks.insert(probe.check);
    }
    CHECK(checks.size() == 6);
  }
}

TEST_CASE("accesses of every width and form are watched") {
  const RewrittenKernel kernel = rewritten(R"(
    ld.global.s8 %r1, [%d0]; st.global.v4.u8 [%d0+4], {%h0, %h1, %h2, %h3}; @!%p st.u16 [%d0+8], 7;
    ld.global.nc.v2.f32 {%f0, _}, [%d0+16]; st.f32 [%d0+24], 0f3F800000; st.f64 [%d0+32], 0d3FF0000000000000;
    ld.b128 %q, [%d0+48]; st.shared.b128 [a], %q; ld.shared.v2.u64 {%d1, %d2}, [b+16];)");
  CHECK(count(kernel, Check::value_changed) == 9);
  require_assembles(kernel);
}

TEST_CASE("the part of a widened load that the source never asked for is not watched") {
  const auto watched_registers = [](const std::string& pragma) {
    const RewrittenKernel kernel = rewritten(pragma + "ld.shared.v2.u32 {%r7, %r8}, [a];");
    require_assembles(kernel);
    std::string names;
    // Watch copies what it will compare.
    for (const char* name : {"%r7", "%r8"})
      if (kernel.ptx.find(std::string("%hl_raw, ") + name) != std::string::npos) names += name;
    return names;
  };
  CHECK(watched_registers("") == "%r7%r8");
  CHECK(watched_registers(R"(.pragma "used_bytes_mask 15";)") == "%r7");
  CHECK(watched_registers(R"(.pragma "used_bytes_mask 240";)") == "%r8");
}

TEST_CASE("strong and private accesses are not watched, and strong ones can be delayed") {
  const RewrittenKernel kernel = rewritten(R"(.local .b32 mine; st.local.u32 [mine], 1;
    ld.volatile.global.u32 %r1, [%d0]; st.release.gpu.u32 [%d0], 1; atom.add.u32 %r1, [%d0], 1;)");
  CHECK(kernel.probes.empty());
  CHECK(kernel.points.size() == 2);
}

TEST_CASE("the wait at which a held copy lands can be delayed") {
  const RewrittenKernel kernel =
      rewritten("cp.async.ca.shared.global [a], [%d0], 4; .loc 1 9 0 cp.async.wait_all;");
  REQUIRE(kernel.points.size() == 2);
  const Spot wait = location_of(kernel, kernel.sites.at(kernel.point_sites[1]));
  CHECK(wait.act == Act::wait);
  CHECK(wait.line == 9);
  CHECK(kernel.ptx.rfind("nanosleep") < kernel.ptx.rfind("call hl_release_copies"));
  require_assembles(kernel);
}

TEST_CASE("loads share a wait only if nothing between them could change memory or skip one") {
  const auto waits = [](const std::string& between) {
    const RewrittenKernel kernel =
        rewritten("ld.global.u32 %r1, [%d0];" + between + " ld.global.u32 %r2, [%d0+4];");
    require_assembles(kernel);
    CHECK(count(kernel, Check::value_changed) == 2);
    const std::string_view wait = ", %hl_wait_mask;";
    return kernel.ptx.find(wait) == kernel.ptx.rfind(wait) ? 1 : 2;
  };
  CHECK(waits("add.u32 %r1, %r1, 1;") == 1);
  for (const std::string between : {"bar.sync 0;", "membar.gl;", "red.global.add.u32 [%d0], 1;",
                                    "st.shared::cluster.u32 [a], 1;", "@%p", "@%p ret;"}) {
    CAPTURE(between);
    CHECK(waits(between) == 2);
  }
}

TEST_CASE("a store is an update only if nothing orders it after the load") {
  CHECK(count(rewritten("ld.u32 %r1, [%d0]; st.u32 [%d0], 1;"), Check::lost_update) == 1);
  CHECK(count(rewritten("ld.u32 %r1, [%d0]; bar.warp.sync -1; st.u32 [%d0], 1;"), Check::lost_update) == 0);
  CHECK(count(rewritten("@%p bra over; ld.u32 %r1, [%d0]; over: st.u32 [%d0], 1;"), Check::lost_update) == 0);
}

TEST_CASE("bounds are checked only where the array is certain") {
  const auto array = [](const std::string& address) {
    return rewritten(address + " st.shared.u32 [%r1], 0;").sites.at(0).array;
  };
  CHECK(array("mov.u32 %r2, b; mad.lo.u32 %r1, %r0, 4, %r2;") == "b");
  CHECK(array("mov.u32 %r1, a; again: add.u32 %r1, %r1, 4; @%p bra again;") == "a");
  CHECK(array("mov.u32 %r1, a; @%p mov.u32 %r1, b;").empty());
  CHECK(array("mov.u32 %r2, a; mov.u32 %r3, b; sub.u32 %r3, %r3, %r2; add.u32 %r1, %r2, %r3;").empty());
}

TEST_CASE("instructions that no pass knows come through unharmed") {
  const std::vector<std::string> unknown = {
      "tex.2d.v4.f32.f32 {%f1, %f2, %f3, %f4}, [%d0, {%f0, %f0}];", "wgmma.fence.sync.aligned;",
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f1, %f2, %f3, %f4}, %d0, %d0, 1, 1, 1, 0, 0;",
      "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [a], [%d0, {%r0}], [b];"};
  std::string body;
  for (const std::string& instruction : unknown) body += instruction + "st.f32 [%d0], %f1;";
  const RewrittenKernel kernel = rewritten(body);
  for (const std::string& instruction : unknown) CHECK(kernel.ptx.find(instruction) != std::string::npos);
  require_assembles(kernel);
}

TEST_CASE("bulk stores of every form are held, but for reductions and beside changed maps") {
  const auto held = [](const std::string& body) {
    const RewrittenKernel kernel =
        rewritten(body + "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;");
    require_assembles(kernel);
    return kernel.ptx.find("hl_release_stores") != std::string::npos;
  };
  const std::string box =
      "@%p cp.async.bulk.tensor.5d.global.shared::cta.bulk_group.L2::cache_hint [%d0, {%r0, 1, %r1, %r2, "
      "%r3}], [a+16], %d1;";
  CHECK(held("cp.async.bulk.global.shared::cta.bulk_group [%d0+16], [%r1], %r2;"));
  CHECK(held(box));
  CHECK_FALSE(held(box + "tensormap.replace.tile.global_address.global.b1024.b64 [%d0], %d1;"));
  CHECK_FALSE(held("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%d0], [a], 16;"));
}

TEST_CASE("matrix moves, copies, products, other blocks' memory and triggers can be delayed") {
  for (const char* instruction :
       {"ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [a];",
        "stmatrix.sync.aligned.m8n8.x1.b16 [%d0], {%r1};",
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [a], [%d0], 16, [b];",
        "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r1], [a], 16, [%r1];",
        "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%r1, %r2, %r3, %r4}, %d0, %d0, %p;",
        "ld.shared::cluster.u32 %r2, [%r1];", "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r1];",
        "st.async.mbarrier::complete_tx::bytes.u32 [%d0], %r2, [%d0];",
        "griddepcontrol.launch_dependents;"}) {
    INFO(instruction);
    const RewrittenKernel kernel =
        rewritten(std::string("mapa.shared::cluster.u32 %r1, %r0, 1;") + instruction);
    CHECK(kernel.points.size() == 1);
    require_assembles(kernel);
  }
}

TEST_CASE("variables are reached through the launch, unless a register hides their name") {
  const RewrittenKernel kernel =
      rewritten("ld.const.u32 %r1, [table+4]; mov.u64 %d1, table+8; { .reg .b32 n; mov.u32 n, 1; }",
                ".const .align 4 .b32 table[4]; .global .b32 n;");
  CHECK(kernel.variables == std::vector<std::string>{"table"});
  require_assembles(kernel);
}

TEST_CASE("units that were linked keep their private names apart") {
  const std::string text = ".global .b8 $str[2] = {65, 0};";
  const ptx::Module units[] = {
      module_with("mov.u64 %d1, $str; call f;", text + ".extern .func f();"),
      ptx::parse(".version 8.3 .target sm_90a " + text +
                 ".visible .func f() { .reg .b32 r; ld.global.u8 r, [$str]; ret; }")};
  const RewrittenKernel kernel = rewritten(units);
  CHECK(kernel.ptx.find("[$str$1]") != std::string::npos);
  require_assembles(kernel);
}

TEST_CASE("what cannot be rewritten safely is not covered, with the reason") {
  const auto refused = [](const char* body, const char* before, const char* why) {
    CHECK_THROWS_WITH_AS(rewritten(body, before), doctest::Contains(why), UnsafeToRewrite);
  };
  refused("call f;", ".func f() { call f; ret; }", "recursive");
  refused("mov.u64 %d1, f;", ".func f() { ret; }", "function pointers");
  refused("call f;", ".extern .func f();", "it calls f");
}

std::vector<Diagnosis> sighted(const RewrittenKernel& kernel, const std::set<Check>& checks,
                               std::uint64_t where) {
  std::vector<Record> records;
  for (const Probe& probe : kernel.probes)
    records.push_back({where, 5, 33, static_cast<std::uint16_t>(checks.contains(probe.check) ? 1 : 0)});
  return diagnose(kernel, records,
                  {[](std::uint64_t) { return BufferView{1000, 40, 4, "bins", {}, true}; },
                   [](std::uint16_t) {
                     return LaunchView{{4, 2, 1}, {64, 1, 1}};
                   }});
}

TEST_CASE("records become findings with the CPU back end's severities") {
  const RewrittenKernel kernel = rewritten("st.global.u32 [%d0], 1;");
  const Diagnosis equal = sighted(kernel, {Check::same_address}, 1008).at(0);
  CHECK(equal.severity == Severity::warning);
  CHECK(equal.message.starts_with("on bins[2] (4 bytes)"));
  CHECK(findings::word(equal.locations.at(0)).actor == "block (1,1), thread 33");
  CHECK(equal.locations.at(0).line == 5);
  const std::vector<Diagnosis> different = sighted(kernel, {Check::same_address, Check::value_changed}, 1008);
  REQUIRE(different.size() == 1);
  CHECK(different[0].kind == Kind::global_race);
  CHECK(different[0].severity == Severity::error);
}

TEST_CASE("the other side of a race is named only when it is certain") {
  const auto other_side = [](const std::string& body) {
    return sighted(rewritten(body), {Check::value_changed}, 0).at(0).locations.at(1);
  };
  const std::string shared = "ld.shared.u32 %r1, [a]; .loc 1 8 0 st.shared.u32 [a], 1; .loc 1 9 0 ";
  CHECK(other_side(shared + "st.shared.u32 [b], 1; st.global.u32 [%d0], 1;").line == 8);
  CHECK(other_side(shared + "st.shared.u32 [a+4], 1;").act == Act::unseen_write);
  CHECK(other_side(shared + "st.u32 [%d0], 1;").act == Act::unseen_write);
  CHECK(other_side(shared + "stmatrix.sync.aligned.m8n8.x1.b16 [%d0], {%r1};").act == Act::unseen_write);
  CHECK(other_side("ld.global.u32 %r1, [%d0]; st.global.u32 [%d0], 1;").act == Act::unseen_write);
}

TEST_CASE("a race that CUB makes on purpose is no finding, and the same in a user's functor is") {
  RewrittenKernel kernel = rewritten("ld.global.u32 %r1, [%d0]; atom.global.exch.b32 %r1, [%d0], 1;");
  kernel.name = "_ZN3cub23DeviceSelectSweepKernelEv";
  for (Site& site : kernel.sites) site.frames = {{"/opt/include/cub/agent/agent_select_if.cuh", 1}};
  CHECK(sighted(kernel, {Check::value_changed}, 1008).empty());
  kernel.sites[0].frames.insert(kernel.sites[0].frames.begin(), {"mine.cu", 4});
  CHECK(sighted(kernel, {Check::value_changed}, 1008).size() == 1);
}

TEST_CASE("data that only looks like a guard band is no finding") {
  const RewrittenKernel kernel = rewritten("ld.global.u32 %r1, [%d0];");
  CHECK(sighted(kernel, {Check::guard_value}, 1036).empty());
  CHECK(sighted(kernel, {Check::guard_value}, 1040).at(0).message == "in a read of bins[10]");
  CHECK(sighted(kernel, {Check::guard_value}, 996).at(0).message == "in a read of bins[-1]");
}

}  // namespace
}  // namespace heisen::gpu
