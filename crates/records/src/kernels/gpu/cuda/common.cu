// What the versions of `scan` share: their arguments, the bound (see bounds/sketch.rs), and the
// queue of the pairs that pass it.

typedef unsigned u32;
typedef unsigned long long u64;

constexpr int TILE = 128;              // the records in a tile
constexpr int STEP_BYTES = TILE * 32;  // a step is 256 bits of each record in a tile

// A launch covers rows 0..row_count and columns first..end. blockIdx.x picks BLOCK_ROWS rows, and
// blockIdx.y picks `block_tiles` tiles of columns.
struct Extent {
  int steps, row_count, first, end, block_tiles, capacity;

  __device__ int first_tile() const { return first / TILE + blockIdx.y * block_tiles; }
  __device__ int tile_count() const {
    return min(block_tiles, (end + TILE - 1) / TILE - first_tile());
  }
};

#define SCAN_PARAMETERS                                                                  \
  Extent extent, const uint4 *__restrict__ rows, const uint4 *__restrict__ columns,        \
      const int2 *__restrict__ row_terms, const int *__restrict__ row_thresholds,            \
      const int3 *__restrict__ tile_terms, uint2 *__restrict__ queue, u64 *__restrict__ counts

// A row's pruning threshold and its terms of the bound.
struct Row {
  int threshold, ones, rest;

  __device__ void load(const Extent& extent, const int2* terms, const int* thresholds, int row) {
    row = min(row, extent.row_count - 1);
    threshold = thresholds[row], ones = terms[row].x, rest = terms[row].y;
  }

  // The fewest common bits that the row's sketch needs with one of the tile.
  __device__ int min_common(int3 tile) const {
    int need = max(threshold, tile.x) * (ones + tile.y) - rest + tile.z;
    return (need + 2 * ONE - 1) >> (ONE_BITS + 1);
  }
};

// Of a thread's N pairs in one row, queues each pair i whose count(i) reaches `least`.
// column(i) is the pair's column.
template <int N, class Count, class Column>
__device__ __forceinline__ void report(const Extent& extent, uint2* queue, u64* counts, int row,
                                       int least, Count count, Column column) {
  int even = count(0), odd = count(1);
#pragma unroll
  for (int i = 2; i < N; i++) (i / 2 % 2 ? odd : even) = max(i / 2 % 2 ? odd : even, count(i));
  if (max(even, odd) < least || row >= extent.row_count) return;
  u32 passed = 0;
#pragma unroll
  for (int i = 0; i < N; i++) passed |= (u32)(count(i) >= least) << i;
  for (u32 rest = passed; rest; rest &= rest - 1) {
    int i = __ffs(rest) - 1;
    if (column(i) < extent.first || column(i) >= extent.end) passed ^= 1u << i;
  }
  if (!passed) return;
  for (u64 at = atomicAdd(counts, (u64)__popc(passed)); passed && at < extent.capacity; at++) {
    queue[at] = make_uint2(row, column(__ffs(passed) - 1));
    passed &= passed - 1;
  }
}
