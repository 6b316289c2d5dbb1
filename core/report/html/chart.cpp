#include "report/html/chart.hpp"

#include <algorithm>
#include <cmath>

#include "report/html/parts.hpp"

namespace heisen::report {
namespace {

constexpr double smallest_linear = 0.02;

double estimate(Rate rate) { return static_cast<double>(rate.failures) / static_cast<double>(rate.trials); }

/// As rate_text words it: with no failure, the one-sided bound.
Interval drawn_interval(Rate rate) {
  return rate.failures == 0 ? Interval{0, failure_bound(rate)} : failure_interval(rate);
}

std::string tick_text(double probability) { return fmt::format("{:g}%", 100 * probability); }

std::string described(Rate rate) { return fmt::format("{} failed: {}", count_text(rate), rate_text(rate)); }

Markup interval_bar(const RateRow& row, const RateScale& scale) {
  if (row.rate.trials == 0) return Markup("<span></span>");
  const auto x = [&](double probability) { return 100 * scale.place(probability); };
  const Interval interval = drawn_interval(row.rate);
  Markup marks;
  for (const double tick : scale.ticks())
    marks.add(R"(<line class="grid" x1="{0:.2f}%" x2="{0:.2f}%" y2="100%"/>)", x(tick));
  marks.add(R"(<line class="interval" x1="{:.2f}%" x2="{:.2f}%" y1="50%" y2="50%"/>)", x(interval.low),
            x(interval.high));
  if (row.rate.failures > 0)
    marks.add(R"(<circle class="point" cx="{:.2f}%" cy="50%" r="4.5"/>)", x(estimate(row.rate)));
  return Markup(R"(<svg class="bar {} {}" role="img"><title>{}</title>{}</svg>)", row.series,
                row.provoked ? "provoked" : "plain", described(row.rate), marks);
}

Markup axis(const RateScale& scale) {
  Markup labels;
  for (const double tick : scale.ticks())
    labels.add(R"(<text x="{:.2f}%" y="14">{}</text>)", 100 * scale.place(tick), tick_text(tick));
  return Markup(
      R"(<div class="rate axis"><span>Failure rate, 95% interval{}</span><svg class="bar" aria-hidden="true">{}</svg></div>)",
      scale.is_logarithmic() ? ", log scale" : "", labels);
}

/// In the units of the sweep's viewBox.
struct Frame {
  static constexpr double left = 58, right = 312, top = 10, bottom = 122;
  std::size_t points;
  const RateScale& scale;

  double x(std::size_t index) const { return left + (right - left) * (index + 0.5) / points; }
  double y(double probability) const { return bottom - (bottom - top) * scale.place(probability); }
};

Markup sweep_series(const std::vector<SweepPoint>& points, bool provoked, const Frame& frame) {
  const bool paired = std::ranges::any_of(
      points, [](const SweepPoint& point) { return point.variant->provoked.has_value(); });
  const double shift = !paired ? 0 : std::min(4.0, 40.0 / points.size()) * (provoked ? 1 : -1);
  Markup marks;
  std::string path;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Rate rate = provoked ? points[i].variant->provoked.value_or(Rate{}) : points[i].variant->rate();
    if (rate.trials == 0) continue;
    const double x = frame.x(i) + shift;
    const Interval interval = drawn_interval(rate);
    path += fmt::format("{:.1f},{:.1f} ", x, frame.y(estimate(rate)));
    marks.add(
        R"(<g><title>{0}, {1}: {2}</title><line class="interval" x1="{3:.1f}" x2="{3:.1f}" y1="{4:.1f}" y2="{5:.1f}"/>)",
        points[i].value, provoked ? "provoked" : "plain", described(rate), x, frame.y(interval.low),
        frame.y(interval.high));
    if (rate.failures > 0)
      marks.add(R"(<circle class="point" cx="{:.1f}" cy="{:.1f}" r="3.5"/>)", x, frame.y(estimate(rate)));
    marks.add("</g>");
  }
  if (marks.empty()) return marks;
  return Markup(R"(<g class="{}"><polyline class="trend" points="{}"/>{}</g>)",
                provoked ? "provoked" : "plain", path, marks);
}

}  // namespace

