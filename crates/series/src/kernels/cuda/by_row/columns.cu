// The filter for several columns. It only rejects: whatever could be a neighbour becomes a candidate,
// which the host offers to its lists.
//
// A lane walks down GROUP neighbouring diagonals, and a *square* is GROUP steps of those. For each cell
// it takes the root of each column's lower bound, sorts the roots in FP32, and tests their running sums
// against the pruning thresholds. `recheck` repeats a square in FP64 if a cell passes, or if a segment
// starts in it.
//
// Macros: COLUMNS, GROUP, THREADS; FIXED, the columns that are not sorted; FURTHEST_FIRST; and NETWORK,
// an ORDER(a, b) for each comparator.

constexpr int WIDTH = WARP * GROUP, SPAN = 2 * GROUP - 1, CELLS = GROUP * GROUP;

struct __align__(16) Candidate {
  u32 index, other, last;  // the subsequence, its candidate, and the number of dimensions less 1
  u32 unused;
  double lower, upper;  // as sums of roots
};

// What turns a sum into a lower bound of its score. Loads limit the kernel, so both are short.
struct __align__(8) Factors {
  int weight;    // its high word
  float offset;  // the base less the error bound
};

// A *dealt* array has a value for each position and each column or dimension. It is cut into runs of WIDTH
// positions, in which those with the same remainder by GROUP are adjacent. So the loads of a warp are
// contiguous, and those of a square lie at constant offsets.
__device__ __forceinline__ u64 dealt(int column, u32 position) {
  return (u64)(position / WIDTH) * (COLUMNS * WIDTH) + column * WIDTH + position % GROUP * WARP + position % WIDTH / GROUP;
}

struct Arguments {
  const RowRecurrence* recurrences;  // in the order in which the columns are first taken
  double2* terms;                    // dealt
  Factors* factors;                  // dealt
  unsigned char* restarts;           // for each GROUP positions, whether a segment starts in any column
  double* thresholds;                // COLUMNS for each subsequence that has lists, as sums of roots
  float* rough_thresholds;           // the same but dealt, with room for the roundings of FP32
  Candidate* queue;
  u64* queued;  // keeps counting beyond the capacity
  u64 capacity;
  double widening, floor;  // an upper bound times the first, plus the second, is passed by all its ties
  int ranges[3][2];        // the start and the end of the rows, the columns and the diagonals
  int positions, padding, queries;
  int height, strips;  // the rows of a warp, and the thread blocks side by side

  __device__ __forceinline__ bool has(int axis, int value) const { return value >= ranges[axis][0] && value < ranges[axis][1]; }
  __device__ __forceinline__ bool is_query(int position) const { return (u32)(position - padding) < queries; }
  __device__ __forceinline__ double* thresholds_of(int position) const { return thresholds + (u64)(position - padding) * COLUMNS; }

  __device__ __forceinline__ void push(const Candidate& candidate) const {
    const u64 at = atomicAdd(queued, 1ull);
    if (at < capacity) queue[at] = candidate;
  }
};

__device__ __forceinline__ float rough(double threshold) { return __double2float_ru(threshold * (1 + 0x1p-15)); }

extern "C" __global__ void deal(const __grid_constant__ Arguments s) {
  const int position = thread_number();
  if (thread_number() >= s.positions) return;
  for (int column = 0; column < COLUMNS; column++) {
    const RowRecurrence& of = s.recurrences[column];
    // A product of two errors is at most the mean of their squares. The rest covers the shortened
    // weight, and the roundings of the test.
    const double own = of.error[position], error = NORMALIZED ? own * own / 2 * (1 + 0x1p-16) + 0x1p-19 : own;
    s.terms[dealt(column, position)] = of.terms_at(position);
    s.factors[dealt(column, position)] = {__double2hiint(of.weight[position]), fmaxf(__double2float_rd(of.base[position] - error), -0x1p126f)};
    if (of.frames[position].starts_segment) s.restarts[position / GROUP] = 1;
  }
}

extern "C" __global__ void round_thresholds(const __grid_constant__ Arguments s) {
  const int position = thread_number();
  if (thread_number() >= s.positions) return;
  for (int last = 0; last < COLUMNS; last++) {
    s.rough_thresholds[dealt(last, position)] = s.is_query(position) ? rough(s.thresholds_of(position)[last]) : 0;
  }
}

// Keeps those of the `old` candidates that still pass their thresholds.
extern "C" __global__ void prune(const __grid_constant__ Arguments s, const Candidate* old, u64 count) {
  if (thread_number() >= count) return;
  const Candidate candidate = old[thread_number()];
  if (candidate.lower < s.thresholds_of(s.padding + candidate.index)[candidate.last]) s.push(candidate);
}

// The sums at the top and at the bottom of each lane's square, which swap places after it.
__shared__ double lane_sums[2][COLUMNS][GROUP][THREADS];

