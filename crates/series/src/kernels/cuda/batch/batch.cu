// Many small z-normalised searches at once, from their samples to their reported distances.
//
// In a small search a good share of the cells is the best so far, so pruning thresholds that tighten
// on the way would pass too many. Here the FP32 recurrence runs twice. `find_best` gives each list a
// correlation that its neighbour certainly reaches, and `collect` queues the cells that may reach it.
// docs/series-bounds.md has the error bound.
//
// Macros: THREADS; GROUP, a lane's diagonals; SLOTS, the queue's pairs for each position; RANK_BITS.

constexpr int WIDTH = WARP * GROUP;
constexpr u64 EMPTY = ~0ull, CONSTANT_KEY = 1ull << 40;
enum Kind : unsigned char { GAP, CONSTANT, VARYING };

// One series among the positions. Its first and last sample are repeated beyond WIDTH on either side.
struct Piece {
  u32 start, end;    // multiples of WARP
  u32 first, count;  // its subsequences
  double scale;      // a power of two that brings its greatest sample near 1
};

struct SmallSearch {
  Piece rows, columns;  // the same in a self-join, and otherwise adjacent
  double noise_floor;
  int window, exclusion;  // -1 in an AB-join
  int sides;
  // A *unit* is WIDTH diagonals of `height` rows. Each band of diagonals has `tiles` of them.
  int first_diagonal, height;
  u32 tiles, first_unit;

  __device__ const Piece& piece(u32 position) const { return position < rows.end ? rows : columns; }
};

struct Status {
  u32 queued, has_constants;
};

struct Batch {
  const SmallSearch* searches;
  const u32* owners;  // the search of each WARP positions
  Status* statuses;
  Series series;
  Kind* kinds;
  float4* terms;  // df, dg, 1 over the norm, and the error bound; the last two are NaN unless it varies
  float2* runs;   // the sum and the greatest of the weights of each WARP positions
  // These two have the lists of the rows and then, with sides, those of the columns.
  int* best;    // the bits of a correlation plus 4
  u64* chosen;  // the key, and then the rank
  uint2* queue;
  double* distances;  // the nearest, and with sides the left and then the right
  int* neighbors;
  u32 count, positions, units;

  // `terms` and `best` are dealt out into GROUP planes, so that the loads of a warp are contiguous.
  __device__ u32 plane() const { return positions / GROUP; }
  __device__ u32 dealt(u32 position) const { return position % GROUP * plane() + position / GROUP; }
};

// The position of this thread, and its search.
struct Place {
  u32 position;
  const SmallSearch& search;
  Status& status;

  __device__ Place(const Batch& b)
      : position(thread_number()), search(b.searches[b.owners[position / WARP]]), status(b.statuses[b.owners[position / WARP]]) {}
};

extern "C" __global__ void describe(const __grid_constant__ Batch b) {
  const Place at(b);
  const int window = at.search.window;
  Normalization own = {1, 0, 0};
  if (at.position + window <= at.search.piece(at.position).end) own = normalization_of(b.series.samples + at.position, window);
  ((Normalization*)b.series.normalizations)[at.position] = own;
  Kind& kind = b.kinds[at.position];
  if (kind == VARYING && at.search.noise_floor * own.scale * own.inverse_norm * sqrt((double)window) > 1) kind = CONSTANT;
  if (kind == CONSTANT) at.status.has_constants = 1;
}

// The mean of a subsequence less its first sample, in the scale of its piece.
__device__ __forceinline__ double mean_at(const Batch& b, u32 position, double scale) {
  const Normalization own = b.series.normalizations[position];
  return own.inverse_norm ? own.mean * (scale / own.scale) : 0;
}

