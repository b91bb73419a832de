// The filter of bounds/recurrence.rs. It only rejects: whatever could enter a list becomes a
// candidate.
//
// A block of threads is one warp. A lane walks down GROUP neighbouring diagonals, with their sums
// and columns in registers, and the subsequences stream through a ring in shared memory. A *square*
// is GROUP steps of those diagonals. There are three tests:
//
// 1. `run_square` tests a square against the loosest pruning threshold in it, with no branch.
// 2. `screen` repeats a square that passed, and tests each cell against its own thresholds.
// 3. `recheck` repeats in FP64 each diagonal of the square that still passes.
//
// A *unit* is 512 diagonals of `height` rows, whose sums are recomputed at its top. One warp takes
// it in FP32, and gives up if the last two tests cost more than FP32 saves. Two warps then finish
// it in FP64.
//
// Macros: NORMALIZED and DOUBLE, 0 or 1.

// The warps that share a multiprocessor, which sets their registers. 12 are no faster on an H100
// than 16, and the shared memory of most other GPUs holds fewer.
constexpr int WARP_BYTES = sizeof(column_ring) + sizeof(row_batch) + sizeof(square_sums) + sizeof(cursors) + 1024;
constexpr int WARPS_AT_ONCE = MOST_SHARED_BYTES / WARP_BYTES < 16 ? MOST_SHARED_BYTES / WARP_BYTES : 16;

// What the slow tests cost beside their FP64 arithmetic, in FP32 instructions on an H100. Much of
// it is waiting for memory. A unit starts with a credit: what FP32 saves on CREDITED_SQUARES
// squares.
constexpr int SCREENING = 600, RECHECKING = 1500, SUMMING = 1000, CREDITED_SQUARES = 32;

// One subsequence's values, on their way from global to shared memory.
struct Fetched {
  double terms[2], norm;
  Real error;
  long long threshold = -1;
  int last_diagonal = 0;
  bool restart;

  __device__ __forceinline__ Fetched(const SweepArguments& s, int axis, int position) {
    const Recurrence& of = s.recurrences[axis];
    const Thresholds& thresholds = s.candidates.thresholds[axis];
    terms[0] = __ldg(of.terms[0] + position), terms[1] = __ldg(of.terms[1] + position);
    norm = NORMALIZED ? __ldg(of.norm + position) : 0;
    restart = __ldg((const char*)of.restart + position);
    error = minus_infinity();
    if (!s.has(axis, position)) return;
    error = DOUBLE ? __ldg(of.error + position) : __ldg(of.fp32_error + position);
    if (thresholds.own) threshold = __ldcg(thresholds.own + position), last_diagonal = __ldg(thresholds.last_diagonals + position);
  }

  __device__ __forceinline__ bool is_query(int diagonal) const {
    return error >= 0 && diagonal <= last_diagonal && threshold >= 0;
  }

  // Each team stores a group, with the thresholds that hold from `diagonal` on. The whole warp
  // calls it.
  __device__ __forceinline__ void store(const SweepArguments& s, Group& group, int diagonal) const {
    Loosest loosest;
    loosest.threshold = is_query(diagonal) ? __double2float_ru(__longlong_as_double(threshold)) : minus_infinity();
    loosest.error = DOUBLE ? __double2float_ru(error) : error;
    loosest.restarts = __ballot_sync(ALL_LANES, restart) >> (threadIdx.x / GROUP * GROUP) & GROUP_BITS;
    const Subsequence subsequence = {{as_term(s, terms[0]), as_term(s, terms[1])}, (Real)norm, loosest.threshold};
#pragma unroll
    for (int apart = GROUP / 2; apart; apart /= 2) {
      loosest.threshold = fmaxf(loosest.threshold, __shfl_xor_sync(ALL_LANES, loosest.threshold, apart));
      loosest.error = fmaxf(loosest.error, __shfl_xor_sync(ALL_LANES, loosest.error, apart));
    }
    group.subsequences[threadIdx.x % GROUP] = subsequence;
    if (threadIdx.x % GROUP == 0) group.loosest = loosest;
  }
};

// Whether any cell of these rows and columns, from `diagonal` on, could enter a list.
__device__ __forceinline__ bool is_live(const SweepArguments& s, int row, int column, int rows, int diagonal) {
  bool searched[2] = {}, is_query = false;
#pragma unroll
  for (int axis = 0; axis < 2; axis++) {
    const int count = axis ? min(rows + WARP_WIDTH, (int)s.ranges[1][1] - column) : rows;
#pragma unroll 1
    for (int at = 0; at < count && !(searched[axis] && is_query); at += WARP) {
      const Fetched fetched(s, axis, (axis ? column : row) + at + threadIdx.x);
      searched[axis] |= __any_sync(ALL_LANES, fetched.error >= 0);
      is_query |= __any_sync(ALL_LANES, fetched.is_query(diagonal));
    }
  }
  return searched[0] && searched[1] && is_query;
}