// Queues a cell for each list that it could enter, and tightens their thresholds.
__device__ __forceinline__ void inspect(const Arguments& s, const double (&sums)[COLUMNS], int row, int column) {
  double roots[COLUMNS], squared_margin = 0;
#pragma unroll(COLUMNS <= 8 ? COLUMNS : 1)
  for (int c = 0; c < COLUMNS; c++) {
    const Bounds bounds = s.recurrences[c].bounds(sums[c], row, column);
    const double lower = fmax(bounds.lower, 0.0), range = bounds.upper - lower;
    // The roots of the two bounds differ by at most their range over the root of the upper.
    const double squared = bounds.upper >= UNBOUNDED ? __longlong_as_double(0x7ffll << 52) : range * (range / fmax(bounds.upper, 0x1p-1022));
    if (bounds.lower < bounds.upper) squared_margin = fmax(squared_margin, squared);
    roots[c] = sqrt(lower);
  }
#pragma unroll(COLUMNS <= 8 ? COLUMNS : 1)
  for (int c = FIXED + 1; c < COLUMNS; c++) {
#pragma unroll(COLUMNS <= 8 ? COLUMNS : 1)
    for (int at = c; at > FIXED; at--) {
      const double lesser = fmin(roots[at - 1], roots[at]), greater = fmax(roots[at - 1], roots[at]);
      roots[at - 1] = FURTHEST_FIRST ? greater : lesser, roots[at] = FURTHEST_FIRST ? lesser : greater;
    }
  }
  const double margin = sqrt(squared_margin);
  double thresholds[COLUMNS][2], lower = 0;
#pragma unroll(COLUMNS <= 8 ? 2 * COLUMNS : 1)
  for (int i = 0; i < 2 * COLUMNS; i++) {
    const int position = i % 2 ? column : row;
    thresholds[i / 2][i % 2] = s.is_query(position) ? __ldcg(s.thresholds_of(position) + i / 2) : 0;
  }
#pragma unroll(COLUMNS <= 8 ? COLUMNS : 1)
  for (int last = 0; last < COLUMNS; last++) {
    lower += roots[last];
    const double upper = lower + margin * (last + 1), tightened = upper * s.widening + s.floor;
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
      const int position = axis ? column : row, other = axis ? row : column;
      if (!(lower < thresholds[last][axis])) continue;
      // Doubles and floats that are not negative sort as their bits do.
      atomicMin((long long*)s.thresholds_of(position) + last, __double_as_longlong(tightened));
      atomicMin((int*)s.rough_thresholds + dealt(last, position), __float_as_int(rough(tightened)));
      s.push({(u32)(position - s.padding), (u32)(other - s.padding), (u32)last, 0, lower, upper});
    }
  }
}

// Repeats the square of the lane `owner` in FP64, with a lane for each cell, and inspects the `cells` that
// have a bit. If a segment starts in it, the sums at its bottom are replaced.
__device__ __forceinline__ void recheck(const Arguments& s, int top, int row, int column, int owner, u32 cells, bool restarts) {
  const int cell = threadIdx.x % CELLS, q = cell / GROUP, u = cell % GROUP;
  if (!(cells >> cell & 1)) return;
  double sums[COLUMNS];
#pragma unroll(COLUMNS <= 8 ? COLUMNS : 1)
  for (int c = 0; c < COLUMNS; c++) {
    sums[c] = lane_sums[top][c][q][owner];
    if (restarts) {
#pragma unroll 1
      for (int step = 0; step <= u; step++) sums[c] = s.recurrences[c].advance(sums[c], row + step, column + q + step);
      if (u == GROUP - 1) lane_sums[1 - top][c][q][owner] = sums[c];
      continue;
    }
#pragma unroll
    for (int step = 0; step < GROUP; step++) {
      const double next = stepped(sums[c], __ldg(s.terms + dealt(c, row + step)), __ldg(s.terms + dealt(c, column + q + step)));
      if (step <= u) sums[c] = next;
    }
  }
  if (s.has(0, row + u) && s.has(1, column + q + u)) inspect(s, sums, row + u, column + q + u);
}

__device__ __forceinline__ Factors load(const Factors* factors) {
  const int2 words = __ldg((const int2*)factors);
  return {words.x, __int_as_float(words.y)};
}

