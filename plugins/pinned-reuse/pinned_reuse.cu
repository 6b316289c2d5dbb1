// Stream frames to the device through a pinned staging buffer, and add them up pixel by pixel.
#include <thrust/transform.h>

#include <cstring>
#include <heisen/scenario.cuh>

namespace {

constexpr int block_size = 128;

__global__ void accumulate(const int* frame, int* totals) {
  totals[heisen::thread_index()] += frame[heisen::thread_index()];
}

std::vector<int> expected_totals(const std::vector<int>& film, int pixels) {
  std::vector<int> totals(pixels);
  for (auto frame = film.begin(); frame != film.end(); frame += pixels)
    thrust::transform(totals.begin(), totals.end(), frame, totals.begin(), std::plus<int>{});
  return totals;
}

/// Who waits for a staging buffer's last copy before it is filled again.
enum class Waiter { nobody, stream, host };

struct Staging {
  int* memory;
  cudaEvent_t copied;
};

heisen::Trial uploading(heisen::Setup& setup, int buffers, Waiter waiter) {
  const int blocks = setup.parameter<int>("blocks");
  const int frames = setup.parameter<int>("frames");
  const int pixels = blocks * block_size;
  const std::size_t bytes = pixels * sizeof(int);
  const std::vector<int> film = setup.random_integers(frames * pixels, 0, 255);
  const auto on_device = setup.output<int>("frame", pixels);
  const auto totals = setup.filled("totals", pixels, 0);
  setup.expect_equal(totals, expected_totals(film, pixels));

  std::vector<Staging> ring;
  for (int i = 0; i < buffers; ++i) ring.push_back({setup.pinned<int>(pixels), setup.event()});
  return [=](cudaStream_t stream) {
    using heisen::require;
    for (int frame = 0; frame < frames; ++frame) {
      const Staging& staging = ring[frame % buffers];
      if (waiter == Waiter::stream) require(cudaStreamWaitEvent(stream, staging.copied));
      if (waiter == Waiter::host) require(cudaEventSynchronize(staging.copied));
      std::memcpy(staging.memory, &film[frame * pixels], bytes);
      // This only notes the address. The bytes are read when the stream gets to the copy.
      require(cudaMemcpyAsync(on_device.data(), staging.memory, bytes, cudaMemcpyHostToDevice, stream));
      if (waiter != Waiter::nobody) require(cudaEventRecord(staging.copied, stream));
      accumulate<<<blocks, block_size, 0, stream>>>(on_device.data(), totals.data());
    }
  };
}

}  // namespace

HEISEN_SCENARIO("pinned-reuse", scenario) {
  using heisen::Kind;
  scenario.summary("The host refills a pinned buffer while its copy is in flight")
      .tags({"race", "streams", "host"});
  scenario.parameter("blocks", 4, {1, 1 << 14, "Blocks of 128 pixels in a frame"});
  scenario.parameter("frames", 4, {1, 64, "Frames in a trial"});
  scenario.buggy("no-wait", Kind::host_race, uploading, 1, Waiter::nobody);
  scenario.buggy("two-buffers", Kind::host_race, uploading, 2, Waiter::nobody);
  scenario.buggy("stream-waits", Kind::host_race, uploading, 1, Waiter::stream);
  scenario.fixed("host-waits", uploading, 1, Waiter::host);
  scenario.fixed("two-buffers-host-waits", uploading, 2, Waiter::host);
}
