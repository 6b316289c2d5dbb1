#include "backends/cpu/device/schedule/nested_work.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/cpu/device/computation.hpp"

namespace heisen::cpu {
namespace {

bool precedes_sibling(const Task& earlier, const Task& later) {
  const Nesting &one = *earlier.nesting, &other = *later.nesting;
  if (one.round != other.round) return one.round < other.round;
  if (one.lane == other.lane) return one.serial < other.serial;
  const auto entry = std::ranges::lower_bound(later.follows, std::pair{one.lane, one.serial});
  return entry != later.follows.end() && entry->first == one.lane;
}

/// It is a tail launch, and so is each task above it but the root.
bool runs_alone(const Task& task) {
  return !task.nesting || task.nesting->alone_since == task.nesting->ready_at;
}

bool is_pending_launch(const Task& task) {
  return task.is_launched_by_thread() && std::holds_alternative<Launch>(task.submission.work);
}

/// An undefined condition is reported, and taken for 0.
std::uint32_t read_condition(Workbench& bench, Address condition) {
  std::uint32_t value = 0;
  const Elements word = bench.read({"the condition", condition, sizeof value, {{1, sizeof value}}});
  if (word.marks.empty() || word.marks.front() == 0) {
    std::memcpy(&value, word.bytes.data(), sizeof value);
  } else {
    bench.rely_on(word.marks.front(), Reliance::choice);
  }
  return value;
}

}  // namespace

// A chain of tail launches can be too long for recursion.
Nesting::~Nesting() {
  while (parent.use_count() == 1 && parent->nesting) parent = Ticket(std::move(parent->nesting->parent));
}

bool Task::precedes_in_nest(const Task& later) const {
  if (id != later.id)
    return (nesting ? *nesting->root : *this).precedes(later.nesting ? *later.nesting->root : later);
  if (!later.nesting) return false;
  if ((nesting ? nesting->ready_at : 0) < later.nesting->alone_since) return true;
  const Task *one = this, *other = &later, *below = nullptr;
  while (one->depth() > other->depth()) one = one->nesting->parent.get();
  while (other->depth() > one->depth()) other = (below = other)->nesting->parent.get();
  if (one == other) return below != nullptr && below->nesting->round != 0;
  while (one->nesting->parent != other->nesting->parent) {
    one = one->nesting->parent.get();
    other = other->nesting->parent.get();
  }
  return precedes_sibling(*one, *other);
}

NestedWork::NestedWork(Environment& environment, Callback on_ready, Callback on_end)
    : m_environment(environment), m_on_ready(std::move(on_ready)), m_on_end(std::move(on_end)) {
  environment.nested_work = this;
}

Ticket NestedWork::make_child(Task& parent, Submission submission, std::uint64_t lane) {
  auto child = std::make_shared<Task>();
  child->id = parent.id;
  child->submission = std::move(submission);
  child->submission.scrutiny = parent.submission.scrutiny;
  Nesting& nesting = *(child->nesting = std::make_unique<Nesting>());
  nesting.parent = parent.shared_from_this();
  nesting.root = parent.nesting ? parent.nesting->root : &parent;
  nesting.depth = parent.depth() + 1;
  nesting.lane = lane;
  nesting.serial = new_number();
  nesting.alone_since = parent.nesting ? parent.nesting->alone_since : 0;
  std::vector<std::weak_ptr<Task>>& all = nesting.root->descendants;
  if (all.size() == all.capacity()) {
    std::erase_if(all, [](const std::weak_ptr<Task>& task) { return task.expired(); });
    all.reserve(2 * all.size());
  }
  all.push_back(child);
  return child;
}

Ticket NestedWork::make_child(const Step& thread, Work work, std::uint64_t lane,
                              const std::vector<Ticket>& after) {
  Task& parent = thread.grid().task;
  Ticket child =
      make_child(parent, {std::move(work), parent.submission.queue, {}, parent.submission.call}, lane);
  child->nesting->site = thread.site();
  m_pending_launches += is_pending_launch(*child) ? 1 : 0;
  m_environment.announce(thread.grid(), [&](Observer& each) { each.child_made(thread, *child, after); });
  return child;
}

Ticket NestedWork::add_child(const Step& thread, Work work, std::uint64_t lane,
                             const std::vector<Ticket>& after) {
  Ticket child = make_child(thread, std::move(work), lane, after);
  admit(child, m_families[&thread.grid().task], after);
  return child;
}

void NestedWork::add_tail(const Step& thread, Work work) {
  m_families[&thread.grid().task].tails.push_back(make_child(thread, std::move(work), 0, {}));
}

void NestedWork::admit(const Ticket& child, Family& family, const std::vector<Ticket>& after) {
  child->nesting->round = family.round;
  ++family.unfinished;
  m_unfinished[child.get()] = child;
  std::map<std::uint64_t, std::uint64_t> follows;
  const auto follow = [&](std::uint64_t lane, std::uint64_t serial) {
    follows[lane] = std::max(follows[lane], serial);
  };
  for (const Ticket& predecessor : after) {
    if (!predecessor) continue;
    follow(predecessor->nesting->lane, predecessor->nesting->serial);
    for (const auto& [lane, serial] : predecessor->follows) follow(lane, serial);
    if (predecessor->ended) continue;
    predecessor->successors.push_back(child.get());
    ++child->unfinished_predecessors;
  }
  child->follows.assign(follows.begin(), follows.end());
  if (child->unfinished_predecessors == 0) make_ready(*child);
}

void NestedWork::make_ready(Task& child) {
  Nesting& nesting = *child.nesting;
  nesting.ready_at = ++m_moments;
  if (child.is_launched_by_thread() && nesting.round != 0 && runs_alone(*nesting.parent))
    nesting.alone_since = nesting.ready_at;
  m_on_ready(child);
}

bool NestedWork::continue_conditional(Task& node, const Conditional& conditional, Family& family) {
  const Submission& own = node.submission;
  if (!family.condition) {
    if (family.round > 1 && conditional.kind != Conditional::Kind::loop) return false;
    const Computation test{[&family, condition = conditional.condition](Workbench& bench) {
      family.condition = read_condition(bench, condition);
    }};
    admit(make_child(node, {test, own.queue, {}, own.call}, own.queue), family, {});
    return true;
  }
  const std::uint32_t value = *std::exchange(family.condition, std::nullopt);
  const std::size_t chosen = conditional.kind == Conditional::Kind::cases ? value : value != 0 ? 0 : 1;
  if (chosen >= conditional.bodies->size()) return false;
  std::vector<Ticket> made;
  for (const BodyPart& part : (*conditional.bodies)[chosen]) {
    std::vector<Ticket> after;
    for (const std::size_t earlier : part.after) after.push_back(made[earlier]);
    admit(made.emplace_back(make_child(node, {part.work, part.queue, {}, part.call}, part.queue)), family,
          after);
  }
  return true;
}

bool NestedWork::begin_round(Task& parent, Family& family) {
  ++family.round;
  if (const auto* conditional = std::get_if<Conditional>(&parent.submission.work))
    return continue_conditional(parent, *conditional, family);
  if (family.tails.empty()) return false;
  admit(family.tails.front(), family, {});
  family.tails.pop_front();
  return true;
}

void NestedWork::finish(Task& task) {
  if (!task.nesting && !m_families.contains(&task) &&
      !std::holds_alternative<Conditional>(task.submission.work))
    return m_on_end(task);
  m_families[&task].has_own_work = false;
  for (Ticket current = task.shared_from_this();; current = Ticket(current->nesting->parent)) {
    Family& family = m_families.at(current.get());
    while (!family.has_own_work && family.unfinished == 0 && begin_round(*current, family)) {
    }
    if (family.has_own_work || family.unfinished != 0) return;
    m_families.erase(current.get());
    if (!current->nesting) return m_on_end(*current);
    current->ended = true;
    m_pending_launches -= is_pending_launch(*current) ? 1 : 0;
    for (Task* successor : std::exchange(current->successors, {})) {
      if (--successor->unfinished_predecessors == 0) make_ready(*successor);
    }
    m_unfinished.erase(current.get());
    --m_families.at(current->nesting->parent.get()).unfinished;
  }
}

}  // namespace heisen::cpu
