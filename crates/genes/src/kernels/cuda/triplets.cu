// The second pass over one pivot's triplets. A warp takes a diagonal of tiles, since the marks of
// screen.cu crowd in a few rows and columns, and
//
//   filters each pair of the marked strips, with all bounds          bounds.rs
//   refines: queues what passes, and scores 32 triplets at a time    exact/triplet.rs

// The row and column positions of this lane's element `i` in a strip.
__device__ inline int2 element(int row, int column, int i) {
  const int lane = threadIdx.x % 32;
  return {row + lane / 4 + i / 2 * 8, column + lane % 4 * 2 + i % 2};
}

// Returns a bit for each of this lane's elements of a strip that passes all bounds.
__device__ inline u32 filter_pairs(const Launch& launch, Pivot pivot, int row, int column, TripletFilter filter) {
  const Sides<1, false> columns(pivot.sides, column);
  const int third = fixed_one(launch) / 3;
  u32 passed = 0;
#pragma unroll 2
  for (int f = 0; f < FRAGMENTS; f++) {
    const Sides<1, true> rows(pivot.sides, row + 16 * f);
    Sums<true> first[1], second[1];
    multiply<0>(first, rows, columns, column / 8 & 1), multiply<1>(second, rows, columns, column / 8 & 1);
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int2 positions = element(row + 16 * f, column, i);
      const int4 a = __ldg(pivot.summaries + positions.x), c = __ldg(pivot.summaries + positions.y);
      const int between1 = first[0].add_to(third + BIAS * (a.z + c.z), i, launch.weight1);
      const int between2 = second[0].add_to(third + BIAS * (a.w + c.w), i, launch.weight2);
      const bool is_pair = positions.x < positions.y && positions.y < launch.genes - 1;
      passed |= (is_pair & filter.accepts(a, c, between1, between2)) << (4 * f + i);
    }
  }
  return passed;
}

__device__ inline const uint4* digits(const Launch& launch, u32 gene, int block) {
  return launch.planes + ((u64)gene * BLOCKS + block) * launch.depth;
}

// Computes the exact score of the pivot with two positions, and offers the triplet if the pivot
// owns it.
__device__ inline void refine(const Launch& launch, int2 positions, u64& tied) {
  const u32 pivot = launch.pivots[blockIdx.y], *order = launch.order + first_position(launch);
  const u32 low = min(order[positions.x], order[positions.y]), high = max(order[positions.x], order[positions.y]);
  const u32 a = min(low, pivot), b = min(max(low, pivot), high), c = max(high, pivot);
  int excesses[3] = {}, between[2] = {};  // as in exact/triplet.rs
  for (int block = 0; block < BLOCKS; block++) {
    const uint4 *a_digits = digits(launch, a, block), *b_digits = digits(launch, b, block);
    const uint4* c_digits = digits(launch, c, block);
    Comparison pairs[3];
#pragma unroll 2
    for (int plane = 0; plane < launch.depth; plane++) {
      const uint4 x = __ldg(a_digits + plane), y = __ldg(b_digits + plane), z = __ldg(c_digits + plane);
      pairs[0].push(x, y), pairs[1].push(y, z), pairs[2].push(z, x);
    }
#pragma unroll
    for (int word = 0; word < 4; word++) {
      const int weight = signed_weight(launch, block * 4 + word);
      int untied[3];
#pragma unroll
      for (int pair = 0; pair < 3; pair++) {
        const int below = __popc(pairs[pair].below[word]), above = __popc(pairs[pair].above[word]);
        untied[pair] = below + above;
        excesses[pair] += (below - above) * weight;
      }
#pragma unroll
      for (int middle = 0; middle < 2; middle++) {
        const Comparison &into = pairs[(middle + 2) % 3], &out = pairs[middle];
        const int same = __popc((into.below[word] & out.above[word]) | (into.above[word] & out.below[word]));
        const int opposite = __popc((into.below[word] & out.below[word]) | (into.above[word] & out.above[word]));
        between[middle] += (untied[(middle + 2) % 3] + untied[middle] - 4 * same + 2 * opposite) * weight;
      }
    }
  }
  const u32 at_a = max(3 * abs(excesses[2] + excesses[0]), abs(between[0]));
  const u32 at_b = max(3 * abs(excesses[0] + excesses[1]), abs(between[1]));
  const u32 at_c = max(3 * abs(excesses[1] + excesses[2]), abs(between[0] + between[1]));
  if ((at_a >= max(at_b, at_c) ? a : at_b >= at_c ? b : c) != pivot) return;
  const u64 secondary = abs(excesses[0]) + abs(excesses[1]) + abs(excesses[2]);
  offer(launch, {secondary, at_a + at_b + at_c, {a, b, c}}, tied);
}

// The pairs of positions that a warp has collected for `refine`.
struct RefineQueue {
  int2* positions;  // 64 entries in shared memory
  int count = 0;

  // Adds `mine` for each lane whose `have` is true.
  __device__ void push(bool have, int2 mine) {
    const u32 lanes = __ballot_sync(WARP, have);
    if (have) positions[count + __popc(lanes & ((1u << threadIdx.x % 32) - 1))] = mine;
    count += __popc(lanes);
  }

  // Refines the last 32 pairs, or all if there are fewer.
  __device__ void drain(const Launch& launch, u64& tied) {
    __syncwarp();
    const int mine = count - 1 - (int)threadIdx.x % 32;
    if (mine >= 0) refine(launch, positions[mine], tied);
    count = max(count - 32, 0);
    __syncwarp();
  }
};

// The warps of a multiprocessor that this kernel leaves registers for. It mostly waits for memory.
constexpr int TRIPLET_WARPS = 24;

extern "C" __global__ __launch_bounds__(32 * SCAN_WARPS, TRIPLET_WARPS / SCAN_WARPS) void scan_triplets(const Launch launch) {
  __shared__ int2 queues[SCAN_WARPS][64];
  const Pivot pivot(launch);
  const TripletFilter filter(launch);
  const int lane = threadIdx.x % 32, length = blockIdx.x * SCAN_WARPS + threadIdx.x / 32 + 1;
  // The short diagonals go first, since they pair the most different genes and have the most marks.
  const int diagonal = pivot.tiles - length;
  if (diagonal < 0 || overflowed(launch)) return;
  RefineQueue waiting = {queues[threadIdx.x / 32]};
  u64 tied = 0;
  for (int first = 0; first < length; first += 32) {
    const u32 mine = first + lane < length ? pivot.marked(first + lane, diagonal) : 0;
    for (u32 tiles = __ballot_sync(WARP, mine); tiles; tiles &= tiles - 1) {
      const int source = __ffs(tiles) - 1, row = (first + source) * TILE;
      for (u32 strips = __shfl_sync(WARP, mine, source); strips; strips &= strips - 1) {
        const int column = row + diagonal * TILE + 8 * (__ffs(strips) - 1);
        u32 passed = filter_pairs(launch, pivot, row, column, filter);
        for (; __any_sync(WARP, passed); passed &= passed - 1) {
          waiting.push(passed, element(row, column, __ffs(passed) - 1));
          if (waiting.count < 32) continue;
          waiting.drain(launch, tied);
          if (overflowed(launch)) return;
        }
      }
    }
  }
  waiting.drain(launch, tied);
  report_tied(launch, tied);
}
