// The decoder drops nothing unseen: each form that it knows is spoilt in every way, and must then be a gap.
#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "backends/cpu/device/code/ignored.hpp"
#include "backends/cpu/device/code/program.hpp"
#include "support/os/text.hpp"

namespace {

using namespace heisen;

const char* const known_forms = R"(
  ld.u32 r, [d];  ld.global.nc.v2.f32 {r, r}, [d];  ldu.global.u32 r, [d];  ld.volatile.shared.s8 r, [r];
  ld.acquire.sys.global.u64 d, [d];  ld.local.u32 r, [d];  ld.const.u32 r, [d];  ld.param::entry.u64 d, [given];
  ld.global.L1::evict_last.L2::cache_hint.L2::128B.b32 {r}, [d], d;  ld.mmio.relaxed.sys.u32 r, [d];
  st.u32 [d], r;  st.global.cs.v4.b32 [d], {r, r, r, r};  st.release.cta.shared::cta.u32 [r], r;
  atom.add.u32 r, [d], r;  atom.global.gpu.acq_rel.cas.b64 d, [d], d, d;  atom.shared.cluster.exch.b32 r, [r], r;
  atom.add.noftz.f16x2 r, [d], r;  red.global.add.L2::cache_hint.f32 [d], r, d;  red.release.sys.inc.u32 [d], r;
  cvta.to.shared.u64 d, d;  cvta.shared.u64 d, d;  cvta.to.global.u64 d, d;  isspacep.local p, d;
  discard.global.L2 [d], 128;  createpolicy.fractional.L2::evict_first.b64 d, 1.0;
  prefetch.global.L2::evict_last [d];  prefetchu.L1 [d];  applypriority.global.L2::evict_normal [d], 128;  pmevent 1;
  bra.uni end;  brx.idx r, targets;  call.uni callee, ();  ret;  exit;  trap;  nanosleep.u32 r;
  bar.sync 0;  barrier.cta.sync.aligned 1, 64;  barrier.sync 0;  bar.arrive 1, 64;  bar.red.popc.u32 r, 0, p;
  barrier.red.or.pred p, 1, 64, p;  bar.warp.sync r;  activemask.b32 r;
  membar.gl;  membar.cta;  fence.sc.sys;  fence.acq_rel.gpu;  fence.acquire.cluster;  fence.proxy.async;
  fence.proxy.async.shared::cta;  fence.proxy.alias;  fence.mbarrier_init.release.cluster;
  griddepcontrol.wait;  griddepcontrol.launch_dependents;
  shfl.sync.bfly.b32 r|p, r, 1, 31, r;  vote.ballot.sync.b32 r, p, r;  vote.sync.uni.pred p, p, r;
  match.any.sync.b64 r, d, r;  redux.sync.min.s32 r, r, r;  elect.sync _|p, r;
  cp.async.cg.shared.global.L2::256B [r], [d], 16, r;  cp.async.ca.shared::cta.global.L2::cache_hint [r], [d], 4, d;
  cp.async.commit_group;  cp.async.wait_group 1;  cp.async.wait_all;  cp.async.mbarrier.arrive.shared.b64 [r];
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [r], [d], r, [r];
  cp.async.bulk.global.shared::cta.bulk_group [d], [r], r;  cp.async.bulk.wait_group 0;
  cp.async.bulk.wait_group.read 0;  cp.async.bulk.prefetch.L2.global [d], r;
  cp.async.mbarrier.arrive.noinc.b64 [d];  mbarrier.init.shared.b64 [r], r;  mbarrier.inval.b64 [d];
  mbarrier.arrive.b64 d, [d];  mbarrier.arrive_drop.noComplete.shared.b64 d, [r], r;
  mbarrier.arrive.expect_tx.release.cta.shared::cta.b64 _, [r], r;  mbarrier.complete_tx.relaxed.cta.b64 [d], r;
  mbarrier.test_wait.b64 p, [d], d;  mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [r], r, r;
  ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r, r}, [r];  stmatrix.sync.aligned.x1.trans.m8n8.b16 [d], {r};
  movmatrix.sync.aligned.m8n8.trans.b16 r, r;  mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {r, r}, {r}, {r}, {r, r};
  wmma.load.a.sync.aligned.row.m8n8k4.f64 {d}, [d];  wmma.store.d.sync.aligned.col.m8n8k4.global.f64 [d], {d, d}, r;
  wmma.mma.sync.aligned.row.col.m8n8k4.rn.f64.f64.f64.f64 {d, d}, {d}, {d}, {d, d};
  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [r], [d], r, [r], r;
  cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [r], [r], r, [r];
  cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [d], [r], r;
  cp.async.bulk.tensor.2d.shared::cta.global.tile.mbarrier::complete_tx::bytes [r], [d, {r, r}], [r];
  cp.reduce.async.bulk.tensor.1d.global.shared::cta.max.bulk_group [d, {r}], [r];
  st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b64 [r], {d, d}, [r];
  barrier.cluster.arrive;  barrier.cluster.wait.aligned;  mapa.shared::cluster.u32 r, r, r;  getctarank.u64 r, d;
  fence.proxy.tensormap::generic.acquire.gpu [d], 128;  setmaxnreg.inc.sync.aligned.u32 64;
  tensormap.replace.tile.rank.b1024.b32 [d], r;  tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [r], 1, d;
  tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [d], [r], 128;
  wgmma.fence.sync.aligned;  wgmma.commit_group.sync.aligned;  wgmma.wait_group.sync.aligned 1;
  wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {r, r}, d, d, p, 1, -1, 0, 1;
  wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.u8 {r, r, r, r}, {r, r, r, r}, d, 1;
  alloca.u64 d, d, 16;  stacksave.u64 d;  stackrestore.u64 d;
  ld.global.b128 q, [d];  st.relaxed.sys.b128 [d], q;  atom.cas.b128 q, [d], q, q;  mov.b128 {d, d}, q;
  tex.level.a2d.v4.f32.f32 {r, r, r, r}, [d, {r, r, r, r}], r;  tld4.g.2d.v4.u32.f32 {r, r, r, r}|p, [d, {r, r}];
  suld.b.1d.v2.b32.zero {r, r}, [d, {r}];  sust.b.3d.wb.b64.trap [d, {r, r, r, r}], {d};  txq.width.b32 r, [d];
  add.s32 r, r, r;  fma.rn.ftz.f32 r, r, r, r;  cvt.rzi.s32.f32 r, r;  setp.lt.u64 p, d, d;  mov.b64 d, {r, r};
)";

