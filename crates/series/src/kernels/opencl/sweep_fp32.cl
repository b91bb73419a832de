// The recurrence of bounds/recurrence.rs in FP32, for devices with or without FP64. It only rejects:
// whatever could enter a list goes to a queue, and the host refines it.
//
// A work-item walks down GROUP neighbouring diagonals, with their sums and columns in registers. It
// tests a *square* of GROUP steps against the loosest pruning threshold in it, screens the diagonals
// that pass against their own thresholds, and replays those that still pass. A cell that passes only by
// its error bound is a *doubt*. A work-group with too many doubts gives up, and its cells are searched
// again in FP64.
//
// The error bound holds whether or not the compiler fuses operations, and if subnormals become 0.
//
// Macros: NORMALIZED, 0 or 1; THREADS, the size of a work-group.

#define GROUP 8
#define LANES 32
#define CHUNK (GROUP * LANES)
#define GROUP_BITS ((1u << GROUP) - 1)
#define NO_BLOCK UINT_MAX
#define INLINE static inline __attribute__((always_inline))

typedef struct {
  long plane_length[2], positions[2], column_lists;  // the last is -1 if columns have no lists
  uint capacity;
  int window, k, shares_loosest;
} Sizes;

typedef struct {
  long row_start, row_end, column_start, column_end, diagonal_start, diagonal_end;
  int height, stacked, tighten;
  uint blocks;
} Tile;

typedef struct {
  uint list, position;
  float least;  // the estimate less its error bound
  uint block;   // the work-group that found it, until the next pruning
} Candidate;

// The rows or the columns. The two planes are in the order of `place`.
typedef struct {
  // The two terms, the norm and the error bound. Raw, the first term is the sample.
  global const float4* steps;
  // Z-normalised: the next sample less this one, as a factor and an exponent; then the subsequence's
  // mean less its first sample, and the exponent of its scale.
  global const float4* samples;
  global const uchar* restarts;  // for each group, a bit for each subsequence that starts a segment
  global float2* loosest;         // the greatest threshold and error bound of each group
  int lists;                      // the list of position 0, or -1
} Axis;

typedef struct {
  Axis rows, columns;
  volatile global uint* thresholds;  // the bits of floats that are never negative, so they sort alike
  volatile global uint* better;      // k - 1 for each list: the thresholds that its better candidates would give
  global const int* last_diagonals;
  global Candidate* queue;
  volatile global uint* queued;  // stops soon after the capacity
  volatile global uint* doubts;  // for each work-group
  uint most_doubts;
  float widening;
  Sizes sizes;
} Search;

#define SEARCH_PARAMETERS                                                                                       \
  Sizes sizes, global const float4 *row_table, global const uchar *row_restarts, global float2 *row_loosest,   \
      global const float4 *column_table, global const uchar *column_restarts, global float2 *column_loosest,   \
      global uint *thresholds, global uint *better, global const int *last_diagonals, global Candidate *queue,  \
      global uint *queued, global uint *doubts, uint most_doubts, float widening

#define SEARCH                                                                                               \
  {{row_table, row_table + sizes.plane_length[0], row_restarts, row_loosest, 0},                             \
   {column_table, column_table + sizes.plane_length[1], column_restarts, column_loosest, sizes.column_lists}, \
   thresholds, better, last_diagonals, queue, queued, doubts, most_doubts, widening, sizes}

// Each chunk is transposed, so that work-items a group apart read consecutive values.
INLINE uint group_place(uint group) { return (group & -LANES) * GROUP + group % LANES; }
INLINE uint place(uint position) { return group_place(position / GROUP) + position % GROUP * LANES; }

INLINE float advance(float sum, float4 row, float4 column) {
  if (NORMALIZED) return row.x * column.y + (row.y * column.x + sum);
  const float2 difference = row.xy - column.xy;
  return difference.y * difference.y + (sum - difference.x * difference.x);
}

// The next sample less the one at the place `at`, in the scale with this exponent.
INLINE float rise(const Axis* axis, uint at, float exponent) {
  const float2 own = axis->samples[at].xy;
  return own.x * as_float(clamp((int)(own.y + exponent) + 127, 0, 254) << 23);
}

