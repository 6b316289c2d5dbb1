#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/cpu/detectors/sightings.hpp"
#include "backends/cpu/detectors/values/memory_shadow.hpp"
#include "backends/cpu/device/observer.hpp"

namespace heisen::detectors {

enum class Use : std::uint8_t { branch, address, operand, printed, result_on_host, copy_on_host, oracle };

/// The instructions at which undefined values have entered registers, and the findings about them. Each
/// instruction and buffer has one entry, which holds its latest thread and element as the example.
class Origins {
 public:
  explicit Origins(Sightings& sightings) : m_sightings(sightings), m_origins(origin_of(unknown_result) + 1) {}

  /// The step's first lane reads bytes that were never written. 0 when the read is known to be harmless.
  Tag note_load(const cpu::Step& step, const cpu::Span& bytes);
  /// The same for a computation, which has a call and no site.
  Tag note_call(cpu::Task& computation, const cpu::Span& bytes);
  /// The step's op reads a register that may be unwritten. 0 in a library's code.
  Tag note_variable(const cpu::Step& step);
  /// The step's first lane shuffles from one that does not take part.
  Tag note_absent_lane(const cpu::Step& step, unsigned absent);
  bool is_absent_lane(Tag tag) const { return m_origins[origin_of(tag)].absent_lane.has_value(); }

  /// Whether a library's own code loaded it from local or shared memory, or it comes from a register, which
  /// may be a library's too.
  bool is_library_scratch(Tag tag);

  void report(Tag tag, Use use, const cpu::Step& step);
  void report(Tag tag, Use use, const cpu::Task& copy);
  void report_unwritten_copy(const cpu::Task& copy, const cpu::Span& first, std::size_t bytes);

 private:
  struct Origin {
    cpu::Site site{};
    cpu::Ticket launch{};
    std::uint64_t block = 0;
    std::uint32_t thread = 0, barriers_passed = 0;
    /// Enough of the region to name it, even after it has gone.
    std::unique_ptr<cpu::Allocation> region{};
    std::size_t offset = 0, bytes = 0;
    std::optional<unsigned> absent_lane{};
    std::optional<bool> in_library{};
    bool harmless = false, may_be_discarded = false;
  };

  Tag note(const cpu::Step& step, std::uint64_t memory);
  /// In unknown_results.cpp. It may drop the launch, by throwing.
  void use_unknown_result(Use use, const cpu::Step& step);
  Sightings::Key key_for(Tag tag, Use use) const;
  void describe(Tag tag, Use use, const Spot& user, Diagnosis& finding) const;

  Sightings& m_sightings;
  std::vector<Origin> m_origins;
  std::map<std::tuple<const void*, const void*, std::uint64_t>, Tag> m_tags;
};

}  // namespace heisen::detectors
