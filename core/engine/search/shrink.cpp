// Greedy shrinking under noise. A smaller plan is kept when it fails nearly as often as the best
// rate seen, which never drops, so small losses do not add up. Points are reduced by delta debugging:
// try each part alone, then without each part, and split finer when neither works.
//
// Any feature that runs the rewritten kernel also shifts its timing, and could be blamed for a race that
// it has nothing to do with. So the first experiment is a control: rewritten, with every feature idle.
// Watch pauses everywhere and so names no line; it is kept only when nothing fails as well without it.
#include "engine/search/shrink.hpp"

#include "findings/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace heisen::search {
namespace {

using protocol::Feature;
using protocol::HoldPoint;
using protocol::Plan;

constexpr double good_enough = 0.98;
constexpr double tolerated_loss = 0.03;
constexpr double notable = 0.2;

class Shrinker {
 public:
  Shrinker(std::span<const HoldPoint> points, const Experiment& experiment, std::uint64_t batch)
      : m_points(points), m_experiment(experiment), m_batch(batch) {}

  Plan run(std::span<const Plan> failing) {
    m_plan = failing.front();
    Plan bare{.features = {Feature::delays}, .density = 0};
    const double by_timing = m_plan.changes_kernels() ? rate_of(bare, 0) : 0;
    if (by_timing >= good_enough) return bare;
    choose_start(failing.first(std::min(failing.size(), most_starts)), by_timing > notable);
    list_points(m_plan);
    // A plan that seldom fails cannot tell a good step from a bad one.
    if (m_rate < 0.5) sharpen();
    if (m_rate == 0) return m_plan;
    drop_features();
    drop_points();
    sharpen();
    return m_plan;
  }

 private:
  /// The first that nearly always fails, in its most telling form; otherwise the one that fails most.
  void choose_start(std::span<const Plan> failing, bool timing_matters) {
    const protocol::Features holding{Feature::delays, Feature::streams};
    protocol::Features unwatched = protocol::Features::all();
    unwatched.set(Feature::watch, false);
    for (Plan plan : failing) {
      plan.features = plan.features & (timing_matters ? holding : unwatched);
      list_points(plan);
      if (!plan.features.empty() && adopt(plan, good_enough)) return;
    }
    for (const Plan& plan : failing)
      if (m_rate < good_enough) adopt(plan, m_rate + 0.01);
  }

  void list_points(Plan& plan) const {
    const std::vector<HoldPoint> held = held_points(plan, m_points);
    plan.points.clear();
    for (const HoldPoint& point : held) plan.points.push_back(point.id);
    // With none listed, the plan would draw its points again.
    for (const bool on_host : {false, true})
      if (std::ranges::count(held, on_host, &HoldPoint::on_host) == 0 && !m_points.empty())
        plan.features.set(on_host ? Feature::streams : Feature::delays, false);
  }

  /// It gives up early on a plan that can no longer reach `needed`.
  double rate_of(const Plan& plan, double needed) {
    Rate total;
    const std::uint64_t step = (m_batch + 3) / 4;
    while (!m_ended && total.trials < m_batch) {
      const Rate part = m_experiment(plan, step);
      m_ended = part.trials == 0;
      total = {total.trials + part.trials, total.failures + part.failures};
      if (static_cast<double>(total.trials - total.failures) > (1 - needed) * static_cast<double>(m_batch))
        return 0;
    }
    return m_ended ? 0 : static_cast<double>(total.failures) / static_cast<double>(total.trials);
  }

  bool adopt(const Plan& candidate, double needed) {
    const double rate = rate_of(candidate, needed);
    if (rate == 0 || rate < needed) return false;
    m_plan = candidate;
    m_rate = std::max(m_rate, rate);
    return true;
  }

  bool adopt_if(const Plan& candidate, double needed) {
    return candidate != m_plan && !candidate.features.empty() && adopt(candidate, needed);
  }

  bool adopt_smaller(Plan candidate) {
    list_points(candidate);
    return adopt_if(candidate, m_rate >= good_enough ? m_rate - tolerated_loss : m_rate * 0.75);
  }

  /// Most failures have one cause, and a wrong guess is soon seen to be wrong.
  void drop_features() {
    constexpr std::array likeliest_first = {Feature::poison, Feature::delays, Feature::streams,
                                            Feature::copies, Feature::guards, Feature::watch};
    for (const Feature feature : likeliest_first) {
      Plan candidate = m_plan;
      candidate.features = m_plan.features & protocol::Features{feature};
      if (adopt_smaller(candidate)) return;
    }
    for (auto feature = likeliest_first.rbegin(); feature != likeliest_first.rend(); ++feature) {
      Plan candidate = m_plan;
      candidate.features.set(*feature, false);
      adopt_smaller(candidate);
    }
  }

