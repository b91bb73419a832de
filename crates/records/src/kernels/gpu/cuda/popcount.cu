// The scan for GPUs without integer tensor cores: a block covers a tile of rows by a tile of columns,
// and each thread counts 8 x 8 pairs in registers.

// A tile holds the same word of all 128 records side by side.
__device__ int word_slot(int record, int word, bool) { return word * TILE + record; }

__device__ __forceinline__ void load_eight(u32 (&words)[8], const uint4* from) {
#pragma unroll
  for (int i = 0; i < 2; i++) {
    uint4 quad = __ldg(from + i);
    words[4 * i] = quad.x, words[4 * i + 1] = quad.y;
    words[4 * i + 2] = quad.z, words[4 * i + 3] = quad.w;
  }
}

extern "C" __global__ __launch_bounds__(THREADS, 2) void scan(SCAN_PARAMETERS) {
  constexpr int WORD_QUADS = TILE / 4;
  const int words = 8 * extent.steps, down = threadIdx.x / 16, across = threadIdx.x % 16;
  const int first_tile = extent.first_tile(), end_tile = first_tile + extent.tile_count();
  rows += (u64)blockIdx.x * words * WORD_QUADS + 2 * down;
  columns += (u64)first_tile * words * WORD_QUADS + 2 * across;

  for (int tile = first_tile; tile < end_tile; tile++) {
    int common[8][8] = {};
#pragma unroll 2
    for (int word = 0; word < words; word++, columns += WORD_QUADS) {
      u32 x[8], y[8];
      load_eight(x, rows + word * WORD_QUADS);
      load_eight(y, columns);
#pragma unroll
      for (int r = 0; r < 8; r++)
#pragma unroll
        for (int c = 0; c < 8; c++) common[r][c] += __popc(x[r] & y[c]);
    }
#pragma unroll
    for (int r = 0; r < 8; r++) {
      const int number = blockIdx.x * BLOCK_ROWS + 8 * down + r;
      Row row;
      row.load(extent, row_terms, row_thresholds, number);
      report<8>(
          extent, queue, counts, number, row.min_common(tile_terms[tile]),
          [&](int c) { return common[r][c]; }, [&](int c) { return tile * TILE + 8 * across + c; });
    }
  }
}
