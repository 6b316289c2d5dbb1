#include "findings/sources.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>

#include "findings/evidence.hpp"
#include "findings/named_lines.hpp"
#include "findings/source_names.hpp"
#include "findings/template_arguments.hpp"
#include "findings/tokens.hpp"
#include "support/os/files.hpp"
#include "support/os/text.hpp"

namespace heisen::findings {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largest_source = 32 << 20;
constexpr std::size_t longest_text = 200;

/// Empty for what is missing or is no source file: line information can name anything, a pipe too.
std::string read_source(const std::string& path) {
  std::error_code error;
  if (fs::file_size(path, error) > largest_source || error) return "";
  try {
    const std::string text = os::read_file(path);
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
  } catch (const std::system_error&) {
    return "";
  }
}

std::string shortened(std::string_view line, std::string_view tab) {
  std::string text(line);
  os::replace_all(text, "\t", tab);
  if (text.size() <= longest_text) return text;
  std::size_t cut = longest_text;
  while (cut > 0 && (text[cut] & 0xc0) == 0x80) --cut;  // Not inside a character.
  return text.substr(0, cut) + "...";
}

/// Empty when there is none.
fs::path repository_above(fs::path folder) {
  std::error_code ignored;
  while (folder.has_relative_path() && !fs::exists(folder / ".git", ignored)) folder = folder.parent_path();
  return folder.has_relative_path() ? folder : "";
}

/// The working folder's repository comes before the file's own, which may be a submodule of it. With no
/// repository at all, as in an unpacked archive, the working folder stands in.
std::string repository_path_of(const std::string& name) {
  std::error_code error;
  const fs::path file = fs::canonical(name, error);
  if (error) return "";
  const fs::path here = fs::current_path(error);
  for (const fs::path& root : {repository_above(here), repository_above(file.parent_path()), here}) {
    if (root.has_relative_path() && file.native().starts_with(root.native() + '/'))
      return file.native().substr(root.native().size() + 1);
  }
  return "";
}

std::vector<Finding*> all_findings(Result& result) {
  std::vector<Finding*> all;
  for (Evidence* evidence : all_evidence(result))
    for (Finding& finding : evidence->findings) all.push_back(&finding);
  return all;
}

using LinesByFile = std::map<std::string, std::set<std::uint32_t>>;

LinesByFile lines_named_in(const std::vector<Finding*>& findings) {
  LinesByFile files;
  for (const Finding* finding : findings) {
    for_each_named_line(*finding, [&](const std::string& file, std::uint32_t line) {
      if (!file.empty()) files[file].insert(line);
    });
  }
  return files;
}

bool is_near(std::uint64_t line, const std::set<std::uint32_t>& named) {
  return std::ranges::any_of(named, [&](std::uint64_t other) {
    return other > 0 && line + context_lines >= other && line <= other + context_lines;
  });
}

/// The texts of the files that a finding names, and of those that they include in quotes.
std::vector<std::string> sources_behind(Finding& finding) {
  constexpr std::size_t most_files = 64;
  std::vector<std::string> files, texts;
  const auto add = [&](const std::string& name) {
    std::error_code missing;
    const std::string file = fs::canonical(name, missing);
    if (!missing && files.size() < most_files && std::ranges::count(files, file) == 0) files.push_back(file);
  };
  for (const auto& [file, lines] : lines_named_in({&finding})) add(file);
  while (texts.size() < files.size()) {
    const std::string file = files[texts.size()];
    const std::vector<Token> tokens = tokens_of(texts.emplace_back(read_source(file)));
    for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
      const std::string_view name = tokens[at + 1].text;
      if (tokens[at].text != "include" || !name.starts_with('"')) continue;
      const std::string header(name.substr(1, name.size() - 2));
      const std::string beside = find_source(header, file);
      const std::string found = beside != header ? beside : find_source("include/" + header, file);
      if (found.starts_with('/')) add(found);
    }
  }
  return texts;
}

void spell_templates(Finding& finding) {
  std::vector<std::string*> names;
  for (Location& location : finding.locations) {
    names.push_back(&location.kernel);
    for (StackFrame& caller : location.stack) names.push_back(&caller.function);
  }
  const bool needs_source =
      std::ranges::any_of(names, [](const std::string* name) { return has_cast_argument(*name); });
  const std::vector<std::string> sources =
      needs_source ? sources_behind(finding) : std::vector<std::string>();
  for (std::string* name : names) {
    std::string spelled = spell_arguments(*name, sources);
    if (spelled != *name) os::replace_all(finding.message, *name, spelled);
    *name = std::move(spelled);
  }
}

}  // namespace

void quote_sources(Result& result) {
  result.sources.clear();
  const std::vector<Finding*> findings = all_findings(result);
  for (const auto& [file, named] : lines_named_in(findings)) {
    const std::string text = read_source(file);
    const std::vector<std::string_view> lines = os::lines_of(text);
    SourceFile& source = result.sources.emplace_back(SourceFile{file, repository_path_of(file)});
    for (std::uint32_t line = 1; line <= lines.size(); ++line) {
      if (is_near(line, named)) source.lines.push_back({line, shortened(lines[line - 1], "    ")});
    }
    for (Finding* finding : findings) {
      for (Location& location : finding->locations) {
        if (location.file == file && location.text.empty() && location.line > 0 &&
            location.line <= lines.size())
          location.text = shortened(os::trim(lines[location.line - 1]), " ");
      }
    }
  }
  for (Finding* finding : findings) spell_templates(*finding);
}

void merge_sources(std::vector<SourceFile>& total, const std::vector<SourceFile>& more) {
  for (const SourceFile& source : more) {
    auto file = std::ranges::lower_bound(total, source.file, {}, &SourceFile::file);
    if (file == total.end() || file->file != source.file)
      file = total.insert(file, {source.file, source.repository_path});
    for (const QuotedLine& line : source.lines) {
      const auto next = std::ranges::lower_bound(file->lines, line.line, {}, &QuotedLine::line);
      if (next == file->lines.end() || next->line != line.line) file->lines.insert(next, line);
    }
  }
}

void trim_sources(Result& result) {
  const auto files = lines_named_in(all_findings(result));
  std::erase_if(result.sources, [&](const SourceFile& source) { return !files.contains(source.file); });
  for (SourceFile& source : result.sources) {
    std::erase_if(source.lines,
                  [&](const QuotedLine& line) { return !is_near(line.line, files.at(source.file)); });
  }
}

const SourceFile* source_of(const Result& result, const std::string& file) {
  const auto found = std::ranges::find(result.sources, file, &SourceFile::file);
  return found == result.sources.end() ? nullptr : &*found;
}

}  // namespace heisen::findings
