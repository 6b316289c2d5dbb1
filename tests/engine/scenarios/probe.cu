// A scenario for the engine's tests. Each variant shows one thing that a scenario can do, right or wrong.
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <heisen/scenario.cuh>

namespace {

using heisen::Kind;
using heisen::Setup;
using heisen::Trial;

template <class T>
__global__ void copy(const T* from, T* to, int count) {
  if (heisen::thread_index() < count) to[heisen::thread_index()] = from[heisen::thread_index()];
}

/// A trial that writes `values` to `out`.
template <class T>
Trial writing(Setup& setup, heisen::Buffer<T> out, const std::vector<T>& values) {
  const auto in = setup.input("in", values);
  return [=](cudaStream_t stream) {
    copy<<<heisen::blocks_for(in.size(), 64), 64, 0, stream>>>(in.data(), out.data(), in.size());
  };
}

template <class T>
Trial equal(Setup& setup, std::vector<T> actual, std::vector<T> expected) {
  const auto out = setup.output<T>("out", actual.size());
  setup.expect_equal(out, expected);
  return writing(setup, out, actual);
}

Trial near(Setup& setup, double actual, double expected) {
  const auto out = setup.output<double>("out", 3);
  setup.expect_near(out, std::vector{1.0, expected, 1.0}, {.absolute = 0.5, .relative = 0.01});
  return writing(setup, out, {1.25, actual, 1.0});
}

Trial multiset(Setup& setup, std::vector<float> actual) {
  const auto out = setup.output<float>("out", 5);
  setup.expect_same_elements(out, std::vector<float>{3, 0, 3, -7, 9});
  return writing(setup, out, actual);
}

Trial ascending(Setup& setup, std::vector<int> actual) {
  const auto out = setup.output<int>("out", actual.size());
  setup.expect_each(out, "no less than the one before",
                    [=] __device__(int value, std::size_t i) { return i == 0 || out[i - 1] <= value; });
  return writing(setup, out, actual);
}

Trial sliced(Setup& setup) {
  const auto out = setup.output<short>("out", 40);
  setup.expect_equal(out.slice(3, 30), std::vector<short>(30, -2));
  std::vector<short> values(40, -2);
  values[0] = values[20] = values[31] = -5;
  return writing(setup, out, values);
}

__global__ void add_one(int* x) { x[threadIdx.x] += 1; }
__global__ void add_one_together(int* x) { *x += 1; }
__global__ void spin(const volatile int* x, int* turns) {
  constexpr int most_turns = 30'000'000;  // Many seconds on a GPU, but no card is left hanging.
  while (*x == 0 && atomicAdd(turns, 1) < most_turns) continue;
}

/// Its oracle expects one increment of each of 33 zeros.
Trial counting(Setup& setup, void (*trial)(int* x, cudaStream_t stream)) {
  const auto x = setup.filled("x", 33, 0);
  setup.expect_equal(x, std::vector<int>(33, 1));
  return [=](cudaStream_t stream) { trial(x.data(), stream); };
}

void increment(int* x, cudaStream_t stream) { add_one<<<1, 33, 0, stream>>>(x); }

/// Host code that miscounts in its sixth trial.
Trial wrong_once(Setup& setup) {
  return [trial = counting(setup, increment), number = 0](cudaStream_t stream) mutable {
    trial(stream);
    if (number++ == 5) trial(stream);
  };
}

Trial racing(Setup& setup) {
  const auto x = setup.filled("x", 1, 0);
  const int blocks = setup.parameter<int>("blocks");
  setup.expect_equal(x, std::vector{blocks});
  return [=](cudaStream_t stream) { add_one_together<<<blocks, 1, 0, stream>>>(x.data()); };
}

Trial seeded(Setup& setup) { return equal(setup, setup.random_integers(1, 1, 1 << 30), {0}); }

void add_oracle_variants(heisen::Scenario& scenario) {
  const auto wrong = [&](const char* name, auto... set_up) {
    scenario.buggy(name, Kind::wrong_result, set_up...).self_contained();
  };
  const auto right = [&](const char* name, auto... set_up) {
    scenario.fixed(name, set_up...).self_contained();
  };
  using Bytes = std::vector<unsigned char>;
  using Longs = std::vector<long>;
  using Floats = std::vector<float>;
  Bytes last_differs(1001, 7);
  last_differs.back() = 200;
  right("oracle-equal", equal<unsigned char>, Bytes(1001, 7), Bytes(1001, 7));
  wrong("oracle-last-byte", equal<unsigned char>, last_differs, Bytes(1001, 7));
  wrong("oracle-high-half", equal<long>, Longs{1, 2, -(1L << 60) - 1, 9, 9}, Longs{1, 2, -1, 4, 5});
  right("oracle-signed-zero", equal<float>, Floats(8, -0.0F), Floats(8, 0.0F));
  wrong("oracle-same-nan", equal<float>, Floats(8, NAN), Floats(8, NAN));
  right("oracle-near", near, 101.4, 100.0);
  wrong("oracle-far", near, 101.6, 100.0);
  wrong("oracle-nan", near, double{NAN}, 100.0);
  wrong("oracle-infinite", near, 1e308, double{INFINITY});
  right("oracle-permuted", multiset, Floats{9, 3, -7, -0.0F, 3});
  wrong("oracle-one-too-many", multiset, Floats{9, 3, -7, 9, 0});
  wrong("oracle-stranger", multiset, Floats{9, 3, -7, 4, 0});
  right("oracle-ascending", ascending, std::vector{1, 1, 4, 8, 9});
  wrong("oracle-descending", ascending, std::vector{1, 5, 4, 8, 9});
  wrong("oracle-slice", sliced);
  right("oracle-restored", counting, increment);
}

void add_faulty_variants(heisen::Scenario& scenario) {
  scenario.fixed("no-oracle", [](Setup&) -> Trial { return [](cudaStream_t) {}; });
  scenario.fixed("no-trial", [](Setup&) { return Trial(); });
  scenario.fixed("sizes", equal<int>, std::vector{1, 2}, std::vector{1, 2, 3});
  scenario.fixed("no-parameter",
                 [](Setup& setup) { return near(setup, setup.parameter<double>("block"), 0); });
  scenario.fixed("set-up-throws", [](Setup&) -> Trial { throw std::logic_error("out of \x1b[2J ideas"); });
  scenario.fixed("trial-throws", counting, [](int*, cudaStream_t) { throw 7; });
  scenario.fixed("trial-crashes", counting, [](int*, cudaStream_t) { std::raise(SIGSEGV); });
  scenario.fixed("trial-hangs", counting, [](int*, cudaStream_t) {
    std::printf("hangs in process %d\n", getpid());
    pause();
  });
  scenario.fixed("trial-uses-set-up", [](Setup& setup) -> Trial {
    setup.expect_equal(setup.filled("x", 1, 0), std::vector{0});
    return [&](cudaStream_t) { setup.parameter<int>("blocks"); };
  });
  scenario.fixed("kernel-spins", counting,
                 [](int* x, cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(x, x + 1); });
  scenario.fixed("device-faults", counting, [](int*, cudaStream_t stream) { increment(nullptr, stream); });
  scenario.fixed("launch-refused", counting,
                 [](int* x, cudaStream_t stream) { add_one<<<1, 2000, 0, stream>>>(x); });
  scenario.fixed("no-kernel", [](Setup& setup) -> Trial {
    setup.expect_equal(setup.filled("x", 1, 0), std::vector{0});
    return [](cudaStream_t) {};
  });
}

}  // namespace

