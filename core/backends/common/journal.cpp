#include "backends/common/journal.hpp"

#include <utility>

#include "findings/changes.hpp"
#include "findings/consequences.hpp"
#include "findings/finding_log.hpp"
#include "findings/wording.hpp"

namespace heisen::common {

Journal::Number Journal::add(Diagnosis diagnosis, unsigned weight) {
  const auto [entry, is_new] = m_examples.try_emplace(findings::identity_of(findings::word(diagnosis)));
  Example& example = entry->second;
  if (is_new) example.number = new_number();
  if (is_new || weight > example.weight) {
    example.weight = weight;
    example.mend = diagnosis.mend;
    describe(example.number, std::move(diagnosis));
  } else if (!describe_mended(example, std::move(diagnosis))) {
    repeat(example.number);
  }
  return example.number;
}

void Journal::revise(Diagnosis diagnosis) {
  const auto entry = m_examples.find(findings::identity_of(findings::word(diagnosis)));
  diagnosis.count = 0;
  if (entry != m_examples.end()) describe_mended(entry->second, std::move(diagnosis));
}

bool Journal::describe_mended(Example& example, Diagnosis diagnosis) {
  if (diagnosis.mend && example.mend) diagnosis.mend = findings::join(*example.mend, *diagnosis.mend);
  if (!diagnosis.mend || diagnosis.mend == example.mend) return false;
  example.mend = diagnosis.mend;
  describe(example.number, std::move(diagnosis));
  return true;
}

bool Journal::knows(const Diagnosis& diagnosis) const {
  return m_examples.contains(findings::identity_of(findings::word(diagnosis)));
}

Journal::Number Journal::add_provisional(Diagnosis diagnosis) {
  const Number number = new_number();
  describe(number, std::move(diagnosis));
  return number;
}

void Journal::withdraw(Number number) {
  write(encode(protocol::Record{.finding = {{.number = number, .withdrawn = true}}}));
}

void Journal::add(Gap gap) { write_once({.gap = std::move(gap)}); }

void Journal::add(const protocol::HoldPoint& point) {
  if (m_points.insert(point.id).second) write(encode(protocol::Record{.point = point}));
}

void Journal::mislead_host() {
  if (m_times_misled++ != 0) return;
  totals.ended_program = true;
  add(Gap{Gap::Reason::unknown_result_on_host});
}

void Journal::flush() {
  if (!m_link) return;
  write_counts();
  m_link->append(std::exchange(m_stream, {}));
}

std::string Journal::take() {
  write_counts();
  std::string stream = std::move(m_stream);
  *this = Journal(std::move(m_link), m_pace);
  return stream;
}

void Journal::close() {
  if (m_link) m_link->close();
  take();
}

Journal::Number Journal::new_number() {
  m_unwritten.push_back(0);
  return m_unwritten.size() - 1;
}

void Journal::describe(Number number, Diagnosis diagnosis) {
  if (m_times_misled != 0 && findings::may_follow_from_misled_host(diagnosis)) return;
  const std::uint64_t sightings = diagnosis.count;
  write(encode(protocol::Record{.finding = {{number, std::move(diagnosis), sightings}}}));
}

void Journal::write(const std::string& line) {
  m_stream += line;
  if (m_pace == Pace::at_once) flush();
}

void Journal::write_once(const protocol::Record& record) {
  if (const auto [line, is_new] = m_lines.insert(encode(record)); is_new) write(*line);
}

void Journal::write_counts() {
  for (const Number number : std::exchange(m_repeated, {}))
    m_stream += encode(protocol::Record{
        .finding = {{.number = number, .sightings = std::exchange(m_unwritten[number], 0)}}});
  m_stream += encode(protocol::Record{.totals = totals});
}

}  // namespace heisen::common
