// The source text that a result carries.
#pragma once

#include "heisen/result.hpp"

namespace heisen::findings {

/// How many lines before and after a location are kept.
inline constexpr std::uint32_t context_lines = 4;

/// Reads the files that findings name, for the text of each location and for `result.sources`, and spells
/// template arguments as they do.
void quote_sources(Result& result);

/// Adds the files and lines that `total` lacks.
void merge_sources(std::vector<SourceFile>& total, const std::vector<SourceFile>& more);

/// Drops the files and lines that no finding needs any longer.
void trim_sources(Result& result);

/// Null when the result has none for that file.
const SourceFile* source_of(const Result& result, const std::string& file);

}  // namespace heisen::findings