const char* const unmodelled_forms = R"(
  ld.global.b128 d, [d];  ld.global.unified.u32 r, [d];  st.async.shared::cluster.u32 [r], r, [r];
  st.bulk [d], d, 0;  red.async.relaxed.cluster.add.u32 [r], r, [r];  atom.min.f32 r, [d], r;
  tensormap.replace.tile.interleave_layout.b1024.b32 [d], 1;  fence.acquire.sync_restrict::shared::cluster.cluster;
  shfl.down.b32 r, r, 1, 31;  redux.sync.min.abs.f32 r, r, r;  mbarrier.pending_count.b64 r, d;
  cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [r], [d, {r, r, r}], [r], {r};
  cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 [r], [r], r, [r];
  cp.reduce.async.bulk.global.shared::cta.bulk_group.inc.u64 [d], [r], r;  isspacep.const p, d;
  mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {r, r}, {r}, {r}, {r, r};
  wgmma.mma_async.sp.sync.aligned.m64n8k32.f16.f16.f16 {r, r}, d, d, r, 0, p, 1, 1, 0, 0;
  mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {r, r, r, r}, {r, r}, {r, r}, {r, r, r, r};
  mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r, r}, {r, r}, {r, r}, {r, r}, r, 0;
  wmma.mma.sync.aligned.row.col.m8n8k4.rz.f64.f64.f64.f64 {d, d}, {d}, {d}, {d, d};
  sured.b.add.1d.u32.trap [d, {r}], r;  tex.2dms.v4.f32.s32 {r, r, r, r}, [d, {r, r, r, r}];  txq.array_size.b32 r, [d];
  mov.u32 r, %pm0;  mov.u32 r, %envreg3;  mov.u32 r, %aggr_smem_size;
)";

