// Results and catalogues as text.
#pragma once

#include <string>
#include <string_view>

#include "heisen/catalogue.hpp"
#include "heisen/result.hpp"

namespace heisen {

/// For people. Control characters in names and source text are spelled out.
std::string terminal_report(const Result& result, bool colour);

/// Schema 1.
std::string json_report(const Result& result);

/// The inverse of json_report. Throws std::runtime_error, naming the field at fault.
Result read_json_report(std::string_view text);

/// A line for each scenario.
std::string terminal_list(const Catalogue& catalogue, bool colour);

/// Each scenario's README, variants and parameters.
std::string terminal_manual(const Catalogue& catalogue, bool colour);

std::string json_list(const Catalogue& catalogue);

}  // namespace heisen