// Whether the levels of some raw rows and columns lie too far apart for any cell to enter a list. Most
// units of a series that drifts do.
__device__ __forceinline__ bool are_apart(const SweepArguments& s, int row, int column, int rows) {
  const int firsts[] = {row, column}, counts[] = {rows, min(rows + WARP_WIDTH, (int)s.ranges[1][1] - column)};
  // Rows that start above their columns must stay above them, and otherwise below.
  const double sign = s.recurrences[0].terms[0][row] > s.recurrences[1].terms[0][column] ? 1 : -1;
  double least[] = {0x1p1000, 0x1p1000}, threshold = 0;
  for (int first = 0; first < max(counts[0], counts[1]) + s.lists.window; first += 8 * WARP) {
#pragma unroll
    for (int i = 0; i < 16; i++) {
      const int axis = i % 2, at = first + i / 2 * WARP + threadIdx.x, position = firsts[axis] + at;
      const u64* own = s.candidates.thresholds[axis].own;
      if (at < counts[axis] + s.lists.window) least[axis] = fmin(least[axis], (axis ? -sign : sign) * __ldg(s.recurrences[axis].terms[0] + position));
      const bool is_query = own && at < counts[axis] && s.has(axis, position) && __ldg(s.recurrences[axis].error + position) >= 0;
      if (is_query) threshold = fmax(threshold, __longlong_as_double(__ldcg(own + position)));
    }
#pragma unroll
    for (int apart = WARP / 2; apart; apart /= 2) least[1] = fmin(least[1], __shfl_xor_sync(ALL_LANES, least[1], apart));
    if (__any_sync(ALL_LANES, least[0] + least[1] <= 0)) return false;
  }
#pragma unroll
  for (int apart = WARP / 2; apart; apart /= 2) least[0] = fmin(least[0], __shfl_xor_sync(ALL_LANES, least[0], apart));
  const double gap = least[0] + least[1];
  return __all_sync(ALL_LANES, gap * gap * s.lists.window * (1 - 0x1p-20) > threshold + 0x1p-900);
}

__device__ __forceinline__ void load(Subsequence (&subsequences)[GROUP], const Group& group) {
#pragma unroll
  for (int q = 0; q < GROUP; q++) subsequences[q] = group.subsequences[q];
}

// Takes a lane's sums and columns through its square, and tells whether a cell is within `bound`.
__device__ __forceinline__ bool run_square(Real (&sums)[GROUP], Subsequence (&columns)[GROUP], const Group& rows,
                                           const Group& far, float bound) {
  // `witness` shows whether a cell passes. Raw, it is the least high word of the sums. Z-normalised
  // in FP64, it has the signs of the margins, all negative unless a cell passes. FP32 is limited by
  // register reads instead, and a comparison needs fewer of those.
  int witness = NORMALIZED ? -1 : 0x7fffffff;
  bool passes[2] = {};
#pragma unroll
  for (int u = 0; u < GROUP; u++) {
    const Subsequence row = rows.subsequences[u];
    const Real row_factor = (1 - (Real)bound) * row.norm;
#pragma unroll
    for (int q = 0; q < GROUP; q++) {
      const Subsequence& column = columns[(q + u) % GROUP];
      if (!NORMALIZED) witness = min(witness, high_word(sums[q]));
      else if (DOUBLE) witness &= high_word(fma(-row_factor, column.norm, sums[q]));
      else passes[q % 2] |= sums[q] >= row_factor * column.norm;
    }
#pragma unroll
    for (int term = 0; term < 2; term++) {
#pragma unroll
      for (int q = 0; q < GROUP; q++) sums[q] = half_step(sums[q], row.terms, columns[(q + u) % GROUP].terms, term);
    }
    columns[u] = far.subsequences[u];
  }
  return (bound >= 0) & (NORMALIZED ? passes[0] | passes[1] | (witness >= 0) : witness <= high_word((Real)bound));
}

// The current squares of a warp's lanes.
struct Squares {
  int row, column;  // of lane 0's first cell
  int slot;         // the index of its columns in the ring
  int in_batch;     // the index of its rows in `row_batch`

