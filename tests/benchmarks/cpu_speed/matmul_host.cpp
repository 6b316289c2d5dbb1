// The loops of the matmul of watch_cost/workloads.cu, on one host thread. usage: matmul_host SIZE. Prints
// milliseconds.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

static float ta[16][16], tb[16][16], sums[16][16];

template <class Step>
static void each_thread(Step step) {
  for (int y = 0; y < 16; ++y)
    for (int x = 0; x < 16; ++x) step(y, x);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const int n = std::atoi(argv[1]);
  std::vector<float> a(static_cast<std::size_t>(n) * n), c(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<float>((i * 2654435761U >> 13) % 7);
  const auto start = std::chrono::steady_clock::now();
  for (int row = 0; row < n; row += 16)
    for (int col = 0; col < n; col += 16) {
      each_thread([&](int y, int x) { sums[y][x] = 0; });
      for (int k = 0; k < n; k += 16) {
        each_thread([&](int y, int x) {
          ta[y][x] = a[(row + y) * n + k + x];
          tb[y][x] = a[(k + y) * n + col + x];
        });
        each_thread([&](int y, int x) {
          float sum = sums[y][x];
          for (int j = 0; j < 16; ++j) sum += ta[y][j] * tb[j][x];
          sums[y][x] = sum;
        });
      }
      each_thread([&](int y, int x) { c[(row + y) * n + col + x] = sums[y][x]; });
    }
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::printf("%.4f ms\n%g\n", took.count(), c.back());
}