// Takes a lane through the square at this row and column. Returns a bit for each cell that
// passes, diagonal by diagonal.
__device__ __forceinline__ u32 run_square(const Arguments& s, int top, int row, int column, double raw_share) {
  const u64 rows = dealt(0, row), near = dealt(0, column), far = dealt(0, column + GROUP);
  auto of_row = [&](int c, int u) { return rows + (c * WIDTH + u * WARP); };
  auto of_column = [&](int c, int i) { return (i < GROUP ? near : far) + (c * WIDTH + i % GROUP * WARP); };
  float roots[CELLS][COLUMNS];
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    double2 terms[SPAN];
    Factors factors[SPAN];
    double sums[GROUP];
#pragma unroll
    for (int i = 0; i < SPAN; i++) terms[i] = __ldg(s.terms + of_column(c, i)), factors[i] = load(s.factors + of_column(c, i));
#pragma unroll
    for (int q = 0; q < GROUP; q++) sums[q] = lane_sums[top][c][q][threadIdx.x];
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const double2 row_terms = __ldg(s.terms + of_row(c, u));
      const Factors own = load(s.factors + of_row(c, u));
#pragma unroll
      for (int q = 0; q < GROUP; q++) {
        sums[q] = stepped(sums[q], row_terms, terms[q + u]);
        const double scaled = NORMALIZED ? sums[q] * -__hiloint2double(own.weight, 0) * __hiloint2double(factors[q + u].weight, 0) : sums[q] * raw_share;
        const float offset = __fadd_rd(own.offset, factors[q + u].offset);
        roots[q * GROUP + u][c] = rough_root(__fadd_rd(fminf(__double2float_rd(scaled), 0x1p126f), offset));
      }
    }
#pragma unroll
    for (int q = 0; q < GROUP; q++) lane_sums[1 - top][c][q][threadIdx.x] = sums[q];
  }
#pragma unroll
  for (float(&own)[COLUMNS] : roots) {
#define ORDER(a, b) { const float lesser = fminf(own[a], own[b]); own[b] = fmaxf(own[a], own[b]), own[a] = lesser; }
    NETWORK
  }
  // For each cell, the least by which a sum exceeds its threshold. A gap's NaN changes nothing.
  float sums[CELLS] = {}, excess[CELLS] = {};
#pragma unroll
  for (int last = 0; last < COLUMNS; last++) {
    float thresholds[SPAN];
#pragma unroll
    for (int i = 0; i < SPAN; i++) thresholds[i] = __ldca(s.rough_thresholds + of_column(last, i));
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const float threshold = __ldca(s.rough_thresholds + of_row(last, u));
#pragma unroll
      for (int q = 0; q < GROUP; q++) {
        const int cell = q * GROUP + u;
        sums[cell] += roots[cell][last];
        excess[cell] = fminf(excess[cell], sums[cell] - fmaxf(threshold, thresholds[q + u]));
      }
    }
  }
  u32 cells = 0;
#pragma unroll
  for (int cell = 0; cell < CELLS; cell++) cells |= (u32)(excess[cell] < 0) << cell;
  return cells;
}

// The warps of a block take adjacent diagonals and the same columns, which they find in the cache.
extern "C" __global__ __launch_bounds__(THREADS, 4) void sweep(const __grid_constant__ Arguments s) {
  const auto &rows = s.ranges[0], &columns = s.ranges[1], &diagonals = s.ranges[2];
  const int diagonal = (diagonals[0] & -GROUP) + blockIdx.x % s.strips * THREADS * GROUP + threadIdx.x / WARP * WIDTH;
  const long long first_column = (rows[0] & -GROUP) + (diagonals[0] & -GROUP) + (long long)(blockIdx.x / s.strips) * s.height;
  const int begin = max(first_column - diagonal, (long long)max(rows[0], columns[0] - diagonal - WIDTH) & -GROUP);
  const int end = min(first_column + s.height - diagonal, (long long)min(rows[1], columns[1] - diagonal));
  const int lane = threadIdx.x % WARP, own = diagonal + lane * GROUP;
  u32 inside = 0;
  for (int q = 0; q < GROUP; q++) inside |= s.has(2, own + q) ? ((1u << GROUP) - 1) << q * GROUP : 0;
  if (begin >= end || diagonal >= diagonals[1]) return;
#pragma unroll 1
  for (int i = 0; i < COLUMNS * GROUP; i++) {
    lane_sums[0][i / GROUP][i % GROUP][threadIdx.x] = s.recurrences[i / GROUP].direct_sum(begin - 1, begin - 1 + own + i % GROUP);
  }
  const double raw_share = 1 - 2 * s.recurrences[0].raw_error;
#pragma unroll 1
  for (int row = begin, top = 0; row < end; row += GROUP, top = 1 - top) {
    const int row_group = row / GROUP, column_group = (row + own) / GROUP;
    const bool restarts = __ldg(s.restarts + row_group) | __ldg(s.restarts + column_group) | __ldg(s.restarts + column_group + 1);
    const u32 cells = run_square(s, top, row, row + own, raw_share) & inside;
    // Each CELLS lanes take one of the lanes that are left.
    for (u32 pending = __ballot_sync(ALL_LANES, cells || (restarts && inside)); pending;) {
      __syncwarp();
      int owner = -1;
      for (int team = 0; team < WARP / CELLS; team++, pending &= pending - 1) {
        if (team == lane / CELLS) owner = __ffs(pending) - 1;
      }
      const u32 its_cells = __shfl_sync(ALL_LANES, restarts ? inside : cells, owner);
      const bool it_restarts = __shfl_sync(ALL_LANES, restarts, owner);
      if (owner >= 0) recheck(s, top, row, row + diagonal + owner * GROUP, threadIdx.x - lane + owner, its_cells, it_restarts);
      __syncwarp();
    }
  }
}
