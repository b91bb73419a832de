// Prepares each pivot of a launch for screen.cu. It sorts the other genes, so that the bounds
// reject whole tiles, and writes their *sides*: the masks of the samples in which they lie below
// and above the pivot.
//
// A *position* is an index into the sorted genes, which are padded to whole tiles. Frequencies are
// in units of 1 / (6 n1 n2). Macros: TILE, CHUNK_WORDS, SORT_THREADS, and BANDS and STEPS as in
// bounds.rs.

// A *chunk* is the samples of one class that fill one `mma`: CHUNK_WORDS words of them.
constexpr int CHUNKS1 = (WORDS1 + CHUNK_WORDS - 1) / CHUNK_WORDS;
constexpr int CHUNKS = CHUNKS1 + (WORDS2 + CHUNK_WORDS - 1) / CHUNK_WORDS;
// Whether both sides of each class fit one `half_mma`. The spare words of a chunk then repeat the
// others, with below and above exchanged.
constexpr bool SHORT = (PRODUCT == AND || PRODUCT == XOR) && WORDS1 <= 2 && WORDS2 <= 2;
constexpr int BUCKETS = BANDS * STEPS;
static_assert(TILE == 64 && BUCKETS % SORT_THREADS == 0);

// The number 1 in the fixed-point units of frequencies.
__device__ inline int fixed_one(const Launch& launch) { return 6 * launch.weight1 * launch.weight2; }
__device__ inline int tile_count(const Launch& launch) { return (launch.genes + TILE - 1) / TILE; }

// The offset of this block's pivot in an array that has an element for each pivot and position.
__device__ inline u64 first_position(const Launch& launch) { return (u64)blockIdx.y * tile_count(launch) * TILE; }

// The index of a position's sides, which are laid out as the tensor cores read them. For 16
// positions and one chunk, the element 4 g + word holds that word of the positions g and g + 8:
// below and above for the first, then for the second. With INT8 a sample has a byte in place of two bits: 1
// for below, -1 for above and 0 for a tie.
__device__ inline u64 side_index(u32 position, int chunk) { return (u64)(position / 16) * (CHUNKS * 32) + chunk * 32; }

__device__ inline uint4* sides_of_pivot(const Launch& launch) {
  return launch.sides + first_position(launch) / 16 * (CHUNKS * 32);
}

// The below and above words of a gene in the four words of one block, before sorting.
__device__ inline uint2* compared(const Launch& launch, u32 gene, int block) {
  return launch.compared + (first_position(launch) * BLOCKS + (u64)block * launch.genes + gene) * 4;
}

// The bounding box of a tile's frequencies; see Extent in bounds.rs.
struct alignas(16) Extent {
  int min1, min2, max1, max2, min_shift, max_shift, max_mixed, unused;
};

__device__ inline Extent* extents_of_pivot(const Launch& launch) {
  return (Extent*)launch.extents + (u64)blockIdx.y * tile_count(launch);
}

// Compares each gene with the pivot, and computes its *summary*. Its x and y are each class's fraction
// of samples with the gene below the pivot. Its z and w are a sixth of each class's fraction in which
// the gene differs from the pivot.
extern "C" __global__ void summarize(const Launch launch) {
  const u32 gene = blockIdx.x * blockDim.x + threadIdx.x;
  if (gene >= launch.genes) return;
  const int half = fixed_one(launch) / 2;
  int4 summary = {half, half, 0, 0};
  for (int block = 0; block < BLOCKS; block++) {
    const Comparison sides = compare(launch, gene, launch.pivots[blockIdx.y], block);
    uint4* const words = (uint4*)compared(launch, gene, block);
    words[0] = {sides.below[0], sides.above[0], sides.below[1], sides.above[1]};
    words[1] = {sides.below[2], sides.above[2], sides.below[3], sides.above[3]};
#pragma unroll
    for (int word = 0; word < 4; word++) {
      const int below = __popc(sides.below[word]), above = __popc(sides.above[word]);
      if (block * 4 + word < WORDS1) {
        summary.x += 3 * launch.weight1 * (below - above);
        summary.z += launch.weight1 * (below + above);
      } else {
        summary.y += 3 * launch.weight2 * (below - above);
        summary.w += launch.weight2 * (below + above);
      }
    }
  }
  launch.unsorted[first_position(launch) + gene] = summary;
}

// A gene's sort key; see `bucket` in bounds.rs.
__device__ inline int bucket(int4 summary, int one) {
  const float scale = 0.5f / one;
  const int band = min((int)((summary.x - summary.y + one) * scale * BANDS), BANDS - 1);
  const int step = min((int)((summary.x + summary.y) * scale * STEPS), STEPS - 1);
  return band * STEPS + (band % 2 ? STEPS - 1 - step : step);
}

