// The NVIDIA peers, as a library that the benchmark calls on fatbin's own stream and buffers.

#include <chrono>
#include <cuda.h>

#include "peer.h"

#define DEVICE static __device__ __forceinline__
#define KERNEL __global__ void
#define SMALL_BLOCKS __launch_bounds__(256)
#define BLOCK_Y blockIdx.y
#define POSITION_X (blockIdx.x * blockDim.x + threadIdx.x)
#define POSITION_Y (blockIdx.y * blockDim.y + threadIdx.y)
#define IS_FIRST_LANE (threadIdx.x % 32 == 0)
#define POPCOUNT __popc
#define FUNNEL_SHIFT __funnelshift_r

DEVICE unsigned wave_sum(unsigned value) { return __reduce_add_sync(~0u, value); }
DEVICE unsigned wave_count(bool condition) { return __popc(__ballot_sync(~0u, condition)); }
DEVICE void atomic_add(unsigned long long *to, unsigned value) { atomicAdd(to, (unsigned long long)value); }
DEVICE void atomic_xor(unsigned *to, unsigned value) { atomicXor(to, value); }

#include "kernels.h"

// What `count_cells` costs when it takes any size and checks its bounds, as ours does.
KERNEL count_cells_checked(const u32 *__restrict__ grid, u64 words, u32 row_words, u64 threads, u64 *slots) {
  u64 corner = (u64)blockIdx.x * blockDim.x + threadIdx.x;
  if (corner < threads && corner / 32 + 2ull * row_words + 2 <= words) cell<false>(corner, grid, nullptr, row_words, slots);
}

// The test keeps the loads alive, and all but never holds.
KERNEL read_only(const uint4 *__restrict__ grid, u64 chunks, u32 *sink) {
  u64 index = (u64)blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= chunks) return;
  uint4 words = grid[index];
  if (words.x == 0x01020304 && (words.y ^ words.z ^ words.w) == 0) *sink = 1;
}

KERNEL saxpy(float a, const float4 *__restrict__ x, float4 *__restrict__ y, u32 fours) {
  u32 index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= fours) return;
  float4 p = x[index], q = y[index];
  y[index] = {a * p.x + q.x, a * p.y + q.y, a * p.z + q.z, a * p.w + q.w};
}

// It follows the kernel of the same name in src/lib.rs, and checks no bounds.
KERNEL scatter_add(const u32 *__restrict__ indices, const float *__restrict__ values, float *bins, u32 count) {
  u32 index = POSITION_X;
  if (index < count) atomicAdd(&bins[indices[index]], values[index]);
}

#define THREAD_X threadIdx.x
#define THREAD_Y threadIdx.y
#define SHARED __shared__
#define BARRIER __syncthreads
#define FMA fmaf

#include "matmul.h"

KERNEL nothing(float, const float *, u64, float *, u64) {}

PEER(peer_read) {
  u64 chunks = (width + 127) / 128 * height;
  read_only<<<blocks(chunks, 1, 256), 256, 0, stream>>>((uint4 *)input, chunks, (u32 *)output);
}

PEER(peer_strip) {
  u32 pitch = (width + 127) / 128;
  dim3 block(256);
  count_strips<<<blocks(pitch, (height + ROWS - 1) / ROWS, block), block, 0, stream>>>((Chunk *)input, pitch, height, (u64 *)output);
}

PEER(peer_cell) {
  u32 row_words = width / 32 + 1, threads = 32 * (1 + height * row_words);
  count_cells<<<blocks(threads, 1, 256), 256, 0, stream>>>((u32 *)input, row_words, threads, (u64 *)output);
}

PEER(peer_cell_checked) {
  u64 row_words = width / 32 + 1, words = (height + 2) * row_words + 2, threads = 32 * (1 + height * row_words);
  count_cells_checked<<<blocks(threads, 1, 256), 256, 0, stream>>>((u32 *)input, words, row_words, threads, (u64 *)output);
}

PEER(peer_saxpy) { saxpy<<<blocks(width, 1, 256), 256, 0, stream>>>(2.0f, (float4 *)input, (float4 *)output, width); }

PEER(peer_scatter_add) {
  scatter_add<<<blocks(width, 1, 256), 256, 0, stream>>>((u32 *)input, (float *)other_input, (float *)output, width);
}

// The left matrix is as wide as the product.
PEER(peer_matmul) {
  dim3 block(TILE, TILE);
  multiply<<<blocks(width, height, block), block, 0, stream>>>((float *)input, (float *)other_input, (float *)output, height, width, width);
}

// The driver's own call, with no runtime between.
PEER(peer_launch) {
  static CUfunction function = [] { cudaFunction_t found; cudaGetFuncBySymbol(&found, (void *)nothing); return found; }();
  float scale = 2;
  void *arguments[] = {&scale, &input, &width, &output, &width};
  cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr);
}

extern "C" double seconds_to_create_context() {
  CUcontext context;
  cuInit(0);
  auto start = std::chrono::steady_clock::now();
  cuDevicePrimaryCtxRetain(&context, 0);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// A peer that has failed would only seem quick. It is asked after a measure, so that the asking is not timed.
extern "C" int last_error() { return cudaGetLastError(); }