  __device__ __forceinline__ Group& rows() const { return row_batch[in_batch]; }
  __device__ __forceinline__ Group& columns(int group) const { return column_ring[in_ring(slot + group)]; }

  // The subsequence `across` columns after `column`.
  __device__ __forceinline__ Subsequence& subsequence(u32 across) const {
    return columns(across / GROUP).subsequences[across % GROUP];
  }

  // A bit for each step at which the diagonal `across` enters a segment.
  __device__ __forceinline__ u32 restarts(u32 across) const {
    const u32 both = columns(across / GROUP).loosest.restarts | columns(across / GROUP + 1).loosest.restarts << GROUP;
    return rows().loosest.restarts | (both >> across % GROUP & GROUP_BITS);
  }
};

// Whether the diagonal `across` belongs to the tile, and has a cell within its pruning thresholds.
__device__ __forceinline__ bool screen(const SweepArguments& s, const Squares& at, u32 across) {
  const Group &rows = at.rows(), &near = at.columns(across / GROUP), &far = at.columns(across / GROUP + 1);
  const float error = __fadd_ru(rows.loosest.error, fmaxf(near.loosest.error, far.loosest.error));
  const Subsequence *early = near.subsequences + across % GROUP, *late = far.subsequences + across % GROUP - GROUP;
  Real sum = square_sums[across / GROUP][across % GROUP];
  bool passes = false;
#pragma unroll 4
  for (int u = 0; u < GROUP; u++) {
    const Subsequence row = rows.subsequences[u], column = (across % GROUP + u < GROUP ? early : late)[u];
    const Real bound = __fadd_ru(fmaxf(row.threshold, column.threshold), error);
    passes |= NORMALIZED ? fma((bound - 1) * row.norm, column.norm, sum) >= 0 : sum <= bound;
    sum = advance(sum, row.terms, column.terms);
  }
  return passes && s.has(2, at.column + (int)across - at.row);
}

// Queues a cell if it could enter a list, and updates the thresholds of its row and column. Returns
// whether it was queued.
__device__ __forceinline__ bool inspect(const SweepArguments& s, const Squares& at, int down, int across, double sum) {
  const int positions[2] = {at.row + down, at.column + across + down}, diagonal = positions[1] - positions[0];
  if (!s.has(0, positions[0]) || !s.has(1, positions[1]) || !s.has(2, diagonal)) return false;
  double error = 0, norms = 1, thresholds[2];
#pragma unroll
  for (int axis = 0; axis < 2; axis++) {
    error += __ldg(s.recurrences[axis].error + positions[axis]);
    if (NORMALIZED) norms *= __ldg(s.recurrences[axis].norm + positions[axis]);
    thresholds[axis] = s.candidates.threshold(axis, positions[axis], diagonal);
  }
  const double score = NORMALIZED ? 1 - sum / norms : sum;
  bool passes = false;
#pragma unroll
  for (int axis = 0; axis < 2; axis++) {
    if (score <= thresholds[axis] + error) {
      if (s.tighten) thresholds[axis] = s.candidates.tighten(axis, positions[axis], s.lists.k, score + error);
      passes |= score <= thresholds[axis] + error;
    }
    float& shared = axis ? at.subsequence(across + down).threshold : at.rows().subsequences[down].threshold;
    if (thresholds[axis] >= 0) shared = fminf(shared, __double2float_ru(thresholds[axis]));
  }
  if (passes) s.candidates.push({(u32)positions[0], (u32)positions[1], score - error});
  return passes;
}

