// The first pass over one pivot's triplets. A warp takes a tile of rows, and for each tile of columns
// from there on
//
//   skips it if the bounds rule it out                               bounds.rs
//   screens it: a matrix product, and one test of each sum           between.cu
//   marks the *strips* of 8 columns that are left                    for triplets.cu
//
// Macros: SCAN_WARPS, the warps of a block; LARGER, the number of the class with more samples.

constexpr int FRAGMENTS = TILE / 16, STRIPS = TILE / 8;
// The warps of a multiprocessor that the screen leaves registers for. Bytes take more than bits.
constexpr int SCREEN_WARPS = PRODUCT == INT8 ? 12 : 16;

// The limits that a triplet must meet to reach the threshold's score; see TripletFilter in
// bounds.rs.
struct TripletFilter {
  int term, overlap;

  __device__ TripletFilter(const Launch& launch)
      : term((launch.threshold.score + 2) / 3), overlap(fixed_one(launch) - (launch.threshold.score + 1) / 2) {}

  __device__ bool accepts(int4 a, int4 c, int between1, int between2) const {
    const int excess1 = a.x - c.x, excess2 = a.y - c.y;
    const int common = min(between1 + excess1, between2 + excess2) + min(between1 - excess1, between2 - excess2);
    return max(abs(excess1 - excess2), abs(between1 - between2)) >= term && common <= 2 * overlap;
  }

  __device__ bool accepts_one_way(const Extent& a, const Extent& c) const {
    return max(a.max_shift, -a.min_shift) + c.max_mixed >= term &&
           min(a.min1 - c.max1, a.min2 - c.max2) <= overlap;
  }

  __device__ bool accepts_tiles(const Extent& rows, const Extent& columns) const {
    return accepts_one_way(rows, columns) && accepts_one_way(columns, rows);
  }

  __device__ bool gap_suffices(const Extent& a, const Extent& c) const {
    return max(a.max_shift - c.min_shift, c.max_shift - a.min_shift) >= term;
  }
};

// One pivot's arrays.
struct Pivot {
  const uint4* sides;
  const int4* summaries;
  unsigned char* marks;
  int tiles;

  __device__ Pivot(const Launch& launch)
      : sides(sides_of_pivot(launch)), summaries(launch.summaries + first_position(launch)), tiles(tile_count(launch)) {
    marks = launch.marks + (u64)blockIdx.y * tiles * tiles;
  }

  // A bit for each marked strip of the tile that lies `diagonal` tiles to the right of the main diagonal.
  __device__ unsigned char& marked(int row_tile, int diagonal) const { return marks[(u64)diagonal * tiles + row_tile]; }
};

// A *test* turns both classes' sums for one pair of genes into a `value`, which exceeds its `limit` if
// `between` differs between the classes by `term` or more. A bias makes one unsigned comparison serve both
// signs, since the bits of a negative integer or float exceed all others. `term` must be positive.

// The test for any pivot, with a Number that `multiply_add` takes.
template <bool TIES, class Number>
struct WeightedTest {
  const int4* summaries;
  int weight1, weight2;
  u32 limit;
  Number row_bias[2 * FRAGMENTS], column_bias[2];

  __device__ WeightedTest(const Launch& launch, Pivot pivot, int row, int term)
      : summaries(pivot.summaries), weight1(launch.weight1), weight2(-launch.weight2), limit(2u * (term - 1)) {
#pragma unroll
    for (int i = 0; i < 2 * FRAGMENTS; i++) row_bias[i] = bias(row + threadIdx.x % 32 / 4 + 8 * i, term - 1);
  }

  // What a position adds to the difference between the classes, plus `more`.
  __device__ Number bias(int position, int more) const {
    const int2 untied = TIES && BIAS ? __ldg((const int2*)(summaries + position) + 1) : int2{};
    return multiply_add(1, untied.x - untied.y + more, Number{});
  }

  __device__ void start_strip(int column, Sums<TIES> (&)[2][FRAGMENTS]) {
#pragma unroll
    for (int i = 0; i < 2; i++) column_bias[i] = bias(column + threadIdx.x % 4 * 2 + i, 0);
  }

  __device__ u32 value(const Sums<TIES> (&sums)[2][FRAGMENTS], int f, int i) const {
    const Number bias = TIES && BIAS ? row_bias[2 * f + i / 2] + column_bias[i % 2] : row_bias[0];
    return bits(sums[0][f].add_to(sums[1][f].add_to(bias, i, weight2), i, weight1));
  }
};

// The test for small classes without ties, in half the instructions. It counts in samples of the LARGER
// class, so it may pass what falls short by less than one. What it must pass lies at least 1 / 768 beyond
// the bias, which is far more than the error of `ratio`.
struct RatioTest {
  float ratio;
  int bias[4];
  u32 limit;

