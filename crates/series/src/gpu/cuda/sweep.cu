// The recurrence of recurrence.rs in FP64. It only rejects: whatever could enter a list goes to a
// queue, and the host keeps the lists and decides.
//
// A thread walks down 8 neighbouring diagonals, with their sums and columns in registers. It tests a
// block of 8 x 8 cells against one limit, the loosest of the block's rows and columns, with no
// branch. The whole warp then replays each block that passed, two cells a lane.
//
// NORMALIZED is 0 or 1. THREADS is the size of a thread block, and BLOCKS of those share a multiprocessor.

typedef unsigned long long u64;

constexpr int GROUP = 8;  // windows that share a limit; also a thread's diagonals and a block's rows
constexpr int WARP = 32;
constexpr int CHUNK = GROUP * WARP;
constexpr unsigned ALL_LANES = ~0u;

struct __align__(8) Loosest {
  float limit, slack;
};

// The rows or the columns. The arrays of doubles are in the order of `place`.
struct Side {
  const double2* terms;
  const double *samples, *norm, *scale, *mean, *slack;
  const unsigned char* restarts;  // a byte a group, a bit a window
  Loosest* loosest;               // one a group
  long long lists;                // the list of position 0, or -1 if these windows seek nothing
  long long positions;
};

struct __align__(16) Candidate {
  unsigned list, position;
  double score;
};

struct Search {
  Side rows, columns;
  u64* limits;  // the bits of each list's limit, which is never negative and so orders as they do
  u64* better;  // k - 1 a list: the limits that its better candidates would give
  const int* last_diagonals;
  Candidate* queue;
  u64* queued;  // counts past the capacity
  u64 capacity;
  double widening;
  int window, k;
};

struct Tile {
  long long row_start, row_end, column_start, column_end, diagonal_start, diagonal_end;
  int height;   // the rows of one thread block
  int stacked;  // the thread blocks above one another
  int tighten;  // 0 if these cells have been counted towards the limits before
  unsigned blocks;
};

// Each chunk of 256 windows is transposed, so that a warp whose lanes are 8 apart reads
// consecutive values. The windows of a group then lie WARP apart.
__device__ __forceinline__ int group_place(int group) { return (group & -WARP) * GROUP + (group & (WARP - 1)); }
__device__ __forceinline__ int place(int position) { return group_place(position >> 3) + (position & 7) * WARP; }

__device__ __forceinline__ int lane_id() { return threadIdx.x % WARP; }
__device__ __forceinline__ double live_limit(const Search& s, long long list) {
  return __longlong_as_double(__ldcg(s.limits + list));
}

__device__ __forceinline__ double advance(double sum, double2 row, double2 column) {
  if (NORMALIZED) return fma(row.x, column.y, fma(row.y, column.x, sum));
  double leaving = row.x - column.x, entering = row.y - column.y;
  return fma(entering, entering, fma(-leaving, leaving, sum));
}

// Puts a window's samples in the terms of its sums: in its segment's scale, less its first.
struct Origin {
  double scale, first;
  __device__ __forceinline__ void set(const Side& side, int at) {
    if (!NORMALIZED) return;
    scale = __ldg(side.scale + at);
    first = __ldg(side.samples + at) * scale;
  }
  __device__ __forceinline__ double operator()(double sample) const {
    return NORMALIZED ? fma(sample, scale, -first) : sample;
  }
};

__device__ __forceinline__ double row_mean(const Search& s, int at) { return NORMALIZED ? __ldg(s.rows.mean + at) : 0; }

__device__ __forceinline__ double accumulate(double sum, double row, double column) {
  return NORMALIZED ? fma(row, column, sum) : fma(row - column, row - column, sum);
}