std::vector<ptx::Instruction> instructions_in(const char* text) {
  std::vector<ptx::Instruction> all;
  for (const ptx::Statement& statement : ptx::parse_statements(text))
    all.push_back(std::get<ptx::Instruction>(statement));
  return all;
}

ptx::Module module_with(const std::string& directives = "", const std::string& items = "",
                        const std::string& body = "") {
  return ptx::parse(".version 9.0 .target sm_90 .address_size 64 " + items +
                    " .func callee() { ret; } .entry k(.param .u64 given) " + directives +
                    " { .reg .b32 r; .reg .b64 d; .reg .b128 q; .reg .pred p; targets: .branchtargets end; " +
                    body + " end: }");
}

/// All that an op can do differently.
auto meaning_of(const cpu::Op& op) {
  return std::tuple(op.code, op.variant, op.rows, op.bits, op.target, op.run, op.offset, op.space, op.order,
                    op.scope, op.element_bytes, op.elements, op.is_signed, op.covers_host, op.non_coherent,
                    op.sequential, op.sources_only, op.aligned, op.names_cluster);
}

struct Decoded {
  std::string gap;
  std::vector<decltype(meaning_of({}))> ops;
  std::vector<std::byte> constants;
  cpu::KernelInfo info;
};

Decoded decode_module(ptx::Module module) {
  static cpu::GlobalMemory memory;
  cpu::Program program({std::move(module)}, memory);
  const cpu::Kernel& kernel = *program.find_kernel("k");
  Decoded decoded{os::join(kernel.entry->problems, "; "), {}, {}, kernel.info};
  for (const cpu::Op& op : kernel.entry->ops) {
    decoded.ops.push_back(meaning_of(op));
    for (unsigned row = 0; row < op.row_count; ++row) {
      if (cpu::is_constant(op.rows[row]))
        decoded.constants.push_back(kernel.entry->constants.data()[op.rows[row] - 1]);
    }
  }
  return decoded;
}

Decoded decode_one(const ptx::Instruction& instruction) {
  static const ptx::Module empty = module_with();
  ptx::Module module = empty;
  std::vector<ptx::Statement>& body = std::get<ptx::Function>(module.items.back()).body;
  body.insert(body.end() - 1, instruction);
  return decode_module(std::move(module));
}

bool has_word(std::string_view list, const std::string& word) {
  return std::ranges::count(os::split(list, " "), word) != 0;
}

/// Words that only spell out what holds without them, or what a cluster of one block makes of it.
bool is_default(const ptx::Instruction& form, const std::string& word) {
  if (has_word("ld ldu st", form.opcode))
    return has_word("weak gpu", word) || (word == "nc" && form.opcode == "ldu");
  if (has_word("atom red", form.opcode)) return has_word("relaxed gpu", word);
  if (has_word("mbarrier cp", form.opcode)) return has_word("acq_rel cta cluster tile", word);
  if (has_word("bar barrier", form.opcode)) return has_word("aligned acquire release", word);
  if (form.opcode == "getctarank") return word == "shared::cluster";
  if (form.opcode == "fence" && form.has("release") && word == "mbarrier_init") return true;
  // The fence for all spaces is checked as one for shared memory.
  return form.has("proxy") && has_word("shared::cta shared::cluster", word);
}

}  // namespace

TEST_CASE("known forms decode, and those that are not modelled are gaps by name") {
  for (const ptx::Instruction& form : instructions_in(known_forms)) CHECK(decode_one(form).gap == "");
  for (const ptx::Instruction& form : instructions_in(unmodelled_forms))
    CHECK_MESSAGE(decode_one(form).gap.starts_with("the instruction " + form.spelling()), form.spelling());
}

