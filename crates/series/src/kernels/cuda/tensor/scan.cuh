// What mma.cu and wgmma.cu share. A thread block multiplies BLOCK_ROWS rows by some tiles of
// columns, and each thread sees 8 of those rows. With BEST it queues each row's greatest product,
// as a guess. Without, it queues every pair that reaches the product threshold of its row or of its
// column's tile, and skips the tiles that lie too far from its rows.

struct Slots {
  const u32* subsequences;
  const uint4* vectors;
  const Terms* terms;
  const Tile* tiles;
};

// A launch takes every `tile_step`-th tile from `first_tile` on, and each such tile is a *turn*.
// blockIdx.x picks the rows, and blockIdx.y picks `block_turns` of the turns. With `skew`, each
// block of rows starts at another tile, so that a small sample sees all tiles.
struct Scan {
  Lists lists;
  Slots rows, columns;
  const uint2* tile_ranges;  // the tiles that each block of rows needs
  u32 first_block, first_tile, tile_step, block_turns, skew;
};

constexpr int WARPS = THREADS / WARP, ROW_TILES = BLOCK_ROWS / TILE;

// A warp gathers its pairs, and moves them to the queue once they fill half of its buffer.
constexpr int BUFFERED = 320;

struct Turn {
  int product_threshold, shortfall;
  u32 tile : 32 - ROW_TILES, row_tiles : ROW_TILES;  // a bit for each tile of rows that is near enough to it
};

struct Shared {
  Terms terms[BLOCK_ROWS];
  Turn turns[BLOCK_TURNS];
  u32 pairs[WARPS][BUFFERED];  // the turn, then 10 bits of the row and 8 of the column
  u32 counts[WARPS], turn_count;
  volatile u32 overflowed;
};
static_assert(BLOCK_ROWS <= 1 << 10 && TILE == 1 << 8 && BLOCK_TURNS <= 1 << 14);

// The work of one thread block.
struct Block {
  const Scan& scan;
  Shared& shared;
  u64 first_row;
  int turns = 0;  // none if there is nothing to do, or if the launch must be repeated anyway

  __device__ __forceinline__ Block(const Scan& scan, Shared& shared)
      : scan(scan), shared(shared), first_row((u64)(scan.first_block + blockIdx.x) * BLOCK_ROWS) {
    const uint2 range = scan.tile_ranges[scan.first_block + blockIdx.x];
    const u32 first_tile = scan.skew ? __umulhi(blockIdx.x * 0x9e3779b9u, scan.tile_step) : scan.first_tile;
    auto turn_from = [&](u32 tile) { return (max(tile, first_tile) - first_tile + scan.tile_step - 1) / scan.tile_step; };
    const u32 first = max(turn_from(range.x), blockIdx.y * scan.block_turns);
    const u32 end = min(turn_from(range.y), (blockIdx.y + 1) * scan.block_turns);
    if (first >= end) return;
    if (threadIdx.x < WARPS) shared.counts[threadIdx.x] = 0;
    if (threadIdx.x == 0) shared.turn_count = shared.overflowed = 0;
    if (__syncthreads_or(threadIdx.x == 0 && __ldcg(scan.lists.queued) > scan.lists.capacity)) return;
    for (u32 turn = first + threadIdx.x; turn < end; turn += THREADS) {
      const u32 number = first_tile + turn * scan.tile_step;
      const Tile tile = scan.columns.tiles[number];
      u32 row_tiles = 0;
#pragma unroll
      for (int i = 0; i < ROW_TILES; i++) row_tiles |= (BEST || tile.meets(scan.rows.tiles[first_row / TILE + i])) << i;
      if (row_tiles) shared.turns[atomicAdd(&shared.turn_count, 1)] = {tile.product_threshold, tile.shortfall, number, row_tiles};
    }
    for (int row = threadIdx.x; !BEST && row < BLOCK_ROWS; row += THREADS) shared.terms[row] = scan.rows.terms[first_row + row];
    __syncthreads();
    // The shuffle tells the compiler that the value is the same across the warp.
    turns = __shfl_sync(ALL_LANES, shared.turn_count, 0);
  }

