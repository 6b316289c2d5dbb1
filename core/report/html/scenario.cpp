#include <algorithm>
#include <map>
#include <utility>

#include "report/html/chart.hpp"
#include "report/html/parts.hpp"
#include "support/os/text.hpp"

namespace heisen::report {
namespace {

using Indexes = std::vector<std::size_t>;

Markup variant_rates(const ScenarioResult& setting) {
  const bool any_provoked = std::ranges::any_of(
      setting.variants, [](const VariantResult& variant) { return variant.provoked.has_value(); });
  std::vector<RateRow> rows;
  for (const VariantResult& variant : setting.variants) {
    const Markup label(R"(<b>{}</b> {}<br><span class="faint">{}</span>)", variant.name,
                       badge(to_string(variant.outcome), tone_of(variant.outcome)), role_text(variant.bug));
    rows.push_back({label, any_provoked ? "plain" : "", to_string(variant.role), variant.rate()});
    if (variant.provoked) rows.push_back({{}, "provoked", to_string(variant.role), *variant.provoked, true});
  }
  return rate_chart(rows);
}

/// A chart for each variant, and that for each setting of the other parameters. All share one scale.
Markup sweep_charts(Settings settings, std::size_t swept, const Indexes& others) {
  std::vector<Rate> rates;
  std::vector<std::pair<std::string, std::string>> order;  // The other parameters, and the variant.
  std::map<std::pair<std::string, std::string>, std::vector<SweepPoint>> lines;
  for (const ScenarioResult& setting : settings) {
    for (const VariantResult& variant : setting.variants) {
      rates.insert(rates.end(), {variant.rate(), variant.provoked.value_or(Rate{})});
      const auto [line, is_new] = lines.try_emplace({parameters_text(setting, others), variant.name});
      if (is_new) order.push_back(line->first);
      line->second.push_back({setting.parameters[swept].value, &variant});
    }
  }
  const RateScale scale(rates);
  Markup charts;
  for (const auto& key : order) {
    std::vector<SweepPoint>& points = lines[key];
    std::ranges::sort(points, {}, &SweepPoint::value);
    charts.add("<figure><figcaption><b>{}</b><br><span class=\"faint\">{}{}</span></figcaption>{}</figure>\n",
               key.second, role_text(points.front().variant->bug), key.first.empty() ? "" : " · " + key.first,
               sweep_chart(settings.front().parameters[swept].name, points, scale));
  }
  return Markup(
      R"(<div class="sweeps">{}</div><p class="faint small">Failure rates with 95% intervals{}{}. The strip under each )"
      R"(chart is orange where the bug showed, green where the fix held, and grey where the bug lay dormant.</p>)",
      charts, scale.is_logarithmic() ? ", on a log scale" : "",
      std::ranges::any_of(settings.front().variants,
                          [](const VariantResult& variant) { return variant.provoked.has_value(); })
          ? "; hollow points are plain trials, and filled ones provoked"
          : "");
}

Markup all_settings(Settings settings, const Indexes& swept) {
  Markup charts;
  for (const ScenarioResult& setting : settings)
    charts.add("<h4><code>{}</code></h4>{}", parameters_text(setting, swept), variant_rates(setting));
  return Markup(
      "<details class=\"more\"><summary>The figures at each of the {} settings</summary>{}</details>\n",
      settings.size(), charts);
}

Markup variant_details(Settings settings, const Indexes& swept, const Result& result) {
  Markup all;
  bool bug_unfolded = false;
  for (const auto& [setting, variant] : worth_explaining(settings)) {
    Markup body = findings_list(variant, result);
    body += remarks_list(variant);
    if (is_excused(variant.outcome)) body += remarks_list({.notes = {variant.cannot_show_because}});
    if (body.empty()) continue;
    const bool unfolded = !is_expected(variant.outcome) ||
                          (variant.outcome == Outcome::reproduced && !std::exchange(bug_unfolded, true));
    all.add(
        "<details class=\"more\"{}><summary><b>{}</b> {} <span class=\"faint\">{} "
        "{}</span></summary>{}</details>\n",
        unfolded ? " open" : "", variant.name, swept.empty() ? "" : "at " + parameters_text(setting, swept),
        meaning_of(variant.outcome),
        variant.findings.empty() ? "" : os::counted(variant.findings.size(), "finding.", "findings."), body);
  }
  return all;
}

}  // namespace

Markup scenario_section(Settings settings, std::size_t number, const Result& result) {
  const ScenarioResult& first = settings.front();
  const auto [swept, constant] = split_parameters(settings);
  Markup rates =
      swept.empty() ? Markup() : sweep_charts(settings, swept.front(), {swept.begin() + 1, swept.end()});
  rates += settings.size() > 1 ? all_settings(settings, swept) : variant_rates(first);
  return Markup(R"(<section id="scenario-{}"><h2>{} <code class="faint">{}</code></h2><p>{}</p>)"
                "\n{}{}</section>\n",
                number, first.name, parameters_text(first, constant), first.summary, rates,
                variant_details(settings, swept, result));
}

}  // namespace heisen::report
