#include "backends/cpu/detectors/races/clock.hpp"

#include <algorithm>

namespace heisen::detectors {
namespace {

using Node = Clock::Node;
using Link = boost::intrusive_ptr<const Node>;

constexpr unsigned digit_bits = 3, fanout = 1 << digit_bits;

struct Leaf final : Node {
  Leaf(WarpId warp, const cpu::PerLane<Time>& known) : Node(warp, 0), times(known) {}
  cpu::PerLane<Time> times;
};

/// Levels at which it would have one child are left out.
struct Branch final : Node {
  Branch(WarpId key, unsigned level, std::array<Link, fanout> below)
      : Node(key, level), children(std::move(below)) {}
  std::array<Link, fanout> children;
};

const Leaf& leaf(const Node& node) { return static_cast<const Leaf&>(node); }
const Branch& branch(const Node& node) { return static_cast<const Branch&>(node); }

WarpId first_warp(const Node& node) { return node.prefix << (node.height * digit_bits); }
bool covers(const Node& node, WarpId warp) { return warp >> (node.height * digit_bits) == node.prefix; }
unsigned digit(WarpId warp, unsigned height) { return (warp >> ((height - 1) * digit_bits)) % fanout; }

/// Returns one of its arguments whenever that holds all there is to know, so that sharing lasts.
Link join_nodes(const Link& one, const Link& other) {
  if (!one || one == other) return other;
  if (!other) return one;
  if (one->height < other->height) return join_nodes(other, one);

  std::array<Link, fanout> children;
  const WarpId here = first_warp(*one), there = first_warp(*other);
  if (!covers(*one, there)) {
    const auto height = static_cast<unsigned>(std::bit_width(here ^ there) + digit_bits - 1) / digit_bits;
    children[digit(here, height)] = one;
    children[digit(there, height)] = other;
    return new Branch(here >> (height * digit_bits), height, std::move(children));
  }
  if (one->height == 0) {
    cpu::PerLane<Time> times;
    std::ranges::transform(leaf(*one).times, leaf(*other).times, times.begin(),
                           [](Time a, Time b) { return std::max(a, b); });
    return times == leaf(*other).times ? other
           : times == leaf(*one).times ? one
                                       : Link(new Leaf(here, times));
  }
  children = branch(*one).children;
  if (other->height < one->height) {
    Link& child = children[digit(there, one->height)];
    child = join_nodes(child, other);
  } else {
    for (unsigned index = 0; index < fanout; ++index) {
      const Link& added = branch(*other).children[index];
      if (added && added != children[index]) children[index] = join_nodes(children[index], added);
    }
    if (children == branch(*other).children) return other;
  }
  return children == branch(*one).children ? one
                                           : Link(new Branch(one->prefix, one->height, std::move(children)));
}

WarpId first_known_below(const Link& node, WarpId from) {
  if (!node || (first_warp(*node) < from && !covers(*node, from))) return no_warp;
  if (node->height == 0) return node->prefix;
  for (const Link& child : branch(*node).children) {
    if (const WarpId found = first_known_below(child, from); found != no_warp) return found;
  }
  return no_warp;
}

}  // namespace

Clock::Clock(WarpId warp, cpu::LaneMask lanes, Time time) {
  if (time == 0 || lanes == 0) return;
  cpu::PerLane<Time> times{};
  cpu::for_lanes(lanes, [&](unsigned lane) { times[lane] = time; });
  m_root = new Leaf(warp, times);
}

Time Clock::time_of(WarpId warp, unsigned lane) const {
  for (const Node* node = m_root.get(); node != nullptr && covers(*node, warp);) {
    if (node->height == 0) return leaf(*node).times[lane];
    node = branch(*node).children[digit(warp, node->height)].get();
  }
  return 0;
}

WarpId Clock::first_known(WarpId from) const { return first_known_below(m_root, from); }

void Clock::join_different(const Clock& other) { m_root = join_nodes(m_root, other.m_root); }

}  // namespace heisen::detectors