RateScale::RateScale(const std::vector<Rate>& rates) {
  double smallest = 1;
  for (const Rate rate : rates) {
    if (rate.trials > 0)
      smallest = std::min(smallest, rate.failures > 0 ? estimate(rate) : failure_bound(rate));
  }
  if (smallest < smallest_linear) m_decades = static_cast<int>(std::ceil(-std::log10(smallest / 3)));
}

double RateScale::place(double probability) const {
  if (!is_logarithmic()) return probability;
  return probability > 0 ? std::max(0.0, 1 + std::log10(probability) / m_decades) : 0;
}

std::vector<double> RateScale::ticks() const {
  if (!is_logarithmic()) return {0, 0.25, 0.5, 0.75, 1};
  std::vector<double> ticks;
  const int step = (m_decades + 3) / 4;
  for (int decade = m_decades / step * step; decade >= 0; decade -= step)
    ticks.push_back(std::pow(10, -decade));
  return ticks;
}

Markup rate_chart(const std::vector<RateRow>& rows) {
  std::vector<Rate> rates(rows.size());
  std::ranges::transform(rows, rates.begin(), &RateRow::rate);
  const RateScale scale(rates);
  Markup body;
  for (const RateRow& row : rows) {
    if (!row.label.empty())
      body.add(R"({}<div class="group"><div class="label">{}</div><div>)",
               body.empty() ? Markup() : Markup("</div></div>"), row.label);
    body.add(R"(<div class="rate"><span><i>{}</i> <b>{}</b> <span class="faint">{}</span></span>{}</div>)",
             row.condition, count_text(row.rate), rate_text(row.rate), interval_bar(row, scale));
  }
  if (body.empty()) return body;
  return Markup("<div class=\"rates\">{}</div></div><div class=\"group\"><div></div>{}</div></div>\n", body,
                axis(scale));
}

Markup sweep_chart(const std::string& parameter, const std::vector<SweepPoint>& points,
                   const RateScale& scale) {
  const Frame frame{points.size(), scale};
  Markup marks;
  for (const double tick : scale.ticks()) {
    marks.add(
        R"(<line class="grid" x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text class="end" x="{3}" y="{4:.1f}">{5}</text>)",
        Frame::left, Frame::right, frame.y(tick), Frame::left - 6, frame.y(tick) + 4, tick_text(tick));
  }
  constexpr double digit_width = 6.5;
  std::size_t longest = 0;
  for (const SweepPoint& point : points) longest = std::max(longest, fmt::format("{}", point.value).size());
  const double pitch = (Frame::right - Frame::left) / points.size();
  const auto labelled_every = static_cast<std::size_t>(std::ceil((longest + 1) * digit_width / pitch));
  for (std::size_t i = 0; i < points.size(); ++i) {
    const VariantResult& variant = *points[i].variant;
    marks.add(
        R"(<rect class="outcome {}" x="{:.2f}" y="131" width="{:.2f}" height="7" rx="2"><title>{}={}: {}</title></rect>)",
        variant.outcome == Outcome::reproduced ? "showed" : class_of(tone_of(variant.outcome)),
        frame.x(i) - 0.46 * pitch, 0.92 * pitch, parameter, points[i].value, to_string(variant.outcome));
    if (i % labelled_every == 0)
      marks.add(R"(<text x="{:.1f}" y="153">{}</text>)", frame.x(i), points[i].value);
  }
  const VariantResult& first = *points.front().variant;
  return Markup(
      R"(<svg class="sweep {}" viewBox="0 0 320 176" role="img"><title>The failure rate of {} along {}</title>)"
      R"({}{}{}<text x="{}" y="170">{}</text></svg>)",
      to_string(first.role), first.name, parameter, marks, sweep_series(points, false, frame),
      sweep_series(points, true, frame), (Frame::left + Frame::right) / 2, parameter);
}

}  // namespace heisen::report
