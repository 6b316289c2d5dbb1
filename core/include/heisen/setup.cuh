// What a variant does once before its trials: make buffers, and say what they must hold afterwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "heisen/abi.h"
#include "heisen/buffer.cuh"

namespace heisen {

/// Enqueues one trial's work. The engine waits for it, and checks it for CUDA errors.
using Trial = std::function<void(cudaStream_t)>;

/// An element passes when |actual - expected| <= absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// The caller's source line, as a default argument.
struct CallSite {
  CallSite(const char* in_file = __builtin_FILE(), unsigned at_line = __builtin_LINE())
      : file(in_file), line(at_line) {}
  const char* file;
  unsigned line;
};

// Another name for it, unless result.hpp came first and took that for its own.
#ifndef HEISEN_HAS_SOURCE_LINE
#define HEISEN_HAS_SOURCE_LINE
using SourceLine = CallSite;
#endif

namespace detail {

/// No exception may cross the plugin boundary.
template <class Work>
void report_exceptions(void (*fail)(void*, const char*), void* context, const Work& work) {
  try {
    work();
  } catch (const std::exception& error) {
    fail(context, error.what());
  } catch (...) {
    fail(context, "an exception that is not a std::exception");
  }
}

template <class T, class Predicate>
__global__ void judge_each(Buffer<T> values, Predicate predicate, std::uint8_t* passed) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < values.size()) passed[index] = predicate(values[index], index) ? 1 : 0;
}

}  // namespace detail

/// Valid only while the set-up runs: a trial captures buffers by value, never the Setup.
class Setup {
 public:
  explicit Setup(const heisen_host& host) : m_host(host), m_random(host.seed) {}
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;

  template <class T>
  T parameter(const char* name) const {
    double value = 0;
    accepted(m_host.parameter(m_host.engine, name, &value));
    return static_cast<T>(value);
  }

