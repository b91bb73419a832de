// The scan on the tensor cores of sm_75 and later.
//
// A warp keeps 64 rows in registers, and reads STEP columns at a time through the L1 cache, one step
// ahead of their use. A lane loads 16 bytes of a vector at once, which shuffles the coordinates of
// rows and columns alike. The sums start at minus the thresholds, so a pair passes if its sign is clear.

constexpr int STEP = 16, QUADS = DIMENSIONS / 64;
static_assert(BLOCK_ROWS == THREADS / WARP * 64);

__device__ __forceinline__ void multiply(int (&d)[4], uint2 upper, uint2 lower, uint2 column) {
#if CAPABILITY < 80
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const uint2 row = i % 2 ? lower : upper;
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(d[i % 2 * 2]), "+r"(d[i % 2 * 2 + 1])
        : "r"(i / 2 ? row.y : row.x), "r"(i / 2 ? column.y : column.x));
  }
#else
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(column.x), "r"(column.y));
#endif
}

__device__ __forceinline__ uint2 half_of(uint4 quad, int half) { return half ? make_uint2(quad.z, quad.w) : make_uint2(quad.x, quad.y); }

struct Columns {
  uint4 quads[STEP / 8][QUADS];

  __device__ __forceinline__ void load(const uint4* own) {
#pragma unroll
    for (int i = 0; i < STEP / 8 * QUADS; i++) quads[i / QUADS][i % QUADS] = __ldg(own + WARP * i);
  }
};

extern "C" __global__ __launch_bounds__(THREADS, 1) void ENTRY(const __grid_constant__ Scan scan) {
  __shared__ Shared shared;
  const Block block(scan, shared);
  if (!block.turns) return;

  const int lane = threadIdx.x % WARP, own_row = threadIdx.x / WARP * 64 + lane / 4;
  const int own_quad = quad_place(lane / 4, lane % 4);
  uint4 rows[8][QUADS];
#pragma unroll
  for (int i = 0; i < 8 * QUADS; i++) rows[i / QUADS][i % QUADS] = block.row_quad(own_row + i / QUADS * 8, i % QUADS * 4 + lane % 4);

  Best best[8];
  for (int turn = 0; turn < block.turns; turn++) {
    if (!block.needs(turn)) continue;
    const uint4* columns = block.columns(turn) + own_quad;
    Columns next;
    next.load(columns);
    const Turn tile = shared.turns[turn];
    int starts[8];
#pragma unroll
    for (int r = 0; r < 8; r++) starts[r] = BEST ? 0 : -block.least_product(own_row + 8 * r, tile);
#pragma unroll 2
    for (int first = 0; first < TILE; first += STEP) {
      const Columns now = next;
      next.load(columns + (first + STEP) % TILE * (DIMENSIONS / 16));
      int d[4][STEP / 8][4];
#pragma unroll
      for (int i = 0; i < 4 * STEP / 8 * 4; i++) d[i / 8][i / 4 % 2][i % 4] = starts[i / 8 * 2 + i % 4 / 2];
#pragma unroll
      for (int half = 0; half < 2 * QUADS; half++) {
#pragma unroll
        for (int i = 0; i < 4 * STEP / 8; i++) {
          multiply(d[i / 2][i % 2], half_of(rows[i / 2 * 2][half / 2], half % 2), half_of(rows[i / 2 * 2 + 1][half / 2], half % 2),
                   half_of(now.quads[i % 2][half / 2], half % 2));
        }
      }
      auto product = [&](int r, int i) { return d[r / 2][i / 2][r % 2 * 2 + i % 2]; };
#if BEST
#pragma unroll
      for (int r = 0; r < 8; r++) best[r].see<4>(turn * TILE + first, [&](int i) { return product(r, i); });
#else
      int signs = -1;
#pragma unroll
      for (int i = 0; i < 32; i++) signs &= product(i / 4, i % 4);
      if (__any_sync(ALL_LANES, signs >= 0)) {
        u32 failed = 0;
#pragma unroll
        for (int i = 31; i >= 0; i--) failed = __funnelshift_l(product(i / 4, i % 4), failed, 1);
#pragma unroll 1
        for (u32 passed = ~failed; passed && !shared.overflowed; passed &= passed - 1) {
          const int i = __ffs(passed) - 1;
          block.report(own_row + i / 4 * 8, turn, first, i % 4);
        }
        block.flush();
      }
#endif
    }
  }
#pragma unroll
  for (int r = 0; BEST && r < 8; r++) best[r].report(block, own_row + 8 * r);
  block.flush(1);
}
