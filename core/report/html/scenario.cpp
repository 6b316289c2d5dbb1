#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "os/text.hpp"
#include "report/html/chart.hpp"
#include "report/html/parts.hpp"

namespace heisen::report {
namespace {

using Settings = std::span<const ScenarioResult>;

std::string parameters_text(const ScenarioResult& setting, std::size_t left_out = SIZE_MAX) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < setting.parameters.size(); ++i) {
    if (i != left_out)
      words.push_back(fmt::format("{}={}", setting.parameters[i].name, setting.parameters[i].value));
  }
  return os::join(words, " ");
}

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

/// The parameter with the most values; none unless some has several.
std::optional<std::size_t> swept_parameter(Settings settings) {
  std::optional<std::size_t> best;
  std::size_t most = 1;
  for (std::size_t i = 0; i < settings.front().parameters.size(); ++i) {
    std::set<double> values;
    for (const ScenarioResult& setting : settings) {
      if (i >= setting.parameters.size()) return std::nullopt;
      values.insert(setting.parameters[i].value);
    }
    if (values.size() > most) best = i;
    most = std::max(most, values.size());
  }
  return best;
}

/// A chart for each variant, and that for each setting of the other parameters. All share one scale.
Markup sweep_charts(Settings settings, std::size_t swept) {
  std::vector<Rate> rates;
  std::vector<std::pair<std::string, std::string>> order;  // The other parameters, and the variant.
  std::map<std::pair<std::string, std::string>, std::vector<SweepPoint>> lines;
  for (const ScenarioResult& setting : settings) {
    for (const VariantResult& variant : setting.variants) {
      rates.insert(rates.end(), {variant.rate(), variant.provoked.value_or(Rate{})});
      const auto [line, is_new] = lines.try_emplace({parameters_text(setting, swept), variant.name});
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

Markup all_settings(Settings settings) {
  Markup charts;
  for (const ScenarioResult& setting : settings)
    charts.add("<h4><code>{}</code></h4>{}", parameters_text(setting), variant_rates(setting));
  return Markup(
      "<details class=\"more\"><summary>The figures at each of the {} settings</summary>{}</details>\n",
      settings.size(), charts);
}

/// Along a sweep, an outcome that was expected is explained only where it first comes.
Markup variant_details(Settings settings, const Result& result) {
  Markup all;
  std::set<std::pair<std::string, Outcome>> explained;
  bool bug_unfolded = false;
  for (const ScenarioResult& setting : settings) {
    for (const VariantResult& variant : setting.variants) {
      const bool expected = is_expected(variant.outcome);
      if (!explained.emplace(variant.name, variant.outcome).second && expected) continue;
      Markup body = remarks_list(variant);
      if (variant.outcome == Outcome::cannot_show)
        body += remarks_list({.notes = {variant.cannot_show_because}});
      body += findings_list(variant, result);
      if (body.empty()) continue;
      const bool unfolded =
          !expected || (variant.outcome == Outcome::reproduced && !std::exchange(bug_unfolded, true));
      all.add(
          "<details class=\"more\"{}><summary><b>{}</b> {} <span class=\"faint\">{} "
          "{}</span></summary>{}</details>\n",
          unfolded ? " open" : "", variant.name, settings.size() > 1 ? "at " + parameters_text(setting) : "",
          meaning_of(variant.outcome),
          variant.findings.empty() ? "" : os::counted(variant.findings.size(), "finding.", "findings."),
          body);
    }
  }
  return all;
}

}  // namespace

Markup scenario_section(Settings settings, std::size_t number, const Result& result) {
  const ScenarioResult& first = settings.front();
  const std::optional<std::size_t> swept = swept_parameter(settings);
  Markup rates = swept ? sweep_charts(settings, *swept) : Markup();
  rates += settings.size() > 1 ? all_settings(settings) : variant_rates(first);
  return Markup(R"(<section id="scenario-{}"><h2>{} <code class="faint">{}</code></h2><p>{}</p>)"
                "\n{}{}</section>\n",
                number, first.name, settings.size() > 1 ? "" : parameters_text(first), first.summary, rates,
                variant_details(settings, result));
}

}  // namespace heisen::report