// The sum of one cell from its samples. Centred samples, here both negated, are the running sums of
// their rises.
INLINE float direct_sum(const Search* s, int row, int column) {
  float2 x = NORMALIZED ? s->rows.samples[place(row)].zw : 0.0f, y = NORMALIZED ? s->columns.samples[place(column)].zw : 0.0f;
  float sum = 0.0f;
#pragma unroll 1
  for (int t = 0; t < s->sizes.window; t++) {
    const uint row_at = place(row + t), column_at = place(column + t);
    if (NORMALIZED) {
      sum += x.x * y.x;
      x.x -= rise(&s->rows, row_at, x.y), y.x -= rise(&s->columns, column_at, y.y);
    } else {
      const float difference = s->rows.steps[row_at].x - s->columns.steps[column_at].x;
      sum += difference * difference;
    }
  }
  return sum;
}

// What `direct_sum` gives for the first cells of a square, if its columns lie in one segment.
INLINE void start_sums(const Search* s, uint row_group, uint column_group, float* sums) {
  const uint first = group_place(column_group);
  float2 x = NORMALIZED ? s->rows.samples[group_place(row_group)].zw : 0.0f;
  const float exponent = NORMALIZED ? s->columns.samples[first].w : 0.0f;
  float y[GROUP], ahead[GROUP];  // `ahead` has the columns' rises, or their raw samples
#pragma unroll
  for (int q = 0; q < GROUP; q++) {
    y[q] = NORMALIZED ? s->columns.samples[first + q * LANES].z : 0.0f;
    ahead[q] = NORMALIZED ? rise(&s->columns, first + q * LANES, exponent) : s->columns.steps[first + q * LANES].x;
    sums[q] = 0.0f;
  }
#pragma unroll 1
  for (int t = 0; t < s->sizes.window; t += GROUP) {
    const uint rows = group_place(row_group++), next = group_place(++column_group);
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      if (!NORMALIZED) x.x = s->rows.steps[rows + u * LANES].x;
      if (t + u < s->sizes.window) {
#pragma unroll
        for (int q = 0; q < GROUP; q++) {
          const float own = ahead[(q + u) % GROUP];
          if (NORMALIZED) sums[q] += x.x * y[q], y[q] -= own;
          else sums[q] += (x.x - own) * (x.x - own);
        }
      }
      if (NORMALIZED) x.x -= rise(&s->rows, rows + u * LANES, x.y);
      ahead[u] = NORMALIZED ? rise(&s->columns, next + u * LANES, exponent) : s->columns.steps[next + u * LANES].x;
    }
  }
}

// The greatest threshold and error bound of a group, for a tile.
INLINE float2 loosest_of(const Search* s, const Axis* axis, const Tile* tile, int group) {
  float2 loosest = -INFINITY;
#pragma unroll 4
  for (int q = 0; q < GROUP; q++) {
    const float error = axis->steps[group_place(group) + q * LANES].w;
    loosest.y = fmax(loosest.y, error);
    if (axis->lists < 0) continue;
    const uint list = axis->lists + group * GROUP + q;
    const float threshold = as_float(s->thresholds[list]);
    const bool is_query = (error >= 0.0f) & (tile->diagonal_start <= s->last_diagonals[list]);
    loosest.x = is_query ? fmax(loosest.x, threshold) : loosest.x;
  }
  return loosest;
}

// Queues a candidate that could enter a list, and tightens the list's threshold. Returns whether
// the threshold has fallen.
INLINE bool offer(const Search* s, const Tile* tile, uint list, int candidate, int diagonal, float score, float error) {
  const float least = score - error, greatest = fmax(score + error, 0.0f) * s->widening + FLT_MIN;
  const float before = as_float(s->thresholds[list]);
  if (!(least <= before) || diagonal > s->last_diagonals[list]) return false;
  float threshold = before;
  if (!(greatest < before)) {
    atomic_inc(s->doubts + get_group_id(0));
  } else if (tile->tighten) {
    // Each slot keeps the least value that reaches it and passes the other on.
    uint carried = as_uint(greatest);
    volatile global uint* slot = s->better + (ulong)list * (s->sizes.k - 1);
#pragma unroll 1
    for (int rank = 1; rank < s->sizes.k; rank++, slot++) {
      if (carried < *slot) carried = max(carried, atomic_min(slot, carried));
    }
    threshold = as_float(min(carried, atomic_min(s->thresholds + list, carried)));
  }
  if (least <= threshold && *s->queued <= s->sizes.capacity) {
    const uint at = atomic_inc(s->queued);
    const Candidate found = {list, candidate, least, get_group_id(0)};
    if (at < s->sizes.capacity) s->queue[at] = found;
  }
  return threshold < before;
}