extern "C" __global__ void make_terms(const __grid_constant__ Batch b) {
  const Place at(b);
  const Piece& piece = at.search.piece(at.position);
  float4 own = {};
  if (at.position + at.search.window < piece.end) {
    const double* x = b.series.samples + at.position;
    const double scale = piece.scale, entering = x[at.search.window] * scale;
    const Normalization normalization = b.series.normalizations[at.position];
    own.x = (entering - x[0] * scale) / 2;
    own.y = entering - x[1] * scale - mean_at(b, at.position + 1, scale) - mean_at(b, at.position, scale);
    own.z = normalization.inverse_norm ? scale / normalization.scale / normalization.inverse_norm : 0;
  }
  b.terms[b.dealt(at.position)] = own;
  float sum = 2 * (own.z * own.z + 4 * own.x * own.x + own.y * own.y) + 0x1p-100f, peak = sum;
  for (int apart = WARP / 2; apart; apart /= 2) {
    sum += __shfl_xor_sync(ALL_LANES, sum, apart), peak = fmaxf(peak, __shfl_xor_sync(ALL_LANES, peak, apart));
  }
  if (at.position % WARP == 0) b.runs[at.position / WARP] = {sum, peak};
}

extern "C" __global__ void bound_errors(const __grid_constant__ Batch b) {
  constexpr float ROUNDING = 0x1p-24f;
  const Place at(b);
  const int earliest = max((int)at.search.piece(at.position).start, (int)at.position - at.search.height - 2 * GROUP);
  float sum = 0, peak = 0;
  for (int run = earliest / WARP; run <= at.position / WARP; run++) sum += b.runs[run].x, peak = fmaxf(peak, b.runs[run].y);
  float4& own = b.terms[b.dealt(at.position)];
  const float error = 1.02f * ROUNDING * (sum + (at.search.window + 400) / 2 * peak) / (2 * own.z * own.z) + 16 * ROUNDING;
  // Without a useful bound, the estimate is 0 and may be off by any correlation.
  own.z = error <= 1 ? 1 / own.z : 0, own.w = error <= 1 ? error : 2;
  if (b.kinds[at.position] != VARYING) own.z = own.w = __int_as_float(0x7fffffff);
  for (int side = 0; side <= at.search.sides; side++) {
    b.best[side * b.positions + b.dealt(at.position)] = 0;
    b.chosen[side * b.positions + at.position] = EMPTY;
  }
}

// A lane's sums at one row, from the samples. All its columns are centred on the mean of the first.
__device__ __forceinline__ void start_sums(const Batch& b, const SmallSearch& search, int row, int column, float (&sums)[GROUP]) {
  const double *x = b.series.samples + row, *y = b.series.samples + column;
  const double x_scale = search.rows.scale, x_first = x[0] * x_scale, x_mean = mean_at(b, row, x_scale);
  const double y_scale = search.columns.scale, y_first = y[0] * y_scale, y_mean = mean_at(b, column, y_scale);
  auto y_at = [&](int t) -> float { return fma(__ldg(y + t), y_scale, -y_first) - y_mean; };
  float samples[GROUP];
#pragma unroll
  for (int q = 0; q < GROUP; q++) sums[q] = 0, samples[q] = y_at(q);
  for (int first = 0; first < search.window; first += GROUP) {
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const float sample = first + u < search.window ? fma(__ldg(x + first + u), x_scale, -x_first) - x_mean : 0;
#pragma unroll
      for (int q = 0; q < GROUP; q++) sums[q] = fmaf(sample, samples[(q + u) % GROUP], sums[q]);
      samples[u] = y_at(first + u + GROUP);
    }
  }
}

__device__ __forceinline__ int as_best(float correlation) { return __float_as_int(__fadd_rd(correlation, 4)); }

__device__ __forceinline__ int greatest_in_warp(int value) {
#if CAPABILITY >= 80
  return __reduce_max_sync(ALL_LANES, value);
#else
#pragma unroll
  for (int apart = WARP / 2; apart; apart /= 2) value = max(value, __shfl_xor_sync(ALL_LANES, value, apart));
  return value;
#endif
}

