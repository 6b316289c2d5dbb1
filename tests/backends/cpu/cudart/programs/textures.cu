// Arrays, textures and surfaces: correct use, and bugs with their fixes.
#include "cases.cuh"

constexpr int side = 8;
constexpr std::size_t row_bytes = side * sizeof(float);

__global__ void read_linear(cudaTextureObject_t texture, float* out) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x) + 1;  // buffer_too_short
}

__global__ void read_plane(cudaTextureObject_t texture, float* out, float shift) {
  out[threadIdx.y * side + threadIdx.x] =
      tex2D<float>(texture, threadIdx.x + shift, threadIdx.y + 0.5F) + 1;  // the fetch
}

__global__ void smooth(cudaTextureObject_t texture, float* out) {
  const float left = tex1Dfetch<float>(texture, threadIdx.x - 1);  // written_texture
  __syncthreads();
  out[threadIdx.x] = left;
}

__global__ void write_plane(cudaSurfaceObject_t surface, int step, int shift) {
  surf2Dwrite<float>(threadIdx.x, surface, threadIdx.x * step + shift, threadIdx.y);  // the store
}

__global__ void transpose(cudaSurfaceObject_t surface, bool waits) {
  const auto value = surf2Dread<float>(surface, threadIdx.x * 4, threadIdx.y);  // surface_race
  if (waits) __syncthreads();
  surf2Dwrite(value, surface, threadIdx.y * 4, threadIdx.x);
}

namespace {

const cudaChannelFormatDesc one_float = cudaCreateChannelDesc<float>();
const dim3 square(side, side);
float numbers[side][side];

float* new_floats(std::size_t count = side * side) { return reinterpret_cast<float*>(device_zeros(count)); }

cudaArray_t new_array(int written_columns = side) {
  cudaArray_t array = nullptr;
  CUDA(cudaMallocArray(&array, &one_float, side, side, cudaArraySurfaceLoadStore));
  CUDA(cudaMemcpy2DToArray(array, 0, 0, numbers, row_bytes, written_columns * sizeof(float), side,
                           cudaMemcpyHostToDevice));
  CUDA(cudaDeviceSynchronize());
  return array;
}

cudaResourceDesc resource_of(cudaArray_t array) { return {cudaResourceTypeArray, {{array}}}; }

cudaResourceDesc resource_of(float* start, std::size_t count) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {start, one_float, count * sizeof(float)};
  return resource;
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource, const cudaResourceViewDesc* view = nullptr) {
  const cudaTextureDesc sampling{.filterMode = cudaFilterModeLinear};
  cudaTextureObject_t texture = 0;
  CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, view));
  return texture;
}

