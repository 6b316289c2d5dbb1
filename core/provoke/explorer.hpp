#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "control/messages.hpp"
#include "gpu/plan.hpp"
#include "heisen/options.hpp"

namespace heisen::provoke {

/// What --provoke asks for: the features that plans may use, or one exact plan.
struct Request {
  gpu::Features allowed{};
  std::optional<gpu::Plan> exact{};

  /// Throws UsageError.
  static Request of(const Options& options);
};

/// Proposes plans of many shapes, since a delay that exposes one bug hides another. Most plans have
/// all the allowed features that only observe or poison.
class Explorer {
 public:
  /// `scale` is the typical length of a hold: a process needs longer ones than a trial does.
  Explorer(Request request, std::uint64_t seed, std::uint32_t hold_scale_ns);

  /// Plan 0 holds nothing back. Later ones take the points learnt so far in turn, or draw a share of all.
  gpu::Plan plan(std::uint64_t index) const;
  void learn(std::span<const control::HoldPoint> points);

  const std::vector<control::HoldPoint>& points() const { return m_points; }

 private:
  void add_point_in_turn(gpu::Plan& plan, bool on_host, std::uint64_t turn) const;

  Request m_request;
  std::uint64_t m_seed;
  std::uint32_t m_hold_scale_ns;
  std::vector<control::HoldPoint> m_points;  ///< The most promising first.
};

}  // namespace heisen::provoke
