// A result holds a scenario once for each setting of a sweep. Reports for people show them as one.
#pragma once

#include <span>

#include "heisen/result.hpp"

namespace heisen::report {

/// One scenario at all its settings; never empty.
using Settings = std::span<const ScenarioResult>;

std::vector<Settings> group_scenarios(const Result& result);

/// "blocks=8 steps=4", with the parameters whose indexes are given.
std::string parameters_text(const ScenarioResult& setting, const std::vector<std::size_t>& indexes);

struct ParameterIndexes {
  std::vector<std::size_t> swept{};  ///< The one with the most values first.
  std::vector<std::size_t> constant{};
};
ParameterIndexes split_parameters(Settings settings);

struct VariantAt {
  const ScenarioResult& setting;
  const VariantResult& variant;
};

/// Every variant at every setting, but an outcome that was expected only where it first comes.
std::vector<VariantAt> worth_explaining(Settings settings);

}  // namespace heisen::report