// The sums of a thread's diagonals from the samples. `row` and `column` start groups.
__device__ __forceinline__ void start_sums(const Search& s, int row, int column, double (&sums)[GROUP]) {
  Origin row_origin, origins[GROUP];
  double samples[GROUP];
  row_origin.set(s.rows, place(row));
  double mean = row_mean(s, place(row));
#pragma unroll
  for (int q = 0; q < GROUP; q++) {
    origins[q].set(s.columns, place(column + q));
    samples[q] = __ldg(s.columns.samples + place(column + q));
    sums[q] = 0;
  }
  for (int t = 0; t < s.window; t += GROUP) {
    const double* rows = s.rows.samples + group_place((row + t) >> 3);
    const double* next = s.columns.samples + group_place(((column + t) >> 3) + 1);
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      double centred = row_origin(__ldg(rows + u * WARP)) - mean, entering = __ldg(next + u * WARP);
      if (t + u < s.window) {
#pragma unroll
        for (int q = 0; q < GROUP; q++) sums[q] = accumulate(sums[q], centred, origins[q](samples[(q + u) % GROUP]));
      }
      samples[u] = entering;
    }
  }
}

// The sum of one cell from the samples, by the whole warp.
__device__ __forceinline__ double direct_sum(const Search& s, int row, int column) {
  Origin row_origin, column_origin;
  row_origin.set(s.rows, place(row));
  column_origin.set(s.columns, place(column));
  double mean = row_mean(s, place(row)), sum = 0;
#pragma unroll 2
  for (int t = lane_id(); t < s.window; t += WARP) {
    sum = accumulate(sum, row_origin(__ldg(s.rows.samples + place(row + t))) - mean,
                     column_origin(__ldg(s.columns.samples + place(column + t))));
  }
#pragma unroll
  for (int apart = WARP / 2; apart; apart /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, apart);
  return sum;
}

// Eight lanes with the windows of one group store its loosest limit and slack. The whole warp calls it.
__device__ __forceinline__ void summarise_group(const Search& s, const Tile& tile, bool of_rows, int position,
                                                bool active) {
  const float none = __int_as_float(0xff800000);
  Loosest own = {none, none};
  if (active) {
    long long lists = of_rows ? s.rows.lists : s.columns.lists;
    own.slack = __double2float_ru(__ldg((of_rows ? s.rows.slack : s.columns.slack) + place(position)));
    if (lists >= 0 && own.slack >= 0 && tile.diagonal_start <= s.last_diagonals[lists + position]) {
      own.limit = __double2float_ru(live_limit(s, lists + position));
    }
  }
#pragma unroll
  for (int apart = GROUP / 2; apart; apart /= 2) {
    own.limit = fmaxf(own.limit, __shfl_xor_sync(ALL_LANES, own.limit, apart));
    own.slack = fmaxf(own.slack, __shfl_xor_sync(ALL_LANES, own.slack, apart));
  }
  if (active && position % GROUP == 0) (of_rows ? s.rows.loosest : s.columns.loosest)[position / GROUP] = own;
}

// Queues a candidate that could enter a list, and tightens the list's limit. Returns whether it passed.
__device__ __forceinline__ bool offer(const Search& s, const Tile& tile, long long list, int candidate, int diagonal,
                                      double score, double slack) {
  double limit = live_limit(s, list);
  if (!(score <= limit + slack) || diagonal > s.last_diagonals[list]) return false;
  if (tile.tighten) {
    // Each slot keeps the least value that reaches it and passes the other on, so the value that
    // arrives at the limit has k - 1 better candidates before it.
    u64 carried = __double_as_longlong(fmax(score + slack, 0.0) * s.widening);
    u64* slot = s.better + list * (s.k - 1);
#pragma unroll 1
    for (int rank = 1; rank < s.k; rank++, slot++) {
      if (carried < __ldcg(slot)) carried = max(carried, atomicMin(slot, carried));
    }
    limit = __longlong_as_double(atomicMin(s.limits + list, carried));
  }
  if (score <= limit + slack) {
    u64 at = atomicAdd(s.queued, 1ull);
    if (at < s.capacity) s.queue[at] = {(unsigned)list, (unsigned)candidate, score};
  }
  return true;
}