  /// From `low` to `high`, both included. Random inputs follow from --seed alone.
  template <class T = int>
  std::vector<T> random_integers(std::size_t count, std::type_identity_t<T> low,
                                 std::type_identity_t<T> high) {
    if (low > high) throw std::invalid_argument("random_integers: low is above high");
    const std::uint64_t span = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) + 1;
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(low + (span == 0 ? random_bits() : random_bits() % span));
    return values;
  }

  template <class T = double>
  std::vector<T> random_reals(std::size_t count, double low, double high) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(low + (high - low) * 0x1p-53 * (random_bits() >> 11));
    return values;
  }

  /// Trials only read it.
  template <class T>
  Buffer<const T> input(const char* name, const std::vector<T>& values) {
    return allocate<const T>(HEISEN_INPUT, name, values.size(), values.data());
  }

  /// Holds `values` at the start of every trial.
  template <class T>
  Buffer<T> state(const char* name, const std::vector<T>& values) {
    return allocate<T>(HEISEN_STATE, name, values.size(), values.data());
  }

  /// Holds `count` copies of `value` at the start of every trial.
  template <class T>
  Buffer<T> filled(const char* name, std::size_t count, T value) {
    return state(name, std::vector<T>(count, value));
  }

  /// Holds garbage at the start of every trial, as memory from cudaMalloc does.
  template <class T>
  Buffer<T> output(const char* name, std::size_t count) {
    return allocate<T>(HEISEN_OUTPUT, name, count, nullptr);
  }

  /// Room for an oracle to compute the expected values in.
  template <class T>
  Buffer<T> reference(std::size_t count) {
    return allocate<T>(HEISEN_REFERENCE, "reference", count, nullptr);
  }

  /// Page-locked host memory, which the engine neither restores nor verifies.
  template <class T>
  T* pinned(std::size_t count) {
    void* memory = nullptr;
    require(cudaMallocHost(&memory, count * sizeof(T)));
    m_kept.emplace_back(memory, cudaFreeHost);
    return static_cast<T*>(memory);
  }

  /// One more, non-blocking, stream. Its work starts after the restore and ends before the oracles.
  cudaStream_t stream() { return static_cast<cudaStream_t>(accepted(m_host.add_stream(m_host.engine))); }

  cudaEvent_t event() {
    cudaEvent_t made = nullptr;
    require(cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
    m_kept.emplace_back(made, cudaEventDestroy);
    return made;
  }

  /// Variant::gpu_cannot_show, for a reason that holds only on the device that the set-up finds.
  void device_cannot_show(const char* reason) { accepted(m_host.device_cannot_show(m_host.engine, reason)); }

  /// The device's, as one number: 90 for 9.0.
  int compute_capability() const {
    int device = 0, major = 0, minor = 0;
    require(cudaGetDevice(&device));
    require(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
    require(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device));
    return 10 * major + minor;
  }

  /// What a set-up returns in place of a trial when the device lacks a feature. The reason is reported.
  [[nodiscard]] Trial skip(const char* reason) {
    if (m_host.size <= offsetof(heisen_host, skip)) throw std::runtime_error(reason);
    accepted(m_host.skip(m_host.engine, reason));
    return nullptr;
  }

  /// `expected` is a Buffer, a std::vector or a Thrust vector. It is copied at once. NaN never passes.
  template <class T, class Values>
  void expect_equal(Buffer<T> actual, const Values& expected, CallSite where = {}) {
    add(comparison(HEISEN_EQUAL, actual, expected, where));
  }

  template <class T, class Values>
  void expect_near(Buffer<T> actual, const Values& expected, Tolerance tolerance, CallSite where = {}) {
    heisen_oracle oracle = comparison(HEISEN_NEAR, actual, expected, where);
    oracle.absolute_tolerance = tolerance.absolute;
    oracle.relative_tolerance = tolerance.relative;
    add(oracle);
  }

  /// Equal as multisets: in any order, but each value as often as in `expected`.
  template <class T, class Values>
  void expect_same_elements(Buffer<T> actual, const Values& expected, CallSite where = {}) {
    add(comparison(HEISEN_SAME_ELEMENTS, actual, expected, where));
  }

  /// `predicate(value, index)` runs on the device, and may read any buffer. `description` finishes
  /// the sentence "expected ...".
  template <class T, class Predicate>
  void expect_each(Buffer<T> actual, const char* description, Predicate predicate, CallSite where = {}) {
    using Subject = std::pair<Buffer<T>, Predicate>;
    heisen_oracle oracle = oracle_on(HEISEN_PREDICATE, actual, where);
    oracle.description = description;
    oracle.context = m_kept.emplace_back(std::make_shared<Subject>(actual, predicate)).get();
    oracle.judge = [](void* context, std::uint8_t* passed, void* on) {
      const Subject& subject = *static_cast<const Subject*>(context);
      detail::judge_each<<<blocks_for(subject.first.size(), 256), 256, 0, static_cast<cudaStream_t>(on)>>>(
          subject.first, subject.second, passed);
    };
    add(oracle);
  }

  /// Runs a variant's set-up, and hands its trial to the engine.
  static void run(const heisen_host& host, const std::function<Trial(Setup&)>& set_up) {
    struct Prepared {
      Setup setup;  // Kept, so that a trial which uses it by mistake is told so.
      Trial trial;
    };
    std::unique_ptr<Prepared> made(new Prepared{Setup(host), nullptr});
    made->trial = set_up(made->setup);
    if (!made->trial) return;
    heisen_trial entry{sizeof entry, made.release(), nullptr, nullptr};
    entry.run = [](void* context, void* on) {
      const Prepared& prepared = *static_cast<const Prepared*>(context);
      detail::report_exceptions(prepared.setup.m_host.fail, prepared.setup.m_host.engine,
                                [&] { prepared.trial(static_cast<cudaStream_t>(on)); });
    };
    entry.release = [](void* context) { delete static_cast<Prepared*>(context); };
    host.set_trial(host.engine, &entry);
  }

 private:
  /// The engine has kept the reason for a refusal, and reports that instead.
  template <class Answer>
  static Answer accepted(Answer answer) {
    if (!answer) throw std::runtime_error("the engine refused a call");
    return answer;
  }

  template <class T>
  Buffer<T> allocate(std::uint32_t use, const char* name, std::size_t count, const void* contents) {
    static_assert(std::is_trivially_copyable_v<T>, "a buffer's elements must be trivially copyable");
    const heisen_buffer buffer{sizeof buffer, use, name, count, sizeof(T), contents};
    return {static_cast<T*>(accepted(m_host.allocate(m_host.engine, &buffer))), count};
  }

  template <class T>
  static heisen_oracle oracle_on(heisen_test test, Buffer<T> actual, CallSite where) {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                  "an oracle judges numbers: view a struct's fields with buffer.as<float>() or the like");
    heisen_oracle oracle{};
    oracle.size = sizeof oracle;
    oracle.test = test;
    oracle.format = std::is_floating_point_v<T> ? HEISEN_FLOATING
                    : std::is_signed_v<T>       ? HEISEN_SIGNED
                                                : HEISEN_UNSIGNED;
    oracle.element_bytes = sizeof(T);
    oracle.actual = actual.data();
    oracle.count = actual.size();
    oracle.file = where.file;
    oracle.line = where.line;
    return oracle;
  }

  template <class T>
  static T* raw(T* pointer) {
    return pointer;
  }
  template <class Fancy>
  static auto raw(const Fancy& pointer) -> decltype(pointer.get()) {
    return pointer.get();
  }

  template <class T, class Values>
  static heisen_oracle comparison(heisen_test test, Buffer<T> actual, const Values& expected,
                                  CallSite where) {
    const auto* values = raw(expected.data());
    static_assert(std::is_same_v<decltype(values), const T*>,
                  "the expected values must have the element type of the buffer");
    heisen_oracle oracle = oracle_on(test, actual, where);
    oracle.expected = values;
    oracle.expected_count = expected.size();
    return oracle;
  }

  void add(const heisen_oracle& oracle) { accepted(m_host.add_oracle(m_host.engine, &oracle)); }

  /// SplitMix64: the same inputs with every standard library.
  std::uint64_t random_bits() {
    std::uint64_t bits = m_random += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  const heisen_host& m_host;
  std::uint64_t m_random;
  std::vector<std::shared_ptr<void>> m_kept;  ///< What must live as long as the trial.
};

}  // namespace heisen