// A team takes the diagonal `across` through its square in FP64, with one cell for each lane, and
// leaves its next sum in `square_sums`. The whole warp calls it, with -1 for an idle team. Returns
// the cost that FP64 alone would not have had, in FP32 instructions.
__device__ __forceinline__ float recheck(const SweepArguments& s, const Squares& at, int across, u32 restarts) {
  const int down = threadIdx.x % GROUP, row = at.row + down, column = at.column + across + down;
  Cursor& cursor = cursors[(u32)across % CURSORS];
  Real& own_sum = square_sums[max(across, 0) / GROUP][(u32)across % GROUP];
  // Each lane starts with the step into its cell, or with the whole sum if that is known or must be
  // recomputed.
  double step = 0;
  bool is_due = across >= 0 && (restarts >> down & 1);
  if (across >= 0) {
    const auto &of_rows = s.recurrences[0].terms, &of_columns = s.recurrences[1].terms;
    step = advance<double>(0, {__ldg(of_rows[0] + row), __ldg(of_rows[1] + row)},
                           {__ldg(of_columns[0] + column), __ldg(of_columns[1] + column)});
  }
  double sum = __shfl_up_sync(ALL_LANES, step, 1);
  if (across >= 0 && down == 0) {
    sum = DOUBLE ? own_sum : cursor.sum;
    is_due |= !DOUBLE && (cursor.row != row || cursor.column != column);
  }
  const u32 due = __ballot_sync(ALL_LANES, is_due);
  for (u32 pending = due; pending; pending &= pending - 1) {
    const int owner = __ffs(pending) - 1;
    const double direct = direct_sum(s, __shfl_sync(ALL_LANES, row, owner), __shfl_sync(ALL_LANES, column, owner));
    if (threadIdx.x == owner) sum = direct;
  }
  const int since_whole = min(down, __clz(due << (WARP - 1 - threadIdx.x)));
#pragma unroll
  for (int apart = 1; apart < GROUP; apart *= 2) {
    const double earlier = __shfl_up_sync(ALL_LANES, sum, apart);
    if (apart <= since_whole) sum += earlier;
  }
  const bool is_useful = __any_sync(ALL_LANES, across >= 0 && inspect(s, at, down, across, sum));
#pragma unroll
  for (int team = 0; team < TEAMS; team++) {
    __syncwarp();
    if (across >= 0 && threadIdx.x == team * GROUP + GROUP - 1) {
      own_sum = DOUBLE ? sum + step : fmin(sum + step, 0x1p120);
      if (!DOUBLE) cursor = {sum + step, row + 1, column + 1};
    }
  }
  __syncwarp();
  const float summing = SUMMING + s.lists.window / WARP * (4 + 5.f * s.double_cost);
  return __popc(due) * summing + (is_useful ? 0 : RECHECKING + 50 * s.double_cost);
}

// Whether `credit` covers the slow tests of the `pending` lanes' squares, which cannot be left half
// done.
__device__ __forceinline__ bool can_afford(const SweepArguments& s, const Squares& at, u32 pending, float credit) {
  const float each = RECHECKING + 50 * s.double_cost;
  while (__popc(pending) * GROUP * each > credit) {
    if (credit < 0) return false;
    const int owner = assign_to_teams(pending), across = owner * GROUP + threadIdx.x % GROUP;
    credit -= each * __popc(__ballot_sync(ALL_LANES, owner >= 0 && (at.restarts(across) || screen(s, at, across))));
  }
  return true;
}

// Runs the second and third tests on the `pending` lanes' squares. The lanes in `stale` have no
// valid sums yet. Returns the cost, in FP32 instructions.
__device__ __forceinline__ float recheck_squares(const SweepArguments& s, const Squares& at, u32 pending, u32 stale) {
  float cost = 0;
  while (pending) {
    const int owner = assign_to_teams(pending), across = owner * GROUP + threadIdx.x % GROUP;
    const u32 restarts = owner < 0 ? 0 : at.restarts(across) | (stale >> owner & 1);
    const bool passes = owner >= 0 && screen(s, at, across);
    cost += SCREENING;
    for (u32 wanted = __ballot_sync(ALL_LANES, passes || restarts); wanted;) {
      const int source = assign_to_teams(wanted);
      const int own = __shfl_sync(ALL_LANES, across, source);
      cost += recheck(s, at, source < 0 ? -1 : own, __shfl_sync(ALL_LANES, restarts, source));
    }
  }
  return cost;
}