  __device__ RatioTest(const Launch& launch, Pivot, int, int term) {
    const int weights[2] = {launch.weight1, launch.weight2};
    const int most = (term - 1) / (abs(PLAIN) * weights[LARGER]);
    ratio = -(float)weights[1 - LARGER] / weights[LARGER], limit = 2 * most;
    // The shuffles hide that the four are equal. The compiler would keep one, and copy it for each product.
#pragma unroll
    for (int i = 0; i < 4; i++) bias[i] = __shfl_sync(WARP, threadIdx.x % 32 == i ? most : 0, i);
  }

  __device__ void start_strip(int, Sums<false> (&sums)[2][FRAGMENTS]) const {
#pragma unroll
    for (int i = 0; i < 4 * FRAGMENTS; i++) sums[LARGER][i / 4].same[i % 4] = bias[i % 4];
  }

  __device__ u32 value(const Sums<false> (&sums)[2][FRAGMENTS], int f, int i) const {
    return bits(__fmaf_ru(__int_as_float(sums[1 - LARGER][f].same[i]), ratio, __int_as_float(sums[LARGER][f].same[i])));
  }
};

// Floats pay, and are exact enough, where the classes are small and no sum is negative.
#if (PRODUCT == AND || PRODUCT == XOR) && WORDS1 <= 4 && WORDS2 <= 4
typedef RatioTest PlainTest;
typedef WeightedTest<true, float> TiedTest;
#else
typedef WeightedTest<false, int> PlainTest;
typedef WeightedTest<true, int> TiedTest;
#endif

// Screens tiles of columns against one tile of rows.
template <bool TIES, class Test>
struct Screen {
  // With few samples, the rows stay in registers, and a tile's columns are loaded all at once.
  static constexpr bool HOLDS_ROWS = PRODUCT != POPCOUNT && CHUNKS <= (PRODUCT == INT8 && !TIES ? 4 : 2);
  static constexpr bool HOLDS_COLUMNS = HOLDS_ROWS && CHUNKS <= 2 && !TIES;
  static constexpr int UNROLL = !HOLDS_ROWS ? 1 : CHUNKS > 2 ? 2 : STRIPS;
  const uint4* sides;
  Sides<FRAGMENTS, true, HOLDS_ROWS> rows;
  Test test;

  __device__ Screen(const Launch& launch, Pivot pivot, int row, int term)
      : sides(pivot.sides), rows(sides, row), test(launch, pivot, row, term) {}

  // Returns a bit for each strip of the tile at `column` in which a pair passes the test.
  __device__ u32 strips(int column) {
    const Sides<STRIPS / 2, false, HOLDS_COLUMNS> columns(sides, column);
    u32 strips = 0;
#pragma unroll UNROLL
    for (int strip = 0; strip < STRIPS; strip++) {
      Sums<TIES> sums[2][FRAGMENTS];
      test.start_strip(column + 8 * strip, sums);
      multiply<0>(sums[0], rows, columns, strip), multiply<1>(sums[1], rows, columns, strip);
      u32 largest = 0;
#pragma unroll
      for (int i = 0; i < 4 * FRAGMENTS; i++) largest = max(largest, test.value(sums, i / 4, i % 4));
      if (largest > test.limit) strips |= 1u << strip;
    }
    if (!__any_sync(WARP, strips)) return 0;
    for (int step = 16; step; step /= 2) strips |= __shfl_xor_sync(WARP, strips, step);
    return strips;
  }
};

template <bool TIES, class Test>
__device__ inline void mark_strips(const Launch& launch, int own_tile) {
  const Pivot pivot(launch);
  const TripletFilter filter(launch);
  Screen<TIES, Test> screen(launch, pivot, own_tile * TILE, filter.term);
  const Extent* const extents = extents_of_pivot(launch);
  const int lane = threadIdx.x % 32;
  // All warps start from the last tile, so that they meet the same columns at about the same time.
  for (int last = pivot.tiles - 1; last >= own_tile; last -= 32) {
    const int tile = last - lane;
    const Extent rows = extents[own_tile], columns = extents[max(tile, own_tile)];
    const bool may_pass = tile >= own_tile && filter.accepts_tiles(rows, columns);
    const bool passes = filter.term == 0 || filter.gap_suffices(rows, columns);
    u32 mine = may_pass && passes ? (1 << STRIPS) - 1 : 0;
    for (u32 tiles = __ballot_sync(WARP, may_pass && !passes); tiles; tiles &= tiles - 1) {
      const int back = __ffs(tiles) - 1;
      const u32 strips = screen.strips((last - back) * TILE);
      if (lane == back) mine = strips;
    }
    if (tile >= own_tile) pivot.marked(own_tile, tile - own_tile) = mine;
  }
}

extern "C" __global__ __launch_bounds__(32 * SCAN_WARPS, SCREEN_WARPS / SCAN_WARPS) void screen(const Launch launch) {
  const int own_tile = blockIdx.x * SCAN_WARPS + threadIdx.x / 32;
  if (own_tile >= tile_count(launch)) return;
  if (launch.ties[blockIdx.y]) mark_strips<true, TiedTest>(launch, own_tile);
  else mark_strips<false, PlainTest>(launch, own_tile);
}
