// Resample a clip from 48 kHz to 44.1 kHz: output sample i is input sample i * in_count / out_count.
#include <thrust/copy.h>

#include <cstdint>
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 256;
constexpr int frame_in = 480, frame_out = 441;  // Samples in 10 ms.

// The answer fits an int with ease. The product on the way to it does not.
__device__ std::int64_t source_in_int(int i, int in_count, int out_count) { return i * in_count / out_count; }

// The cast widens a product that has already overflowed.
__device__ std::int64_t source_cast_late(int i, int in_count, int out_count) {
  return static_cast<std::int64_t>(i * in_count) / out_count;
}

// One more bit, and then it wraps round to an index that is in bounds, and wrong.
__device__ std::int64_t source_in_unsigned(int i, int in_count, int out_count) {
  return static_cast<unsigned>(i) * in_count / out_count;
}

__device__ std::int64_t source_cast_first(int i, int in_count, int out_count) {
  return static_cast<std::int64_t>(i) * in_count / out_count;
}

template <std::int64_t (*source)(int, int, int)>
__global__ void resample(const short* in, int in_count, short* out, int out_count) {
  const int i = heisen::thread_index();
  if (i < out_count) out[i] = in[source(i, in_count, out_count)];
}

/// The oracle multiplies nothing. It walks the input, and keeps a sample when an output falls due within it.
std::vector<short> resampled(const std::vector<short>& in, int out_count) {
  std::vector<char> keep;
  for (int due = 0; keep.size() < in.size(); due -= frame_out) {
    keep.push_back(due < frame_out);
    if (keep.back()) due += frame_in;
  }
  std::vector<short> out(out_count);
  thrust::copy_if(in.begin(), in.end(), keep.begin(), out.begin(), [](char kept) { return kept; });
  return out;
}

heisen::Trial resampling(heisen::Setup& setup, void (*kernel)(const short*, int, short*, int)) {
  const int frames = setup.parameter<int>("frames");
  const int in_count = frames * frame_in, out_count = frames * frame_out;
  const std::vector<short> clip = setup.random_integers<short>(in_count, -32768, 32767);
  const auto in = setup.input("in", clip);
  const auto out = setup.output<short>("out", out_count);
  setup.expect_equal(out, resampled(clip, out_count));
  return [=](cudaStream_t stream) {
    kernel<<<heisen::blocks_for(out_count, block_size), block_size, 0, stream>>>(in.data(), in_count,
                                                                                 out.data(), out_count);
  };
}

}  // namespace

HEISEN_SCENARIO("index-overflow", scenario) {
  using heisen::Kind;
  scenario.summary("An index overflows 32 bits once a clip is longer than a second").tags({"indexing"});
  scenario.self_contained().parameter("frames", 150, {1, 100'000, "The clip's length, in units of 10 ms"});
  scenario.buggy("int-product", Kind::out_of_bounds, resampling, resample<source_in_int>);
  scenario.buggy("cast-too-late", Kind::out_of_bounds, resampling, resample<source_cast_late>);
  scenario.buggy("unsigned-product", Kind::wrong_result, resampling, resample<source_in_unsigned>);
  scenario.fixed("cast-first", resampling, resample<source_cast_first>);
}