// Replaces each count by the sum of those before it.
__device__ inline void sum_before(int* counts) {
  constexpr int EACH = BUCKETS / SORT_THREADS;
  __shared__ int totals[SORT_THREADS];
  int* const mine = counts + threadIdx.x * EACH;
  int own = 0;
  for (int i = 0; i < EACH; i++) own += mine[i];
  int through = own;
  for (int step = 1; step < SORT_THREADS; step *= 2) {
    totals[threadIdx.x] = through;
    __syncthreads();
    if (threadIdx.x >= step) through += totals[threadIdx.x - step];
    __syncthreads();
  }
  for (int i = EACH - 1; i >= 0; i--) mine[i] = through -= mine[i];
}

// One block sorts one pivot's genes by counting, and finds the extent of each tile.
extern "C" __global__ __launch_bounds__(SORT_THREADS) void sort(const Launch launch) {
  __shared__ int starts[BUCKETS];
  const int one = fixed_one(launch), pivot = launch.pivots[blockIdx.y], others = launch.genes - 1;
  const int4* const unsorted = launch.unsorted + first_position(launch);
  int4* const summaries = launch.summaries + first_position(launch);
  for (int i = threadIdx.x; i < BUCKETS; i += SORT_THREADS) starts[i] = 0;
  __syncthreads();
  bool ties = false;
  for (int gene = threadIdx.x; gene < launch.genes; gene += SORT_THREADS) {
    if (gene == pivot) continue;
    const int4 summary = unsorted[gene];
    atomicAdd(starts + bucket(summary, one), 1);
    ties |= summary.z + summary.w != one / 3;
  }
  ties = __syncthreads_or(ties);
  if (threadIdx.x == 0) launch.ties[blockIdx.y] = ties;
  sum_before(starts);
  __syncthreads();
  for (int gene = threadIdx.x; gene < launch.genes; gene += SORT_THREADS) {
    if (gene == pivot) continue;
    const int position = atomicAdd(starts + bucket(unsorted[gene], one), 1);
    summaries[position] = unsorted[gene];
    launch.order[first_position(launch) + position] = gene;
  }
  __syncthreads();
  for (int tile = threadIdx.x; tile < tile_count(launch); tile += SORT_THREADS) {
    Extent extent = {one, one, 0, 0, one, -one, 0, 0};
    for (int position = tile * TILE; position < min((tile + 1) * TILE, others); position++) {
      const int first = summaries[position].x, second = summaries[position].y;
      extent.min1 = min(extent.min1, first), extent.max1 = max(extent.max1, first);
      extent.min2 = min(extent.min2, second), extent.max2 = max(extent.max2, second);
      extent.min_shift = min(extent.min_shift, first - second);
      extent.max_shift = max(extent.max_shift, first - second);
      extent.max_mixed = max(extent.max_mixed, min(first + second, 2 * one - first - second));
    }
    extents_of_pivot(launch)[tile] = extent;
  }
}

// One position's half of an element of the sides. Unused words and positions are zeros.
__device__ inline uint2 half_element(const Launch& launch, int position, int chunk, int t) {
  const bool second = chunk >= CHUNKS1;
  const int index = (chunk - second * CHUNKS1) * CHUNK_WORDS + t % (SHORT ? 2 : CHUNK_WORDS);
  const int word = second * WORDS1 + index;
  if (position >= launch.genes - 1 || index >= (second ? WORDS2 : WORDS1)) return {};
  const u32 gene = __ldg(launch.order + first_position(launch) + position);
  const uint2 sides = __ldg(compared(launch, gene, word / 4) + word % 4);
  const auto signs = [&](int bit) { return spread(sides.x, bit) | spread(sides.y, bit) * 0xff; };
  if (PRODUCT == INT8) return {signs(2 * t), signs(2 * t + 1)};
  return SHORT && t >= 2 ? uint2{sides.y, sides.x} : sides;
}

// Writes the sides in sorted order. A block takes a tile, and each warp 16 of its positions.
extern "C" __global__ void gather(const Launch launch) {
  const int lane = threadIdx.x % 32, position = blockIdx.x * TILE + threadIdx.x / 32 * 16 + lane / 4;
#pragma unroll 4
  for (int chunk = 0; chunk < CHUNKS; chunk++) {
    const uint2 upper = half_element(launch, position, chunk, lane % 4);
    const uint2 lower = half_element(launch, position + 8, chunk, lane % 4);
    sides_of_pivot(launch)[side_index(position, chunk) + lane] = {upper.x, upper.y, lower.x, lower.y};
  }
}