cudaSurfaceObject_t surface_of(cudaArray_t array) {
  const cudaResourceDesc resource = resource_of(array);
  cudaSurfaceObject_t surface = 0;
  CUDA(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

void read_back(const float* out) { CUDA(cudaMemcpy(numbers, out, sizeof numbers, cudaMemcpyDeviceToHost)); }

void copies_and_views() {
  const cudaArray_t plane = new_array(0);
  cudaArray_t layers = nullptr;
  CUDA(cudaMalloc3DArray(&layers, &one_float, {side, side, 2}, cudaArrayLayered));
  const cudaSurfaceObject_t surface = surface_of(plane);
  write_plane<<<1, square>>>(surface, 4, 0);
  transpose<<<1, square>>>(surface, true);
  CUDA(cudaDestroySurfaceObject(surface));
  CUDA(cudaMemcpy2DFromArray(numbers, row_bytes, plane, 4, 2, 8, 3, cudaMemcpyDeviceToHost));
  EXPECT(numbers[0][0] == 2 && numbers[2][1] == 4 && numbers[0][2] == 0);
  const cudaMemcpy3DParms copy{.srcArray = plane,
                               .dstArray = layers,
                               .dstPos = {0, 0, 1},
                               .extent = {side, side, 1},
                               .kind = cudaMemcpyDeviceToDevice};
  CUDA(cudaMemcpy3D(&copy));
  const cudaResourceViewDesc second_layer{cudaResViewFormatFloat1, side, side, 2, 0, 0, 1, 1};
  const cudaTextureObject_t texture = texture_of(resource_of(layers), &second_layer);
  cudaResourceDesc resource{};
  CUDA(cudaGetTextureObjectResourceDesc(&resource, texture));
  EXPECT(resource.res.array.array == layers);
  float* out = new_floats();
  read_plane<<<1, square>>>(texture, out, 0.5F);
  read_back(out);
  EXPECT(numbers[5][3] == 6);
  CUDA(cudaFreeArray(plane));
  CUDA(cudaFreeArray(layers));
}

void refusals() {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc three{32, 32, 32, 0, cudaChannelFormatKindFloat};
  EXPECT(cudaMallocArray(&array, &three, 4, 4) == cudaErrorInvalidChannelDescriptor);
  EXPECT(cudaMalloc3DArray(&array, &one_float, {4, 5, 6}, cudaArrayCubemap) == cudaErrorInvalidValue);
  EXPECT(cudaMemcpy2DToArray(new_array(), 0, 0, numbers, row_bytes, 4, 1, cudaMemcpyDeviceToHost) ==
         cudaErrorInvalidMemcpyDirection);
  cudaTextureObject_t texture = 0;
  const auto create = [&](const cudaResourceDesc& resource, const cudaTextureDesc& sampling) {
    return cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
  };
  cudaResourceDesc resource = resource_of(new_floats(), 4);
  EXPECT(create(resource_of(new_floats() + 4, 4), {}) == cudaErrorInvalidValue);
  EXPECT(create(resource, {.readMode = cudaReadModeNormalizedFloat}) == cudaErrorInvalidNormSetting);
  resource.res.linear.desc.f = cudaChannelFormatKindSigned;
  EXPECT(create(resource, {.filterMode = cudaFilterModeLinear}) == cudaErrorInvalidFilterSetting);
  fill<<<1, 32>>>(device_zeros(), 1);
}

void buffer_too_short() {
  read_linear<<<1, 32>>>(texture_of(resource_of(new_floats(16), fixed ? 16 : 32)), new_floats());
}

void written_texture() {
  float* data = new_floats();
  smooth<<<1, 32>>>(texture_of(resource_of(data, 32)), fixed ? new_floats() : data);
}

void unwritten_neighbour() {
  float* out = new_floats();
  read_plane<<<1, dim3(4, side)>>>(texture_of(resource_of(new_array(4))), out, fixed ? 0.5F : 0.75F);
  read_back(out);
}

void freed_array() {
  const cudaArray_t array = new_array();
  const cudaTextureObject_t texture = texture_of(resource_of(array));
  if (!fixed) CUDA(cudaFreeArray(array));
  read_plane<<<1, square>>>(texture, new_floats(), 0.5F);
}

void destroyed_texture() {
  const cudaTextureObject_t texture = texture_of(resource_of(new_array()));
  if (!fixed) CUDA(cudaDestroyTextureObject(texture));
  read_plane<<<1, square>>>(texture, new_floats(), 0.5F);
  if (fixed) CUDA(cudaDestroyTextureObject(texture));
}

void plane_of_buffer() {
  read_plane<<<1, square>>>(texture_of(fixed ? resource_of(new_array()) : resource_of(new_floats(), 64)),
                            new_floats(), 0.5F);
}

void copy_beside_fetch() {
  const cudaArray_t array = new_array();
  float *source = new_floats(), *out = new_floats();
  const cudaStream_t stream = new_stream();
  CUDA(cudaMemcpy2DToArrayAsync(array, 0, 0, source, row_bytes, row_bytes, side, cudaMemcpyDeviceToDevice,
                                stream));
  read_plane<<<1, square, 0, fixed ? stream : new_stream()>>>(texture_of(resource_of(array)), out, 0.5F);
}

void copy_too_wide() {
  const cudaArray_t array = new_array();
  const int x = fixed ? 0 : 4;
  cudaMemcpy2DToArray(array, x, 0, numbers, row_bytes, row_bytes, side, cudaMemcpyDefault);  // copy_too_wide
  EXPECT((cudaGetLastError() == cudaSuccess) == fixed);
  fill<<<1, 32>>>(device_zeros(), 1);
}

void outside_surface() { write_plane<<<1, square>>>(surface_of(new_array()), 4, fixed ? 0 : 4); }
void surface_by_elements() { write_plane<<<1, square>>>(surface_of(new_array()), fixed ? 4 : 1, 0); }

void surface_race() {
  const cudaSurfaceObject_t surface = surface_of(new_array());
  transpose<<<1, square>>>(surface, fixed);
}

}  // namespace

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(copies_and_views), CASE(refusals), CASE(buffer_too_short), CASE(written_texture),
                   CASE(unwritten_neighbour), CASE(freed_array), CASE(destroyed_texture),
                   CASE(plane_of_buffer), CASE(copy_beside_fetch), CASE(copy_too_wide), CASE(outside_surface),
                   CASE(surface_by_elements), CASE(surface_race)});
}
