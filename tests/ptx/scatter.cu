// A kernel whose array cannot live in registers.
extern "C" __global__ void scatter(int* data) {
  int table[64] = {};
  for (int i = 0; i < data[0]; ++i) table[data[i] & 63] += i;
  data[threadIdx.x] = table[data[1] & 63];
}