// A warp takes one unit. A lane walks down GROUP diagonals, with their sums and columns in registers.
template <bool COLLECT>
__device__ __forceinline__ void sweep(const Batch& b) {
  constexpr float NONE = -4;
  const u32 unit = thread_number() / WARP, lane = threadIdx.x % WARP;
  if (unit >= b.units) return;
  u32 number = 0;
  for (u32 step = 1u << (31 - __clz(b.count)); step; step /= 2) {
    if (number + step < b.count && b.searches[number + step].first_unit <= unit) number += step;
  }
  const SmallSearch& search = b.searches[number];
  const Piece &rows = search.rows, &columns = search.columns;
  const int band = (unit - search.first_unit) / search.tiles, tile = (unit - search.first_unit) % search.tiles;
  const int diagonal = search.first_diagonal + band * WIDTH, own_diagonal = diagonal + lane * GROUP;
  const int top = max((int)rows.first, (int)columns.first - diagonal - WIDTH) + tile * search.height;
  const int end = min(min(top + search.height, (int)(rows.first + rows.count)), (int)(columns.first + columns.count) - diagonal);
  if (top >= end) return;

  const u32 plane = b.plane(), capacity = SLOTS * (columns.end - rows.start);
  const bool columns_have_lists = search.exclusion >= 0;
  int *row_best = b.best + top / GROUP, *column_best = b.best + search.sides * b.positions + (top + own_diagonal) / GROUP;
  const float4 *row_terms = b.terms + top / GROUP, *column_terms = b.terms + (top + own_diagonal) / GROUP;
  auto needed = [&](const int* best) { return __int_as_float(__ldg(best)) - 4; };
  // For each column: when collecting, the correlation that it needs, and otherwise its best so far.
  float sums[GROUP], marks[GROUP];
  float4 own[GROUP];
  start_sums(b, search, top, top + own_diagonal, sums);
#pragma unroll
  for (int q = 0; q < GROUP; q++) {
    // A NaN passes no test, and is no maximum.
    if (columns_have_lists && own_diagonal + q <= search.exclusion) sums[q] = __int_as_float(0x7fffffff);
    own[q] = __ldg(column_terms + q * plane);
    marks[q] = !COLLECT ? NONE : columns_have_lists ? needed(column_best + q * plane) : 8;
  }
#pragma unroll 1
  for (int row = top; row < end; row += GROUP, row_best++, column_best++, row_terms++, column_terms++) {
    u32 passed[GROUP / 4] = {};
    int finished_row = 0, finished_columns[GROUP];
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const float4 of_row = __ldg(row_terms + u * plane);
      float mark = COLLECT ? needed(row_best + u * plane) : NONE;
#pragma unroll
      for (int q = 0; q < GROUP; q++) {
        const float4& column = own[(q + u) % GROUP];
        float& column_mark = marks[(q + u) % GROUP];
        const float estimate = fmaf(sums[q] * of_row.z, column.z, COLLECT ? column.w : -column.w);
        if (COLLECT) passed[u / 4] |= (u32)(estimate + of_row.w >= fminf(mark, column_mark)) << (u % 4 * GROUP + q);
        else mark = fmaxf(mark, estimate), column_mark = fmaxf(column_mark, estimate - of_row.w);
        sums[q] = fmaf(of_row.x, column.y, fmaf(of_row.y, column.x, sums[q]));
      }
      // The column that leaves a lane enters the lane before it.
      own[u] = __ldg(column_terms + u * plane + 1);
      if (COLLECT) {
        if (columns_have_lists) marks[u] = needed(column_best + u * plane + 1);
        continue;
      }
      const int best = greatest_in_warp(as_best(fmaxf(mark - of_row.w, NONE)));
      if (lane == u) finished_row = best;
      finished_columns[u] = as_best(marks[u]);
      marks[u] = __shfl_down_sync(ALL_LANES, marks[u], 1);
      if (lane == WARP - 1) marks[u] = NONE;
    }
    if (!COLLECT) {
      if (lane < GROUP) atomicMax(row_best + lane * plane, finished_row);
#pragma unroll
      for (int u = 0; lane == 0 && columns_have_lists && u < GROUP; u++) atomicMax(column_best + u * plane, finished_columns[u]);
      continue;
    }
    static_assert(GROUP == 8, "the cells of a lane's step have 64 bits");
    u64 cells = (u64)passed[1] << 32 | passed[0];
    u32 at = cells ? atomicAdd(&b.statuses[number].queued, __popcll(cells)) : 0;
    if (__any_sync(ALL_LANES, at + __popcll(cells) > capacity)) return;
    for (; cells; cells &= cells - 1) {
      const int cell = __ffsll(cells) - 1, own_row = row + cell / GROUP;
      b.queue[(u64)SLOTS * rows.start + at++] = make_uint2(own_row, own_row + own_diagonal + cell % GROUP);
    }
  }