TEST_CASE("an unknown modifier, in any place, makes a gap") {
  for (const ptx::Instruction& form : instructions_in(known_forms)) {
    for (std::size_t place = 0; place <= form.modifiers.size(); ++place) {
      ptx::Instruction spoilt = form;
      spoilt.modifiers.insert(spoilt.modifiers.begin() + place, "novel");
      CHECK_MESSAGE(decode_one(spoilt).gap.find(".novel") != std::string::npos, spoilt.spelling());
    }
  }
}

TEST_CASE("operands that nothing reads make a gap") {
  for (ptx::Instruction form : instructions_in(known_forms)) {
    if (cpu::is_ignored_instruction(form.opcode) || form.opcode == "createpolicy") continue;
    form.operands.resize(form.operands.size() + 2, {.name = "r"});
    CHECK_MESSAGE(decode_one(form).gap != "", form.spelling());
  }
}

TEST_CASE("a modifier of any instruction, put on any other, changes its ops, makes a gap, or is listed") {
  const std::vector<ptx::Instruction> forms = instructions_in(known_forms);
  std::set<std::string> words;
  for (const char* text : {known_forms, unmodelled_forms}) {
    for (const ptx::Instruction& form : instructions_in(text))
      words.insert(form.modifiers.begin(), form.modifiers.end());
  }
  for (const ptx::Instruction& form : forms) {
    const Decoded plain = decode_one(form);
    for (const std::string& word : words) {
      if (form.has(word) || cpu::is_ignored_modifier(form.opcode, word) || is_default(form, word)) continue;
      ptx::Instruction changed = form;
      changed.modifiers.push_back(word);
      const Decoded other = decode_one(changed);
      CHECK_MESSAGE((other.ops != plain.ops || other.constants != plain.constants), changed.spelling());
    }
  }
}

TEST_CASE("all that is passed over has a reason, and leaves the ops as they are") {
  for (const auto& table :
       {cpu::ignored_instructions(), cpu::ignored_modifiers(), cpu::ignored_directives()}) {
    for (const cpu::Ignored& entry : table) CHECK(entry.reason.ends_with('.'));
  }
  for (const ptx::Instruction& form : instructions_in(known_forms)) {
    ptx::Instruction bare = form;
    std::erase_if(bare.modifiers, [&](const std::string& word) {
      // Without one of these, a copy is no copy, and a policy is an operand too many.
      return cpu::is_ignored_modifier(form.opcode, word) && !has_word("ca cg L2::cache_hint", word);
    });
    CHECK_MESSAGE((decode_one(bare).ops == decode_one(form).ops), form.spelling());
  }
}

TEST_CASE("a directive is consumed, listed, or a gap by name") {
  const Decoded tuned = decode_module(
      module_with(R"(.maxntid 8, 4 .minnctapersm 2 .maxnreg 40 .maxclusterrank 8 .pragma "nounroll";)"));
  CHECK(tuned.gap == "");
  CHECK(tuned.info.max_threads == 32);
  CHECK(decode_module(module_with(".reqntid 64, 2")).info.required_block == cpu::Extent{64, 2, 1});
  CHECK(decode_module(module_with(".reqnctapercluster 2, 3")).info.required_cluster == cpu::Extent{2, 3, 1});
  const Decoded novel = decode_module(module_with(".reqntid 64 .novel"));
  CHECK(novel.gap == "the directive .novel");
  CHECK(novel.info.required_block == cpu::Extent{});
  ptx::Module narrow = module_with(), demoting = module_with();
  narrow.address_size = 32;
  demoting.target.emplace_back("map_f64_to_f32");
  CHECK(decode_module(narrow).gap == "the directive .address_size 32");
  CHECK(decode_module(demoting).gap == "the directive .target map_f64_to_f32");
}

TEST_CASE("so is a variable's attribute") {
  const auto gap_with = [](const std::string& attribute) {
    return decode_module(
               module_with("", ".global .attribute(" + attribute + ") .u32 v;", "ld.global.u32 r, [v];"))
        .gap;
  };
  CHECK(gap_with(".managed") == "");
  CHECK(gap_with(".unified(1, 2)").find(".unified") != std::string::npos);
}
