// Failure rates and their 95% intervals as SVG.
#pragma once

#include <optional>
#include <vector>

#include "heisen/result.hpp"
#include "report/markup.hpp"

namespace heisen::report {

/// From a probability to a place between 0 and 1: linear, or logarithmic when some interval would
/// otherwise be too near 0 to see.
class RateScale {
 public:
  explicit RateScale(const std::vector<Rate>& rates);

  double place(double probability) const;
  bool is_logarithmic() const { return m_decades > 0; }
  /// The probabilities to label, rising.
  std::vector<double> ticks() const;

 private:
  int m_decades = 0;
};

struct RateRow {
  Markup label{};  ///< Empty to go on with the row above.
  std::string condition{};
  std::string_view series{};  ///< "buggy" or "fixed".
  Rate rate{};
  bool provoked = false;
};

/// A row for each rate: its figures, and its interval on an axis that all share.
Markup rate_chart(const std::vector<RateRow>& rows);

struct SweepPoint {
  double value = 0;
  const VariantResult* variant = nullptr;
};

/// One variant's rates along one parameter. `points` rise by value.
Markup sweep_chart(const std::string& parameter, const std::vector<SweepPoint>& points,
                   const RateScale& scale);

}  // namespace heisen::report
