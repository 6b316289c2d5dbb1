#include "engine/worker/inspector.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/worker/backend.hpp"

namespace heisen::worker {

/// Places pieces in one device allocation. With no base it only measures.
class Inspector::Image {
 public:
  explicit Image(std::byte* base) : m_base(base) {}

  template <class T>
  T* add(const std::vector<T>& values) {
    constexpr std::size_t alignment = 256;
    const std::size_t bytes = values.size() * sizeof(T);
    auto* place = reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(m_base) + m_size);
    m_size += (bytes + alignment - 1) / alignment * alignment;
    if (m_base != nullptr && bytes > 0) {
      require(cudaMemcpy(place, values.data(), bytes, cudaMemcpyHostToDevice), "preparing the oracles");
    }
    return place;
  }

  RegionTable add_table(const std::vector<Region>& regions) {
    RegionTable table{add(regions), static_cast<unsigned>(regions.size())};
    for (const Region& region : regions) {
      table.bytes += region.bytes;
      table.most_bytes = std::max(table.most_bytes, region.bytes);
    }
    return table;
  }

  std::size_t size() const { return m_size; }

 private:
  std::byte* m_base;
  std::size_t m_size = 0;
};

namespace {

bool expects_nan(const Oracle& oracle) {
  for (std::uint64_t i = 0; oracle.given.format == HEISEN_FLOATING && i < oracle.given.count; ++i) {
    if (std::isnan(oracle.as_real(oracle.expected_bits(i)))) return true;
  }
  return false;
}

struct Multiset {
  std::vector<std::uint64_t> keys;
  std::vector<int> copies;
};

Multiset expected_multiset(const Oracle& oracle) {
  std::vector<std::uint64_t> elements(oracle.given.count);
  for (std::uint64_t i = 0; i < elements.size(); ++i) {
    elements[i] = oracle.expected_bits(i);
    if (oracle.given.format == HEISEN_FLOATING && oracle.as_real(elements[i]) == 0) elements[i] = 0;  // -0
  }
  std::sort(elements.begin(), elements.end());
  Multiset multiset;
  for (const std::uint64_t key : elements) {
    if (multiset.keys.empty() || multiset.keys.back() != key) {
      multiset.keys.push_back(key);
      multiset.copies.push_back(0);
    }
    ++multiset.copies.back();
  }
  return multiset;
}

/// Safe only where each thread verifies exactly the bytes that it then restores, and nothing else reads them.
std::vector<Region> fuse(std::vector<Region> restoring, const std::vector<Region>& verifying) {
  for (Region tested : verifying) {
    const auto same = std::find_if(restoring.begin(), restoring.end(), [&](const Region& region) {
      return region.data == tested.data && region.bytes == tested.bytes && region.expected == nullptr;
    });
    if (same == restoring.end() || tested.test == HEISEN_SAME_ELEMENTS) return {};
    tested.initial = same->initial;
    *same = tested;
  }
  return restoring;
}

}  // namespace

Inspector::Inspector(std::span<const Buffer> buffers, std::span<const Oracle> oracles,
                     std::size_t most_trials)
    : m_buffers(buffers), m_oracles(oracles), m_flags(oracles.size()) {
  Image measured(nullptr);
  lay_out(measured, most_trials);
  m_device_bytes = measured.size();
  m_memory = allocate_device(m_device_bytes);
  Image image(m_memory.get());
  lay_out(image, most_trials);
}

