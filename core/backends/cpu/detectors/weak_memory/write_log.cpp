#include "backends/cpu/detectors/weak_memory/write_log.hpp"

#include <algorithm>
#include <cstring>

namespace heisen::detectors {
namespace {

constexpr unsigned most_readers_of_a_write = 16;

std::size_t line_start(std::size_t offset) { return offset / WriteLog::Line::bytes * WriteLog::Line::bytes; }

}  // namespace

void WriteLog::clear() {
  m_lines = decltype(m_lines)();
  m_writes.clear();
  m_readers.clear();
  m_last_key = nullptr;
}

WriteLog::Line* WriteLog::find(const cpu::Region& region, std::size_t offset, WarpId owner) {
  const std::byte* key = region.data + line_start(offset);
  if (key != m_last_key) {
    const auto found = m_lines.find(key);
    m_last_key = key;
    m_last_line = found != m_lines.end() ? &found->second : nullptr;
  }
  return m_last_line != nullptr && m_last_line->owner == owner ? m_last_line : nullptr;
}

WriteLog::Line& WriteLog::start(const cpu::Region& region, std::size_t offset, WarpId owner) {
  m_last_key = region.data + line_start(offset);
  m_last_line = &(m_lines[m_last_key] = {owner});
  std::memcpy(m_last_line->values.data(), m_last_key,
              std::min(Line::bytes, region.bytes - line_start(offset)));
  return *m_last_line;
}

WriteLog::Write& WriteLog::append(Line& line, std::size_t word) {
  Write& write = m_writes.emplace_back(Write{.moment = m_now, .earlier = line.newest[word % Line::words]});
  std::memcpy(write.replaced.data(), &line.values[word % Line::words * 4], 4);
  line.newest[word % Line::words] = static_cast<std::uint32_t>(m_writes.size());
  return write;
}

bool WriteLog::catch_up(Line& line, const cpu::Span& span) {
  bool has_changed = false;
  for (std::size_t word = first_word(span); word < end_word(span) && word * 4 < span.region->bytes; ++word) {
    std::byte* known = &line.values[word % Line::words * 4];
    const std::byte* actual = span.region->data + word * 4;
    const std::size_t bytes = std::min<std::size_t>(4, span.region->bytes - word * 4);
    if (bytes == 4 ? std::memcmp(known, actual, 4) == 0 : std::memcmp(known, actual, bytes) == 0) continue;
    has_changed = true;
    ++m_now;
    append(line, word).is_public = true;
    std::memcpy(known, actual, bytes);
  }
  return has_changed;
}

void WriteLog::publish(const cpu::Span& span, WarpId owner) {
  for (std::size_t word = first_word(span); word < end_word(span); ++word) {
    const Line* line = find(*span.region, word * 4, owner);
    if (Write* write = line != nullptr ? newest(*line, word) : nullptr) write->is_public = true;
  }
}

std::uint64_t WriteLog::add(Line& line, const cpu::Span& span, const std::byte* value, const Author& author) {
  ++m_now;
  for (std::size_t word = first_word(span); word < end_word(span); ++word) append(line, word).author = author;
  std::memcpy(&line.values[span.offset % Line::bytes], value, span.bytes);
  return m_now;
}

WriteLog::Write* WriteLog::current_at(const Line& line, std::size_t word, std::uint64_t moment) {
  Write* write = newest(line, word);
  while (write != nullptr && write->moment > moment) write = before(*write);
  return write;
}

void WriteLog::read(const Line& line, const cpu::Span& span, std::uint64_t moment, std::byte* value) {
  std::array<std::byte, Line::bytes> then = line.values;
  for (std::size_t word = first_word(span); word < end_word(span); ++word) {
    for (Write* write = newest(line, word); write != nullptr && write->moment > moment;
         write = before(*write))
      std::memcpy(&then[word % Line::words * 4], write->replaced.data(), 4);
  }
  std::memcpy(value, &then[span.offset % Line::bytes], span.bytes);
}

void WriteLog::note_reader(Write& write, const Epoch& reader) {
  Epoch* last = write.last_reader != 0 ? &m_readers[write.last_reader - 1].epoch : nullptr;
  if (last != nullptr && last->warp == reader.warp && last->time == reader.time) {
    last->lanes |= reader.lanes;
  } else if (write.readers == most_readers_of_a_write) {
    write.is_public = true;
  } else {
    ++write.readers;
    m_readers.push_back({reader, write.last_reader});
    write.last_reader = static_cast<std::uint32_t>(m_readers.size());
  }
}

}  // namespace heisen::detectors
