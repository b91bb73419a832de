// The scan on tensor cores, by `mma.sync`. products.cu has the instructions.
//
// Eight warps cover 256 rows by one tile of columns, 64 x 64 each. Tiles are packed in the order of
// the instruction's fragments, so a thread loads its operands as 16-byte vectors through the L1
// cache, one step ahead of their use, and needs neither shared memory nor barriers.

// 16 records fill one vector in each lane: an A fragment, or two B fragments.
__device__ int word_slot(int record, int word, bool is_row) {
  int lane = record % 8 * 4 + word % 4, upper = record / 8 % 2, half = word / 4;
  return (record / 16 * 32 + lane) * 4 + (is_row ? half * 2 + upper : upper * 2 + half);
}

struct Operands {
  uint4 a[4], b[4];

  __device__ void load(const uint4* rows, const uint4* columns) {
#pragma unroll
    for (int i = 0; i < 4; i++) a[i] = __ldg(rows + 32 * i), b[i] = __ldg(columns + 32 * i);
  }
};

extern "C" __global__ __launch_bounds__(THREADS, 1) void scan(SCAN_PARAMETERS) {
  constexpr int STEP_QUADS = STEP_BYTES / 16;
  const int steps = extent.steps, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int first_row = blockIdx.x * BLOCK_ROWS + warp / 2 * 64, first_column = warp % 2 * 64;
  const int first_tile = extent.first_tile(), last_tile = first_tile + extent.tile_count() - 1;
  rows += (u64)(first_row / TILE) * steps * STEP_QUADS + first_row % TILE * 2 + lane;
  columns += (u64)first_tile * steps * STEP_QUADS + first_column * 2 + lane;

  auto row_number = [&](int r) { return first_row + r * 8 + lane / 4; };
  Row row[8];
#pragma unroll
  for (int r = 0; r < 8; r++) row[r].load(extent, row_terms, row_thresholds, row_number(r));

  Operands next;
  next.load(rows, columns);
  for (int tile = first_tile; tile <= last_tile; tile++) {
    const int3 terms = tile_terms[tile];
    Product product;
#pragma unroll 1
    for (int step = 1; step <= steps; step++) {
      const Operands now = next;
      if (step < steps || tile < last_tile) columns += STEP_QUADS;
      next.load(rows + (step < steps ? step : 0) * STEP_QUADS, columns);
      product.add(now.a, now.b);
    }
#pragma unroll
    for (int r = 0; r < 8; r++)
      report<16>(
          extent, queue, counts, row_number(r), Product::least(row[r], row[r].min_common(terms)),
          [&](int i) { return product.count(r, i); },
          [&](int i) { return tile * TILE + first_column + i / 2 * 8 + lane % 4 * 2 + i % 2; });
    __syncwarp();
  }
}
