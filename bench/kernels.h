// The cell kernels in C++, by the same methods as gpu/, for nvcc and for clang's HIP.
// The file that includes this supplies the ids, `wave_sum`, `wave_count` and the atomics.

typedef unsigned int u32;
typedef unsigned long long u64;

struct alignas(16) Chunk { u32 word[4]; };
struct Cells { u32 before; Chunk middle; u32 after; };
struct Sums { u32 ones, twos; };
struct Row { Chunk cells; Sums sums[4]; };

enum { ROWS = 128, GROUP = 4, SLOTS = 64, SLOT_STRIDE = 16 };

DEVICE u64 *slot(u64 *slots) { return slots + (POSITION_X / 32 + BLOCK_Y) % SLOTS * SLOT_STRIDE; }

DEVICE Sums add(u32 a, u32 b, u32 c) { return {a ^ b ^ c, (a & b) | (c & (a ^ b))}; }

DEVICE Cells load(const Chunk *at, bool is_first = false) { return {at[is_first ? 0 : -1].word[3], at[0], at[1].word[0]}; }

DEVICE Row add_across(Cells cells, bool has_left, bool has_right) {
  const u32 *middle = cells.middle.word;
  u32 word[6] = {has_left ? cells.before : 0, middle[0], middle[1], middle[2], middle[3], has_right ? cells.after : 0};
  Row row = {cells.middle};
#pragma unroll
  for (int i = 0; i < 4; i++)
    row.sums[i] = add(word[i + 1] << 1 | word[i] >> 31, word[i + 1], word[i + 1] >> 1 | word[i + 2] << 31);
  return row;
}

template <bool REMOVE> DEVICE void strip(const Chunk *grid, Chunk *next, u32 pitch, u32 height, u64 *slots) {
  u32 x = POSITION_X, y = POSITION_Y, count = 0;
  if (x < pitch && y * ROWS < height) {
    bool has_left = x > 0, has_right = x + 1 < pitch;
    u64 start = (u64)y * ROWS * pitch + x;
    const Chunk *at = grid + start, *end = grid + (u64)((height + GROUP - 1) / GROUP * GROUP + 1) * pitch;
    Cells top = y > 0 ? load(at - pitch) : Cells{}, first = load(at, start == 0), loaded[GROUP], coming[GROUP];
#pragma unroll
    for (int i = 0; i < GROUP; i++) loaded[i] = load(at += pitch);
    Row above = add_across(top, has_left, has_right), here = add_across(first, has_left, has_right);
#pragma unroll 1
    for (u32 group = 0; group < ROWS / GROUP; group++) {
      bool has_more = false;
      // With one test here, or one exit from the loop, ptxas would put these loads last.
      if (group + 1 < ROWS / GROUP && at + (u64)GROUP * pitch < end) {
        has_more = true;
#pragma unroll
        for (int i = 0; i < GROUP; i++) coming[i] = load(at += pitch);
      }
#pragma unroll
      for (int i = 0; i < GROUP; i++) {
        Row below = add_across(loaded[i], has_left, has_right);
        Chunk kept;
#pragma unroll
        for (int w = 0; w < 4; w++) {
          Sums low = add(above.sums[w].ones, here.sums[w].ones, below.sums[w].ones);
          Sums high = add(above.sums[w].twos, here.sums[w].twos, below.sums[w].twos);
          u32 five = (high.twos & (low.ones | low.twos | high.ones)) | (low.ones & low.twos & high.ones);
          kept.word[w] = here.cells.word[w] & five;
          count += POPCOUNT(here.cells.word[w] & ~five);
        }
        if (REMOVE) next[start + (u64)(group * GROUP + i) * pitch] = kept;
        above = here, here = below, loaded[i] = coming[i];
      }
      if (!has_more) break;
    }
  }
  count = wave_sum(count);
  if (IS_FIRST_LANE && count) atomic_add(slot(slots), count);
}

template <bool REMOVE, typename Index> DEVICE void cell(Index corner, const u32 *grid, u32 *next, u32 row_words, u64 *slots) {
  const u32 *above = grid + corner / 32, *beside = above + row_words, *below = beside + row_words;
  auto three = [=](const u32 *row) { return FUNNEL_SHIFT(row[0], row[1], corner) & 7; };
  u32 nine = three(above) | three(beside) << 3 | three(below) << 6;
  bool is_filled = three(beside) & 2, is_loose = is_filled && POPCOUNT(nine) < 5;
  if (REMOVE) {
    u32 *word = next + row_words + (corner + 1) / 32, bit = 1u << (corner + 1) % 32;
    if (((*(volatile u32 *)word & bit) != 0) != (is_filled && !is_loose)) atomic_xor(word, bit);
  }
  u32 count = wave_count(is_loose);
  if (IS_FIRST_LANE && count) atomic_add(slot(slots), count);
}

KERNEL SMALL_BLOCKS count_strips(const Chunk *__restrict__ grid, u32 pitch, u32 height, u64 *slots) {
  strip<false>(grid, nullptr, pitch, height, slots);
}

KERNEL SMALL_BLOCKS remove_strips(const Chunk *__restrict__ grid, Chunk *__restrict__ next, u32 pitch, u32 height, u64 *slots) {
  strip<true>(grid, next, pitch, height, slots);
}

// With a 32-bit index and no bounds check. That is quickest, but unlike ours they stop at 2^32 cells.
KERNEL count_cells(const u32 *__restrict__ grid, u32 row_words, u32 threads, u64 *slots) {
  if (POSITION_X < threads) cell<false>(POSITION_X, grid, nullptr, row_words, slots);
}

KERNEL remove_cells(const u32 *__restrict__ grid, u32 *next, u32 row_words, u32 threads, u64 *slots) {
  if (POSITION_X < threads) cell<true>(POSITION_X, grid, next, row_words, slots);
}