  __device__ __forceinline__ u32 tile(int turn) const { return shared.turns[turn].tile; }

  // Whether the tile is near enough to the warp's rows to be multiplied.
  __device__ __forceinline__ bool needs(int turn) const {
    return BEST || __any_sync(ALL_LANES, shared.turns[turn].row_tiles >> threadIdx.x / (THREADS / ROW_TILES) & 1);
  }

  __device__ __forceinline__ const uint4* columns(int turn) const {
    return scan.columns.vectors + quad_place((u64)tile(turn) * TILE, 0);
  }

  __device__ __forceinline__ uint4 row_quad(int row, int quad) const {
    uint4 bytes = __ldg(scan.rows.vectors + quad_place(first_row + row, quad));
    if (quad == DIMENSIONS / 16 - 1) bytes.w = with_weights(bytes.w);
    return bytes;
  }

  // The least product that passes.
  __device__ __forceinline__ int least_product(int row, const Turn& turn) const {
    return min(shared.terms[row].product_threshold, turn.product_threshold) - shared.terms[row].length - turn.shortfall;
  }

  __device__ __forceinline__ void store(u64 at, u32 pair) const {
    if (at >= scan.lists.capacity) {
      shared.overflowed = true;
      return;
    }
    const u32 row = scan.rows.subsequences[first_row + (pair >> 8 & 0x3ff)];
    scan.lists.queue[at] = scan.lists.pair(row, scan.columns.subsequences[(u64)tile(pair >> 18) * TILE + pair % TILE]);
  }

  // Buffers a pair that has passed. A thread's products of one row are numbered from `first_column`
  // on, two in each 8 columns.
  __device__ __forceinline__ void report(int row, int turn, int first_column, int product) const {
    const u32 pair = turn << 18 | row << 8 | (first_column + product / 2 * 8 + threadIdx.x % 4 * 2 + product % 2);
    const u32 at = atomicAdd(shared.counts + threadIdx.x / WARP, 1);
    if (at < BUFFERED) shared.pairs[threadIdx.x / WARP][at] = pair;
    else store(atomicAdd(scan.lists.queued, 1ull), pair);
  }

  // The whole warp empties its buffer, if that holds at least `least` pairs.
  __device__ __forceinline__ void flush(u32 least = BUFFERED / 2) const {
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    __syncwarp();
    const u32 count = min(shared.counts[warp], BUFFERED);
    if (__all_sync(ALL_LANES, count < least)) return;
    const u64 first = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(scan.lists.queued, (u64)count) : 0, 0);
#pragma unroll 1
    for (u32 i = lane; i < count; i += WARP) store(first + i, shared.pairs[warp][i]);
    __syncwarp();
    if (lane == 0) shared.counts[warp] = 0;
    __syncwarp();
  }
};

// The greatest product of one row that a thread has seen.
struct Best {
  int tagged = -0x7fffffff, place = 0;

  // Takes in some products. `here` is the turn times TILE, plus their first column.
  template <int PRODUCTS, class Product>
  __device__ __forceinline__ void see(int here, Product product) {
    int greatest[2] = {tagged, tagged};
#pragma unroll
    for (int i = 0; i < PRODUCTS; i++) greatest[i / 2 % 2] = max(greatest[i / 2 % 2], product(i) * 64 + i);
    if (max(greatest[0], greatest[1]) > tagged) tagged = max(greatest[0], greatest[1]), place = here;
  }

  // Four threads share a row. If one neighbour is sought, only the best of them reports.
  __device__ __forceinline__ void report(const Block& block, int row) const {
    int greatest = max(tagged, __shfl_xor_sync(ALL_LANES, tagged, 1));
    greatest = max(greatest, __shfl_xor_sync(ALL_LANES, greatest, 2));
    if (block.scan.lists.k > 1 || tagged == greatest) block.report(row, place / TILE, place % TILE, tagged & 63);
  }
};