HEISEN_SCENARIO("probe", scenario) {
  scenario.summary("The engine's test subject").tags({"test"}).parameter("blocks", 64, {1, 1000});
  add_oracle_variants(scenario);
  add_faulty_variants(scenario);
  scenario.buggy("wrong-once", Kind::wrong_result, wrong_once);
  scenario.buggy("seeded", Kind::wrong_result, seeded).most_default_trials(3);
  scenario.buggy("racing", Kind::global_race, racing).self_contained();
  scenario.buggy("never-shows", Kind::global_race, counting, increment);
  scenario.buggy("excused", Kind::global_race, counting, increment).gpu_cannot_show("it has no bug");
  scenario.buggy("excused-by-device", Kind::global_race, [](Setup& setup) {
    setup.device_cannot_show("this one lacks the instruction");
    return counting(setup, increment);
  });
  const auto lacking = [](Setup& setup) {
    return setup.compute_capability() < 1000 ? setup.skip("it needs a later card")
                                             : counting(setup, increment);
  };
  scenario.buggy("skipped-bug", Kind::global_race, lacking).gpu_cannot_show("another reason");
  scenario.fixed("skipped-fix", lacking).self_contained();
  scenario.buggy("other-kind", Kind::shared_race, counting,
                 [](int* x, cudaStream_t) { add_one<<<1, 2000>>>(x); });
  scenario.fixed("default-stream", counting, [](int* x, cudaStream_t) { increment(x, nullptr); })
      .self_contained();
  scenario.fixed("sound", counting, increment).self_contained();
}