#pragma unroll
  for (int q = 0; !COLLECT && columns_have_lists && q < GROUP; q++) atomicMax(column_best + q * plane, as_best(marks[q]));
}

extern "C" __global__ __launch_bounds__(THREADS, 2) void find_best(const __grid_constant__ Batch b) { sweep<false>(b); }
extern "C" __global__ __launch_bounds__(THREADS, 2) void collect(const __grid_constant__ Batch b) { sweep<true>(b); }

// An entry of `chosen`. The least is the neighbour.
__device__ __forceinline__ u64 entry_for(const SmallSearch& search, u32 position, u32 candidate, u64 key) {
  return key << RANK_BITS | (search.exclusion < 0 ? candidate - search.columns.first : self_join_rank(position, candidate));
}

extern "C" __global__ void refine(const __grid_constant__ Batch b) {
  const Place at(b);
  const SmallSearch& search = at.search;
  const u32 positions = search.columns.end - search.rows.start, queued = at.status.queued, lane = threadIdx.x % WARP;
  if (queued > SLOTS * positions) return;
  for (u32 slot = at.position - search.rows.start; slot - lane < queued; slot += positions) {
    const uint2 pair = slot < queued ? b.queue[(u64)SLOTS * search.rows.start + slot] : make_uint2(0, 0);
    const u64 key = Comparer{b.series, b.series, search.window}.key(slot < queued, pair);
    if (slot >= queued) continue;
    atomicMin(b.chosen + pair.x, entry_for(search, pair.x, pair.y, key));
    if (search.exclusion >= 0) atomicMin(b.chosen + search.sides * b.positions + pair.y, entry_for(search, pair.y, pair.x, key));
  }
}

// The best entry whose key follows from the rules for constant subsequences, among the `count` candidates
// from `first` on in this `direction`.
__device__ u64 by_rule(const Batch& b, const SmallSearch& search, u32 position, u32 first, int count, int direction) {
  const bool is_constant = b.kinds[position] == CONSTANT;
  u64 best = EMPTY;
  for (u32 candidate = first; count-- > 0; candidate += direction) {
    const Kind kind = b.kinds[candidate];
    if (kind == CONSTANT) return min(best, entry_for(search, position, candidate, is_constant ? 0 : CONSTANT_KEY));
    if (kind == VARYING && is_constant) best = min(best, entry_for(search, position, candidate, CONSTANT_KEY));
  }
  return best;
}

extern "C" __global__ void report(const __grid_constant__ Batch b) {
  const Place at(b);
  const SmallSearch& search = at.search;
  const u32 row = at.position, first = search.columns.first;
  const bool is_query = row - search.rows.first < search.rows.count && b.kinds[row] != GAP;
  u64 later = is_query ? b.chosen[row] : EMPTY, earlier = is_query && search.sides ? b.chosen[b.positions + row] : EMPTY;
  if (is_query && at.status.has_constants) {
    const u32 after = search.exclusion < 0 ? first : row + search.exclusion + 1, before = row - search.exclusion - 1;
    later = min(later, by_rule(b, search, row, after, first + search.columns.count - after, 1));
    if (search.exclusion >= 0) earlier = min(earlier, by_rule(b, search, row, before, before + 1 - first, -1));
  }
  for (int array = 0; array < (search.sides ? 3 : 1); array++) {
    const u64 entry = array == 0 ? min(earlier, later) : array == 1 ? earlier : later;
    const u32 rank = entry & ((1u << RANK_BITS) - 1);
    const u32 column = search.exclusion < 0 ? first + rank : rank % 2 ? row + rank / 2 : row - rank / 2;
    const int constants = entry == EMPTY ? 0 : (b.kinds[row] == CONSTANT) + (b.kinds[column] == CONSTANT);
    b.distances[array * b.positions + row] =
        Comparer{b.series, b.series, search.window}.distance(entry != EMPTY, make_uint2(row, column), constants);
    b.neighbors[array * b.positions + row] = entry == EMPTY ? -1 : (int)(column - first);
  }
}