__device__ __forceinline__ bool inspect(const Search& s, const Tile& tile, int row, int column, double sum) {
  int diagonal = column - row;
  if (row < tile.row_start || row >= tile.row_end || column < tile.column_start || column >= tile.column_end ||
      diagonal < tile.diagonal_start || diagonal >= tile.diagonal_end) {
    return false;
  }
  double slack = __ldg(s.rows.slack + place(row)) + __ldg(s.columns.slack + place(column));
  double score = NORMALIZED ? 1 - sum / (__ldg(s.rows.norm + place(row)) * __ldg(s.columns.norm + place(column))) : sum;
  bool passed = offer(s, tile, row, column, diagonal, score, slack);
  if (s.columns.lists >= 0) passed |= offer(s, tile, s.columns.lists + column, row, diagonal, score, slack);
  return passed;
}

// The whole warp runs the block at (row, column) again. A lane has diagonal `lane % 8`, starting
// from `sum`, and inspects two of its cells. `restarts` has the bits of the block's 8 rows, then
// those of its 16 columns. Returns the diagonal's sum after the block.
__device__ __forceinline__ double replay(const Search& s, const Tile& tile, int row, int column, double sum,
                                         unsigned restarts) {
  int lane = lane_id(), q = lane % GROUP, first_step = lane / GROUP * 2;
  double first = 0, second = 0;
#pragma unroll 1
  for (int u = 0; u < GROUP; u++) {
    for (unsigned fresh = (restarts >> u & 1 ? 0xff : restarts >> (GROUP + u) & 0xff); fresh; fresh &= fresh - 1) {
      int which = __ffs(fresh) - 1;
      double direct = direct_sum(s, row + u, column + which + u);
      if (q == which) sum = direct;
    }
    if (u == first_step) first = sum;
    if (u == first_step + 1) second = sum;
    sum = advance(sum, __ldg(s.rows.terms + place(row + u)), __ldg(s.columns.terms + place(column + q + u)));
  }
  bool passed = false;
#pragma unroll 1
  for (int u = first_step; u < first_step + 2; u++) {
    passed |= inspect(s, tile, row + u, column + q + u, u == first_step ? first : second);
  }
  if (__any_sync(ALL_LANES, passed)) {
    bool of_rows = lane < GROUP;
    summarise_group(s, tile, of_rows, of_rows ? row + lane : column + lane - GROUP, lane < 3 * GROUP);
  }
  return sum;
}

