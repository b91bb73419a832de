// What the scans share: their arguments, the bound (see bound.rs), and the queue of its survivors.

typedef unsigned u32;
typedef unsigned long long u64;

constexpr int TILE = 128;              // records
constexpr int STEP_BYTES = TILE * 32;  // 256 bits of each record of a tile

// A launch covers rows 0..row_count and columns first..end. blockIdx.x picks BLOCK_ROWS rows, and
// blockIdx.y picks `block_tiles` tiles of columns.
struct Sweep {
  int steps, row_count, first, end, block_tiles, capacity;

  __device__ int first_tile() const { return first / TILE + blockIdx.y * block_tiles; }
  __device__ int tile_count() const {
    return min(block_tiles, (end + TILE - 1) / TILE - first_tile());
  }
};

#define SCAN_PARAMETERS                                                                  \
  Sweep sweep, const uint4 *__restrict__ rows, const uint4 *__restrict__ columns,        \
      const int2 *__restrict__ row_terms, const int *__restrict__ row_floors,            \
      const int3 *__restrict__ tile_terms, uint2 *__restrict__ queue, u64 *__restrict__ counts

// A row's share of the bound.
struct Row {
  int floor, ones, rest;

  __device__ void load(const Sweep& sweep, const int2* terms, const int* floors, int row) {
    row = min(row, sweep.row_count - 1);
    floor = floors[row], ones = terms[row].x, rest = terms[row].y;
  }

  // The fewest common prefix bits with which the row can use a column of the tile.
  __device__ int limit(int3 tile) const {
    int need = max(floor, tile.x) * (ones + tile.y) - rest + tile.z;
    return (need + 2 * ONE - 1) >> (ONE_BITS + 1);
  }
};

// Queues each of a thread's N pairs of one row whose count(i) reaches the limit; column(i) names it.
template <int N, class Count, class Column>
__device__ __forceinline__ void report(const Sweep& sweep, uint2* queue, u64* counts, int row,
                                       int limit, Count count, Column column) {
  int even = count(0), odd = count(1);
#pragma unroll
  for (int i = 2; i < N; i++) (i / 2 % 2 ? odd : even) = max(i / 2 % 2 ? odd : even, count(i));
  if (max(even, odd) < limit || row >= sweep.row_count) return;
  u32 passed = 0;
#pragma unroll
  for (int i = 0; i < N; i++) passed |= (u32)(count(i) >= limit) << i;
  for (u32 rest = passed; rest; rest &= rest - 1) {
    int i = __ffs(rest) - 1;
    if (column(i) < sweep.first || column(i) >= sweep.end) passed ^= 1u << i;
  }
  if (!passed) return;
  for (u64 at = atomicAdd(counts, (u64)__popc(passed)); passed && at < sweep.capacity; at++) {
    queue[at] = make_uint2(row, column(__ffs(passed) - 1));
    passed &= passed - 1;
  }
}
