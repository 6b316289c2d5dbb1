#include "findings/changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "findings/stacks.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

struct Words {
  std::string_view action;  ///< Stored results hold these, so none may change.
  std::string_view name;
  std::string_view code{};
};

/// Indexed by Change.
constexpr auto change_words = std::to_array<Words>({
    {"insert-warp-barrier", "__syncwarp()", "__syncwarp();"},
    {"insert-barrier", "__syncthreads()", "__syncthreads();"},
    {"insert-fence", "__threadfence_block()", "__threadfence_block();"},
    {"insert-fence", "__threadfence()", "__threadfence();"},
    {"insert-warp-barrier", "cuda.syncwarp()", "cuda.syncwarp()"},
    {"insert-barrier", "cuda.syncthreads()", "cuda.syncthreads()"},
    {"insert-fence", "cuda.threadfence_block()", "cuda.threadfence_block()"},
    {"insert-fence", "cuda.threadfence()", "cuda.threadfence()"},

    {"insert-barrier", "this_cluster().sync()", "cooperative_groups::this_cluster().sync();"},
    {"insert-fence", "fence.proxy.async", R"(asm volatile("fence.proxy.async;" ::: "memory");)"},
    {"insert-wait", "cp.async.wait_all", R"(asm volatile("cp.async.wait_all;" ::: "memory");)"},
    {"insert-wait", "cp.async.bulk.commit_group and wait_group.read 0",
     R"(asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");)"},
    {"insert-wait", "cp.async.bulk.commit_group and wait_group 0",
     R"(asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");)"},
    {"insert-wait", "wgmma.wait_group 0",
     R"(asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");)"},
    {"insert-wait", ""},
    {"insert-wait", "cudaGridDependencySynchronize()", "cudaGridDependencySynchronize();"},

    {"make-atomic", "atomicAdd()"},
    {"make-atomic", "atomicAdd() on unsigned long long"},
    {"make-atomic", "atomicMin()"},
    {"make-atomic", "atomicMax()"},
    {"make-atomic", "atomicAnd()"},
    {"make-atomic", "atomicOr()"},
    {"make-atomic", "atomicXor()"},
    {"widen-scope", ""},

    {"order-streams", ""},
    {"insert-wait", ""},
    {"insert-wait", "cudaDeviceSynchronize()", "cudaDeviceSynchronize();"},
});
static_assert(change_words.size() == static_cast<std::size_t>(Change::wait_for_device) + 1);

const Words& words_of(Change change) { return change_words.at(static_cast<std::size_t>(change)); }

std::string name_place(const Edit& edit) {
  constexpr auto places = std::to_array({"before", "after", "at"});
  return fmt::format("{} {}", places.at(static_cast<std::size_t>(edit.place)),
                     name_line(edit.file, edit.line));
}

bool is_plain_insertion(const Edit& edit) {
  return !words_of(edit.change).code.empty() && edit.other.line == 0;
}

std::string word_edit(const Edit& edit) {
  const std::string place = name_place(edit), other = name_line(edit.other.file, edit.other.line);
  const Words& words = words_of(edit.change);
  switch (edit.change) {
    case Change::wait_for_mbarrier:
      return fmt::format(
          "{}, wait on the mbarrier that the copy at {} names, with a parity that starts at 0 and flips each "
          "time",
          place, other);
    case Change::widen_scope: return fmt::format("give the atomic {} device scope", place);
    case Change::order_streams:
      return fmt::format(
          "{}, make its stream wait for what {} has enqueued, with cudaEventRecord and cudaStreamWaitEvent",
          place, other);
    case Change::wait_for_stream: return fmt::format("{}, synchronise the stream of {}", place, other);
    case Change::wait_for_device:
      if (edit.other.line == 0) break;
      return fmt::format("add {} {}, or synchronise only the stream of {} there", words.name, place, other);
    default: break;
  }
  if (is_plain_insertion(edit)) return fmt::format("add {} {}", words.name, place);
  if (!words.code.empty())
    return fmt::format("add {} {}, within the loop at {}, which then needs braces", words.name, place, other);
  const std::string_view atomic = edit.file.ends_with(".py") ? "atomic operation" : words.name;
  if (edit.other.line == 0) return fmt::format("make the update {} one {}", place, atomic);
  return fmt::format("make the read at {} and the write {} one {}", other, place, atomic);
}

std::string word_trial(const Mend& mend) {
  if (!mend.verified) return "This could not be tried in full.";
  const std::string how = mend.schedules == 0
                              ? "on the recorded order of work"
                              : "under " + os::counted(mend.schedules, "schedule", "schedules");
  const std::string part = mend.blocks == 0 ? "" : fmt::format(", on {} of the blocks", mend.blocks);
  return fmt::format(
      "Tried {}{}: the race is gone, and nothing new appears. That speaks of this input, not of the "
      "algorithm.",
      how, part);
}

}  // namespace

Mend join(Mend one, const Mend& other) {
  if (one.edits.empty() && !other.edits.empty()) {
    one.schedules = other.schedules;
    one.blocks = other.blocks;
  }
  for (const Edit& edit : other.edits) {
    if (std::ranges::count(one.edits, edit) == 0) one.edits.push_back(edit);
  }
  one.verified &= other.verified;
  return one;
}

Remedy word(const Mend& mend) {
  Remedy remedy{.verified = mend.verified};
  std::vector<std::string> clauses;
  const Edit* previous = nullptr;
  for (const Edit& edit : mend.edits) {
    const Words& words = words_of(edit.change);
    remedy.edits.push_back(
        {std::string(words.action), edit.file, edit.line, edit.place,
         std::string(is_plain_insertion(edit) || edit.change == Change::wait_for_device ? words.code : "")});
    const bool goes_on = previous != nullptr && is_plain_insertion(*previous) && is_plain_insertion(edit);
    if (goes_on && clauses.back().starts_with(fmt::format("add {} ", words.name))) {
      clauses.back() += " and " + name_place(edit);
    } else if (goes_on && name_place(*previous) == name_place(edit)) {
      clauses.back() += fmt::format(", followed by {}", words.name);
    } else {
      clauses.push_back(word_edit(edit));
    }
    previous = &edit;
  }
  remedy.text = os::join(clauses, "; and ");
  remedy.text += ". " + word_trial(mend);
  return remedy;
}

}  // namespace heisen::findings