  bool try_parts(std::size_t parts, bool alone) {
    const std::vector<protocol::PointId> all = m_plan.points;
    for (std::size_t part = 0; part < parts; ++part) {
      Plan candidate = m_plan;
      candidate.points.clear();
      for (std::size_t i = 0; i < all.size(); ++i)
        if ((i * parts / all.size() == part) == alone) candidate.points.push_back(all[i]);
      if (adopt_smaller(candidate)) return true;
    }
    return false;
  }

  void drop_points() {
    for (std::size_t parts = 2; m_plan.points.size() > 1 && !m_ended;) {
      parts = std::min(parts, m_plan.points.size());
      if (try_parts(parts, true)) {
        parts = 2;
      } else if (parts == 2 || !try_parts(parts, false)) {
        if (parts == m_plan.points.size()) return;
        parts *= 2;
      }
    }
  }

  /// Hill climbing over the plan's shape.
  void sharpen() {
    const auto vary = [&](Feature feature, auto Plan::*field, auto value) {
      Plan candidate = m_plan;
      candidate.*field = value;
      if (m_rate < good_enough && m_plan.features.has(feature)) adopt_if(candidate, m_rate + 0.01);
    };
    for (const int byte : {0xFF, 0x7F, 0x01, 0x00}) vary(Feature::poison, &Plan::poison_byte, byte);
    vary(Feature::streams, &Plan::hold_ns, std::min(m_plan.hold_ns * 4, Plan::max_hold_ns));
    for (int round = 0; round < 2; ++round) {
      vary(Feature::delays, &Plan::delay_ns, std::min(m_plan.delay_ns * 3, Plan::max_delay_ns));
      for (const protocol::Unit unit : {protocol::Unit::warp, protocol::Unit::lane, protocol::Unit::block})
        vary(Feature::delays, &Plan::unit, unit);
      for (const std::uint32_t share : {100U, 50U, 20U}) vary(Feature::delays, &Plan::share, share);
    }
  }

  Plan m_plan;
  std::span<const HoldPoint> m_points;
  const Experiment& m_experiment;
  std::uint64_t m_batch;
  double m_rate = 0;
  bool m_ended = false;
};

std::string place_of(const HoldPoint& point) {
  const Spot& at = point.location;
  if (at.file.empty())
    return fmt::format("a {}{}", findings::word(at.act), at.kernel.empty() ? "" : " in " + at.kernel);
  return fmt::format("line {} of {} (the {})", at.line, at.file.substr(at.file.rfind('/') + 1),
                     findings::word(at.act));
}

std::string listed(const std::vector<std::string>& parts) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i)
    text += (i == 0 ? "" : i + 1 == parts.size() ? " and " : ", ") + parts[i];
  return text;
}

}  // namespace

std::vector<HoldPoint> held_points(const Plan& plan, std::span<const HoldPoint> points) {
  std::vector<HoldPoint> held;
  for (const HoldPoint& point : points)
    if (plan.features.has(point.on_host ? Feature::streams : Feature::delays) && plan.holds_back(point.id))
      held.push_back(point);
  return held;
}

Plan shrink(std::span<const Plan> failing, std::span<const HoldPoint> points, const Experiment& experiment,
            std::uint64_t batch) {
  return Shrinker(points, experiment, batch).run(failing);
}

std::string describe(const Plan& plan, std::span<const HoldPoint> points, Rate rate,
                     std::string_view trials_word) {
  constexpr std::size_t most_named = 4;
  const std::vector<HoldPoint> held = held_points(plan, points);
  std::vector<std::string> places, causes;
  for (const HoldPoint& point : std::span(held).first(std::min(held.size(), most_named)))
    places.push_back(place_of(point));
  if (held.size() > most_named) places.push_back(fmt::format("{} more", held.size() - most_named));
  if (!places.empty()) causes.push_back("holding back " + listed(places));
  if (plan.features.has(Feature::poison))
    causes.push_back(plan.poison_byte < 0
                         ? "poisoning undefined values"
                         : fmt::format("filling undefined values with 0x{:02X}", plan.poison_byte));
  if (plan.features.has(Feature::copies))
    causes.emplace_back("keeping asynchronous copies back until their waits");
  if (plan.features.has(Feature::watch)) causes.emplace_back("pausing after accesses");
  if (causes.empty())
    causes.emplace_back(plan.features.has(Feature::guards) ? "adding guard bands"
                                                           : "the timing of rewritten kernels alone");
  return fmt::format("{} makes it fail in {} of {} {}", listed(causes), rate.failures, rate.trials,
                     trials_word);
}

}  // namespace heisen::search