extern "C" __global__ __launch_bounds__(THREADS, BLOCKS) void sweep(const Search s, const Tile tile) {
  const int lane = lane_id();
  long long block_diagonal = (tile.diagonal_start & -GROUP) + (long long)(blockIdx.x / tile.stacked) * THREADS * GROUP;
  long long warp_diagonal = block_diagonal + threadIdx.x / WARP * CHUNK;
  long long top = (max(tile.row_start, tile.column_start - block_diagonal - THREADS * GROUP) & -GROUP) +
                  (long long)(blockIdx.x % tile.stacked) * tile.height;
  long long begin = max(top, tile.column_start - warp_diagonal - CHUNK);
  long long end = min(min(top + tile.height, tile.row_end), tile.column_end - warp_diagonal);
  if (warp_diagonal >= tile.diagonal_end || begin >= end) return;

  int row_group = begin / GROUP, column_group = (begin + warp_diagonal) / GROUP + lane;
  const int end_group = (end + GROUP - 1) / GROUP;
  double sums[GROUP], norms[GROUP];
  double2 terms[GROUP];
  start_sums(s, row_group * GROUP, column_group * GROUP, sums);
#pragma unroll
  for (int q = 0; q < GROUP; q++) {
    terms[q] = __ldg(s.columns.terms + group_place(column_group) + q * WARP);
    if (NORMALIZED) norms[q] = __ldg(s.columns.norm + group_place(column_group) + q * WARP);
  }
  Loosest near = s.columns.loosest[column_group];
  unsigned near_restarts = __ldg(s.columns.restarts + column_group);

  for (; row_group < end_group; row_group++, column_group++) {
    const Loosest own = s.rows.loosest[row_group], far = s.columns.loosest[column_group + 1];
    const unsigned far_restarts = __ldg(s.columns.restarts + column_group + 1);
    const unsigned restarts = __ldg(s.rows.restarts + row_group) | near_restarts << GROUP | far_restarts << 2 * GROUP;
    // Negative or NaN if no cell of the block is searched.
    const float bound = __fadd_ru(fmaxf(own.limit, fmaxf(near.limit, far.limit)),
                                  __fadd_ru(own.slack, fmaxf(near.slack, far.slack)));
    near = far;
    near_restarts = far_restarts;

    const int rows_at = group_place(row_group), next_at = group_place(column_group + 1);
    double before[GROUP];
#pragma unroll
    for (int q = 0; q < GROUP; q++) before[q] = sums[q];
    // Normalised: the signs of the margins, all negative unless a cell passes.
    // Raw: the least high word of the sums.
    int witness = NORMALIZED ? -1 : 0x7fffffff;
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const double2 row = __ldg(s.rows.terms + rows_at + u * WARP);
      const double threshold = NORMALIZED ? ((double)bound - 1) * __ldg(s.rows.norm + rows_at + u * WARP) : 0;
#pragma unroll
      for (int q = 0; q < GROUP; q++) {
        if (NORMALIZED) witness &= __double2hiint(fma(threshold, norms[(q + u) % GROUP], sums[q]));
        else witness = min(witness, __double2hiint(sums[q]));
        sums[q] = advance(sums[q], row, terms[(q + u) % GROUP]);
      }
      terms[u] = __ldg(s.columns.terms + next_at + u * WARP);
      if (NORMALIZED) norms[u] = __ldg(s.columns.norm + next_at + u * WARP);
    }
    const bool passed = bound >= 0 && (NORMALIZED ? witness >= 0 : witness <= __double2hiint(bound));

    for (unsigned pending = __ballot_sync(ALL_LANES, passed || restarts); pending; pending &= pending - 1) {
      const int owner = __ffs(pending) - 1;
      const unsigned owner_restarts = __shfl_sync(ALL_LANES, restarts, owner);
      double sum = 0;
#pragma unroll
      for (int q = 0; q < GROUP; q++) {
        double shared = __shfl_sync(ALL_LANES, before[q], owner);
        if (lane % GROUP == q) sum = shared;
      }
      sum = replay(s, tile, row_group * GROUP, (column_group + owner - lane) * GROUP, sum, owner_restarts);
      if (owner_restarts) {
#pragma unroll
        for (int q = 0; q < GROUP; q++) {
          double shared = __shfl_sync(ALL_LANES, sum, q);
          if (lane == owner) sums[q] = shared;
        }
      }
    }
  }
}

__device__ __forceinline__ long long thread_id() { return (long long)blockIdx.x * THREADS + threadIdx.x; }

// Brings the loosest limits of all groups up to date for a tile.
extern "C" __global__ void summarise(const Search s, const Tile tile) {
  long long position = thread_id();
  summarise_group(s, tile, true, position, position < s.rows.positions);
  if (s.columns.loosest != s.rows.loosest) summarise_group(s, tile, false, position, position < s.columns.positions);
}

// Copies to the queue those of `old` that today's limits still let through.
extern "C" __global__ void sift(const Search s, const Candidate* old, u64 count) {
  if (thread_id() >= count) return;
  Candidate candidate = old[thread_id()];
  bool of_column = candidate.list >= s.rows.positions;
  int row = of_column ? candidate.position : candidate.list;
  int column = of_column ? candidate.list - s.rows.positions : candidate.position;
  double slack = s.rows.slack[place(row)] + s.columns.slack[place(column)];
  if (candidate.score <= live_limit(s, candidate.list) + slack) s.queue[atomicAdd(s.queued, 1ull)] = candidate;
}

// Stores `values` in the order of `place`, as component `component` of `components`.
extern "C" __global__ void transpose(const double* values, u64 count, double* placed, int component, int components) {
  if (thread_id() < count) placed[(long long)place(thread_id()) * components + component] = values[thread_id()];
}