// Offers a cell to its row and its column. Returns bit 0 if the row's threshold has fallen, and bit 1
// for the column's.
INLINE uint inspect(const Search* s, const Tile* tile, int row, int column, float score, float error) {
  const int diagonal = column - row;
  if (row < tile->row_start || row >= tile->row_end || column < tile->column_start || column >= tile->column_end ||
      diagonal < tile->diagonal_start || diagonal >= tile->diagonal_end || !(error >= 0.0f)) {
    return 0;
  }
  uint fallen = offer(s, tile, row, column, diagonal, score, error);
  if (s->columns.lists >= 0) fallen |= 2 * offer(s, tile, s->columns.lists + column, row, diagonal, score, error);
  return fallen;
}

// Whether one diagonal of a square has a cell within its own thresholds. It has no branch, so that
// its loads overlap, and it may see older thresholds from a cache.
INLINE bool screen(const Search* s, int row, int column, float sum) {
  global const float* thresholds = (global const float*)s->thresholds;
  bool passes = false;
#pragma unroll 4
  for (int u = 0; u < GROUP; u++) {
    const float4 x = s->rows.steps[place(row) + u * LANES], y = s->columns.steps[place(column + u)];
    const float of_column = s->columns.lists < 0 ? 0.0f : thresholds[s->columns.lists + column + u];
    const float bound = fmax(thresholds[row + u], of_column) + (x.w + y.w);
    passes |= NORMALIZED ? sum >= (1.0f - bound) * x.z * y.z : sum <= bound;
    sum = advance(sum, x, y);
  }
  return passes;
}

// Runs one diagonal of a square again from `sum`, and returns its sum after the square. `restarts`
// has a bit for each step at which the sum is recomputed.
INLINE float replay(const Search* s, const Tile* tile, int row, int column, float sum, uint restarts, float bound, uint* fallen) {
#pragma unroll 1
  for (int u = 0; u < GROUP; u++) {
    const float4 x = s->rows.steps[place(row + u)], y = s->columns.steps[place(column + u)];
    if (restarts >> u & 1) sum = direct_sum(s, row + u, column + u);
    if (NORMALIZED ? sum >= (1.0f - bound) * x.z * y.z : sum <= bound) {
      *fallen |= inspect(s, tile, row + u, column + u, NORMALIZED ? 1.0f - sum / (x.z * y.z) : sum, x.w + y.w);
    }
    sum = advance(sum, x, y);
  }
  return sum;
}

kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void sweep(SEARCH_PARAMETERS, Tile tile) {
  const Search s = SEARCH;
  const uint block = get_group_id(0), thread = get_local_id(0);
  // `TileLaunch::block` gives the same cells.
  const long block_diagonal = (tile.diagonal_start & -GROUP) + (long)(block / tile.stacked) * THREADS * GROUP;
  const long chunk_diagonal = block_diagonal + thread / LANES * CHUNK;
  const long top = (max(tile.row_start, tile.column_start - block_diagonal - THREADS * GROUP) & -GROUP) +
                   (long)(block % tile.stacked) * tile.height;
  const long begin = max(top, tile.column_start - chunk_diagonal - CHUNK);
  const long end = min(min(top + tile.height, tile.row_end), tile.column_end - chunk_diagonal);
  if (block_diagonal + thread * GROUP >= tile.diagonal_end || begin >= end) return;

  uint row_group = begin / GROUP, column_group = (begin + chunk_diagonal) / GROUP + thread % LANES;
  const uint end_group = (end + GROUP - 1) / GROUP;
  float sums[GROUP];
  float4 columns[GROUP];
  start_sums(&s, row_group, column_group, sums);
#pragma unroll
  for (int q = 0; q < GROUP; q++) columns[q] = s.columns.steps[group_place(column_group) + q * LANES];
  float2 near = s.columns.loosest[column_group];
  uint near_restarts = s.columns.restarts[column_group];
  // Columns after the start of a segment are in another scale than `start_sums` took.
  uint is_stale = near_restarts > 1;

  for (; row_group < end_group; row_group++, column_group++) {
    const float2 own = s.rows.loosest[row_group], far = s.columns.loosest[column_group + 1];
    const uint row_restarts = s.rows.restarts[row_group] | is_stale, far_restarts = s.columns.restarts[column_group + 1];
    const uint column_restarts = near_restarts | far_restarts << GROUP;
    // Negative or NaN if no cell of the square is searched.
    const float bound = fmax(own.x, fmax(near.x, far.x)) + (own.y + fmax(near.y, far.y));
    near = far, near_restarts = far_restarts, is_stale = 0;

    global const float4 *rows = s.rows.steps + group_place(row_group), *next = s.columns.steps + group_place(column_group + 1);
    float before[GROUP];
    // For each diagonal, z-normalised: the signs of the margins, all negative unless a cell passes.
    // Raw: the bits of the least sum.
    int witness[GROUP];
#pragma unroll
    for (int q = 0; q < GROUP; q++) before[q] = sums[q], witness[q] = NORMALIZED ? -1 : INT_MAX;
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const float4 row = rows[u * LANES];
      const float factor = (bound - 1.0f) * row.z;
#pragma unroll
      for (int q = 0; q < GROUP; q++) {
        if (NORMALIZED) witness[q] &= as_int(factor * columns[(q + u) % GROUP].z + sums[q]);
        else witness[q] = min(witness[q], as_int(sums[q]));
        sums[q] = advance(sums[q], row, columns[(q + u) % GROUP]);
      }
      columns[u] = next[u * LANES];
    }
    int any_witness = witness[0];
#pragma unroll
    for (int q = 1; q < GROUP; q++) any_witness = NORMALIZED ? any_witness & witness[q] : min(any_witness, witness[q]);
#define PASSES(witness) ((bound >= 0.0f) & (NORMALIZED ? (witness) >= 0 : (witness) <= as_int(bound)))
    if (!PASSES(any_witness) && !(row_restarts | column_restarts)) continue;

    uint pending = 0, fallen = 0;
    bool has_replayed = false;
#pragma unroll
    for (int q = 0; q < GROUP; q++) pending |= (uint)(PASSES(witness[q]) | ((row_restarts | (column_restarts >> q & GROUP_BITS)) != 0)) << q;
    while (pending) {
      const int which = 31 - clz(pending);
      pending ^= 1u << which;
      float sum = 0.0f;
#pragma unroll
      for (int q = 0; q < GROUP; q++) sum = q == which ? before[q] : sum;
      const int row = row_group * GROUP, column = column_group * GROUP + which;
      const uint restarts = row_restarts | (column_restarts >> which & GROUP_BITS);
      if (!restarts && !screen(&s, row, column, sum)) continue;
      sum = replay(&s, &tile, row, column, sum, restarts, bound, &fallen);
      has_replayed = true;
#pragma unroll
      for (int q = 0; q < GROUP; q++) sums[q] = q == which ? sum : sums[q];
    }
    if (has_replayed && s.doubts[block] > most_doubts) return;
    if (fallen & 1) s.rows.loosest[row_group].x = loosest_of(&s, &s.rows, &tile, row_group).x;
#pragma unroll 1
    for (uint group = column_group; fallen & 2 && group < column_group + 2; group++) {
      s.columns.loosest[group].x = loosest_of(&s, &s.columns, &tile, group).x;
    }
  }
}

// Brings the loosest values of all groups up to date for a tile. No kernel reads a group that the end
// of the padding cuts.
kernel void summarise(SEARCH_PARAMETERS, Tile tile) {
  const Search s = SEARCH;
  const int group = get_global_id(0);
  if (group < sizes.positions[0] / GROUP) s.rows.loosest[group] = loosest_of(&s, &s.rows, &tile, group);
  if (!sizes.shares_loosest && group < sizes.positions[1] / GROUP) s.columns.loosest[group] = loosest_of(&s, &s.columns, &tile, group);
}

// Copies to the queue those of `old` that still pass the thresholds, unless their work-group gave up.
kernel void sift(SEARCH_PARAMETERS, global const Candidate* old, uint count) {
  if (get_global_id(0) >= count) return;
  Candidate candidate = old[get_global_id(0)];
  if (candidate.block != NO_BLOCK && doubts[candidate.block] > most_doubts) return;
  candidate.block = NO_BLOCK;
  if (candidate.least <= as_float(thresholds[candidate.list])) queue[atomic_inc(queued)] = candidate;
}