void Inspector::lay_out(Image& image, std::size_t most_trials) {
  m_complaints = image.add(std::vector<Complaint>(most_trials * m_oracles.size()));
  std::vector<Region> restoring;
  for (const Buffer& buffer : m_buffers) {
    if (!buffer.initial.empty())
      restoring.push_back({buffer.memory.get(), buffer.bytes, image.add(buffer.initial)});
  }
  std::vector<Region> verifying;
  for (const Oracle& oracle : m_oracles) {
    const heisen_oracle& given = oracle.given;
    Region region{.data = const_cast<void*>(given.actual),
                  .bytes = oracle.bytes(),
                  .test = static_cast<heisen_test>(given.test),
                  .format = static_cast<heisen_format>(given.format),
                  .element_bytes = given.element_bytes,
                  .oracle = static_cast<std::uint32_t>(verifying.size()),
                  .absolute_tolerance = given.absolute_tolerance,
                  .relative_tolerance = given.relative_tolerance};
    if (region.test == HEISEN_PREDICATE) {
      region.expected = m_flags[region.oracle] = image.add(std::vector<std::uint8_t>(given.count));
    } else if (region.test == HEISEN_SAME_ELEMENTS) {
      const Multiset multiset = expected_multiset(oracle);
      region.expected = image.add(multiset.keys);
      region.key_count = multiset.keys.size();
      region.copies_left = image.add(multiset.copies);
      restoring.push_back({region.copies_left, region.key_count * sizeof(int), image.add(multiset.copies)});
    } else {
      region.expected = image.add(oracle.expected);
      region.same_bits_pass =
          reinterpret_cast<std::uintptr_t>(region.data) % chunk_bytes == 0 && !expects_nan(oracle);
    }
    verifying.push_back(region);
  }
  m_restoring = image.add_table(restoring);
  m_verifying = image.add_table(verifying);
  m_fused_on_host = fuse(restoring, verifying);
  m_fused = image.add_table(m_fused_on_host);
}

void Inspector::restore(cudaStream_t stream) const {
  backend().set_phase(HEISEN_PHASE_RESTORE);
  enqueue_inspection(m_restoring, nullptr, stream);
  forget_outputs(stream);
}

void Inspector::verify(std::size_t slot, cudaStream_t stream) const {
  run_predicates(stream);
  enqueue_inspection(m_verifying, m_complaints + slot * m_oracles.size(), stream);
}

void Inspector::verify_and_restore(std::size_t slot, cudaStream_t stream) const {
  if (!can_fuse()) {
    verify(slot, stream);
    restore(stream);
    return;
  }
  run_predicates(stream);
  enqueue_inspection(m_fused, m_complaints + slot * m_oracles.size(), stream);
  forget_outputs(stream);
}

Inspector::Joint Inspector::join(std::vector<const Inspector*> members) {
  std::vector<Region> regions;
  std::uint32_t oracles = 0;
  for (const Inspector* member : members) {
    for (const Region& region : member->m_fused_on_host) regions.emplace_back(region).oracle += oracles;
    oracles += member->m_oracles.size();
  }
  DeviceMemory memory = allocate_device(regions.size() * sizeof(Region));
  const RegionTable table = Image(memory.get()).add_table(regions);
  return {std::move(members), std::move(memory), table};
}

void Inspector::verify_and_restore(const Joint& joint, std::size_t slot, cudaStream_t stream) const {
  for (const Inspector* member : joint.members) member->run_predicates(stream);
  enqueue_inspection(joint.table, m_complaints + slot * m_oracles.size(), stream);
  for (const Inspector* member : joint.members) member->forget_outputs(stream);
}

void Inspector::run_predicates(cudaStream_t stream) const {
  backend().set_phase(HEISEN_PHASE_VERIFY);
  for (std::size_t i = 0; i < m_oracles.size(); ++i) {
    if (m_flags[i] != nullptr) m_oracles[i].given.judge(m_oracles[i].given.context, m_flags[i], stream);
  }
}

void Inspector::forget_outputs(cudaStream_t stream) const {
  backend().set_phase(HEISEN_PHASE_RESTORE);
  for (const Buffer& buffer : m_buffers) {
    if (buffer.use == HEISEN_OUTPUT) backend().forget_contents(buffer.memory.get(), buffer.bytes, stream);
  }
}

void Inspector::clear_complaints(std::size_t trials, cudaStream_t stream) const {
  backend().set_phase(HEISEN_PHASE_RESTORE);
  require(cudaMemsetAsync(m_complaints, 0xff, trials * m_oracles.size() * sizeof(Complaint), stream),
          "starting trials");
}

void Inspector::fetch_complaints(std::size_t trials, Complaint* to, cudaStream_t stream) const {
  backend().set_phase(HEISEN_PHASE_RESTORE);
  require(cudaMemcpyAsync(to, m_complaints, trials * m_oracles.size() * sizeof(Complaint),
                          cudaMemcpyDeviceToHost, stream),
          "verifying trials");
}

}  // namespace heisen::worker
