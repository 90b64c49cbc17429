// The kernel of examples/matmul in C++, for nvcc and for clang's HIP. It checks no bounds but the matrices' edges.
// The file that includes this supplies the ids, `SHARED`, `BARRIER` and `FMA`.

constexpr unsigned TILE = 16;

KERNEL multiply(const float *__restrict__ left, const float *__restrict__ right, float *__restrict__ product,
                unsigned rows, unsigned inner, unsigned columns) {
  SHARED float left_tile[TILE][TILE], right_tile[TILE][TILE];
  unsigned x = THREAD_X, y = THREAD_Y, column = POSITION_X, row = POSITION_Y;
  float sum = 0;
  for (unsigned start = 0; start < inner; start += TILE) {
    unsigned left_column = start + x, right_row = start + y;
    left_tile[y][x] = row < rows && left_column < inner ? left[row * inner + left_column] : 0.0f;
    right_tile[y][x] = right_row < inner && column < columns ? right[right_row * columns + column] : 0.0f;
    BARRIER();
#pragma unroll
    for (unsigned k = 0; k < TILE; k++) sum = FMA(left_tile[y][k], right_tile[k][x], sum);
    BARRIER();
  }
  if (row < rows && column < columns) product[row * columns + column] = sum;
}
