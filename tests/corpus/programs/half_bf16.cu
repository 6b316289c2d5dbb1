#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "check.h"
__global__ void k(float* o, __half* acc) {  // small integers: exact in both formats
  int t = threadIdx.x;
  __half h = __int2half_rn(t);
  __nv_bfloat16 b = __float2bfloat16(float(t));
  __half2 h2 = __hfma2(__half2half2(h), __floats2half2_rn(2, 3), __half2half2(h));
  __nv_bfloat162 b2 = __hmul2(__bfloat162bfloat162(b), __floats2bfloat162_rn(2, 4));
  o[t] = __half2float(__hmax(h * h + h, -h)) + __low2float(h2) + __high2float(h2) + __bfloat162float(b + b) +
         __low2float(b2) + __high2float(b2) + (h > __half(3.f));
  atomicAdd(acc, h);
}
int main() {
  Dev<float> o(16);
  Dev<unsigned short> acc(std::vector<unsigned short>(2));
  k<<<1, 16>>>(o.p, (__half*)acc.p);
  finish();
  auto g = o.get();
  for (int t = 0; t < 16; t++) CHECK(g[t] == t * t + 16 * t + (t > 3));
  CHECK(acc.get()[0] == 0x5780);  // 120 as a half
  puts("ok");
}