// Searches the rows from `row` to `end` on a warp's diagonals. Returns where it gave up, or FINISHED.
__device__ __forceinline__ int search_rows(const SweepArguments& s, int row, int end, int diagonal) {
  const int lane = threadIdx.x;
  Squares at = {row, row + diagonal, 0, 0};
  Real sums[GROUP];
  start_sums(s, at.row, at.column, sums);
#pragma unroll 2
  for (int across = lane; across < WARP_WIDTH; across += WARP) {
    Fetched(s, 1, at.column + across).store(s, column_ring[across / GROUP], diagonal);
  }
  cursors[lane].row = -1;
  __syncwarp();

  const bool is_inside = diagonal + lane * GROUP < s.ranges[2][1] && diagonal + (lane + 1) * GROUP > s.ranges[2][0];
  // Columns after the start of a segment are in another scale than `start_sums` took.
  u32 stale = __ballot_sync(ALL_LANES, is_inside && column_ring[lane].loosest.restarts);
  // What FP32 saves on a square, in FP32 instructions. Giving up would also mean recomputing the
  // sums.
  const float gain = 3 * GROUP * GROUP * s.double_cost - 500;
  float credit = (CREDITED_SQUARES + s.lists.window / (3 * GROUP)) * gain;
  while (at.row < end) {
    const Fetched next_row(s, 0, at.row + lane), next_column(s, 1, at.column + WARP_WIDTH + lane);
    next_row.store(s, row_batch[lane / GROUP], diagonal);
    next_column.store(s, at.columns(WARP + lane / GROUP), diagonal);
    __syncwarp();
    Subsequence columns[GROUP];
    load(columns, at.columns(lane));
#pragma unroll 1
    for (at.in_batch = 0; at.in_batch < TEAMS && (!DOUBLE || at.row < end); at.in_batch++) {
      const Loosest rows = at.rows().loosest, near = at.columns(lane).loosest, far = at.columns(lane + 1).loosest;
      // Negative or NaN if no cell of the square is searched.
      const float bound = __fadd_ru(fmaxf(rows.threshold, fmaxf(near.threshold, far.threshold)),
                                    __fadd_ru(rows.error, fmaxf(near.error, far.error)));
      const bool restarts = rows.restarts | near.restarts | far.restarts;
#pragma unroll
      for (int q = 0; q < GROUP; q++) square_sums[lane][q] = sums[q];
      const bool passes = run_square(sums, columns, at.rows(), at.columns(lane + 1), bound);
      if (const u32 pending = __ballot_sync(ALL_LANES, is_inside & (passes | restarts))) {
        __syncwarp();
        if (!DOUBLE && !can_afford(s, at, pending, credit)) return at.row;
        credit -= recheck_squares(s, at, pending, stale);
        if (restarts) {
#pragma unroll
          for (int q = 0; q < GROUP; q++) {
            if (at.restarts(lane * GROUP + q) | (stale >> lane & 1)) sums[q] = square_sums[lane][q];
          }
        }
        stale = 0;
        __syncwarp();
        // Reloading the columns here frees their registers during `recheck_squares`.
        load(columns, at.columns(lane + 1));
      }
      at.row += GROUP, at.column += GROUP, at.slot = in_ring(at.slot + 1);
    }
    credit += TEAMS * gain;
    __syncwarp();
  }
  return FINISHED;
}

// The start and the end of the next rows to search, from `row` up to `end`. A stretch ends where skipping
// the rows that are left out saves more than recomputing the sums costs.
__device__ __forceinline__ int2 next_stretch(const SweepArguments& s, int row, int end) {
  if (!s.skips_rows) return {row, end};
  int2 stretch = {end, end};
#pragma unroll 1
  for (; row < end && row - stretch.y < 4 * WARP + s.lists.window / 2; row += WARP) {
    const bool is_searched = __ldg(s.recurrences[0].error + row + threadIdx.x) >= 0;
    if (__any_sync(ALL_LANES, is_searched)) stretch = {min(stretch.x, row), min(row + WARP, end)};
  }
  return stretch;
}

extern "C" __global__ __launch_bounds__(WARP, WARPS_AT_ONCE) void sweep(const __grid_constant__ SweepArguments s) {
  constexpr int WARPS = UNIT_WIDTH / WARP_WIDTH;
  const u32 unit = blockIdx.x / WARPS;
  const auto &rows = s.ranges[0], &columns = s.ranges[1], &diagonals = s.ranges[2];
  const long long unit_diagonal = (diagonals[0] & -UNIT_ALIGNMENT) + (long long)(unit % s.strips) * UNIT_WIDTH;
  const long long diagonal = unit_diagonal + blockIdx.x % WARPS * WARP_WIDTH;
  const long long top = (max(rows[0], columns[0] - unit_diagonal - UNIT_WIDTH) & -UNIT_ALIGNMENT) +
                        (long long)(unit / s.strips) * s.height;
  const long long first_inside = (columns[0] - diagonal - WARP_WIDTH) & -UNIT_ALIGNMENT;
  const long long begin = max(DOUBLE && s.resume ? s.resume[unit] : top, first_inside);
  const long long end = min(min(top + s.height, rows[1]), columns[1] - diagonal);
  int stop = FINISHED;
  if (diagonal < diagonals[1] && begin < end && is_live(s, begin, begin + diagonal, end - begin, diagonal) &&
      (NORMALIZED || !are_apart(s, begin, begin + diagonal, end - begin))) {
#pragma unroll 1
    for (int2 stretch = {0, (int)begin}; stop == FINISHED;) {
      stretch = next_stretch(s, stretch.y, end);
      if (stretch.x >= end) break;
      stop = search_rows(s, stretch.x, stretch.y, diagonal);
    }
  }
  if (!DOUBLE) s.resume[unit] = stop;
}
