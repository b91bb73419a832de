// Prepares each pivot of a launch for triplets.cu: the other genes, sorted so that the bounds reject
// whole tiles, with the samples in which they lie below and above the pivot.
//
// A *place* is an index into the sorted genes, which are filled up to whole tiles. Shares are in
// units of 1 / (6 n1 n2). Macros: TILE, SORT_THREADS, and BANDS and STEPS as in search/bounds.rs.

// A *chunk* is four words of one class: with both sides, the 256 bits of one tensor-core product.
constexpr int CHUNKS1 = (WORDS1 + 3) / 4, CHUNKS = CHUNKS1 + (WORDS2 + 3) / 4;
constexpr int BUCKETS = BANDS * STEPS;
static_assert(TILE == 64 && BUCKETS % SORT_THREADS == 0);

__device__ inline int share_of_one(const Launch& launch) { return 6 * launch.weight1 * launch.weight2; }
__device__ inline int tile_count(const Launch& launch) { return (launch.genes + TILE - 1) / TILE; }

// The start of this block's pivot in an array with an element for each place.
__device__ inline u64 first_place(const Launch& launch) { return (u64)blockIdx.y * tile_count(launch) * TILE; }

// The sides lie as the tensor cores take them. For 16 places and one chunk, the element 4 g + word
// holds that word of the places g and g + 8: both words for below, then both for above.
__device__ inline u64 side_index(u32 place, int chunk) { return (u64)(place / 16) * (CHUNKS * 32) + chunk * 32; }

__device__ inline uint4* sides_of_pivot(const Launch& launch) {
  return launch.sides + first_place(launch) / 16 * (CHUNKS * 32);
}

// The ranges over a tile; see Extent in search/bounds.rs.
struct alignas(16) Extent {
  int least1, least2, most1, most2, least_shift, most_shift, most_mixed, unused;
};

__device__ inline Extent* extents_of_pivot(const Launch& launch) {
  return (Extent*)launch.extents + (u64)blockIdx.y * tile_count(launch);
}

// A gene's *standing*: in x and y, each class's share of samples with it below the pivot; in z and
// w, a sixth of the shares in which it differs from the pivot.
extern "C" __global__ void stand(const Launch launch) {
  const u32 gene = blockIdx.x * blockDim.x + threadIdx.x;
  if (gene >= launch.genes) return;
  const int half = share_of_one(launch) / 2;
  int4 standing = {half, half, 0, 0};
  for (int block = 0; block < BLOCKS; block++) {
    const Comparison sides = compare(launch, gene, launch.pivots[blockIdx.y], block);
#pragma unroll
    for (int word = 0; word < 4; word++) {
      const int below = __popc(sides.below[word]), above = __popc(sides.above[word]);
      if (block * 4 + word < WORDS1) {
        standing.x += 3 * launch.weight1 * (below - above);
        standing.z += launch.weight1 * (below + above);
      } else {
        standing.y += 3 * launch.weight2 * (below - above);
        standing.w += launch.weight2 * (below + above);
      }
    }
  }
  launch.unsorted[first_place(launch) + gene] = standing;
}

__device__ inline int bucket(int4 standing, int one) {
  const float scale = 0.5f / one;
  const int band = min((int)((standing.x - standing.y + one) * scale * BANDS), BANDS - 1);
  const int step = min((int)((standing.x + standing.y) * scale * STEPS), STEPS - 1);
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
  const int one = share_of_one(launch), pivot = launch.pivots[blockIdx.y], others = launch.genes - 1;
  const int4* const unsorted = launch.unsorted + first_place(launch);
  int4* const standings = launch.standings + first_place(launch);
  for (int i = threadIdx.x; i < BUCKETS; i += SORT_THREADS) starts[i] = 0;
  __syncthreads();
  bool ties = false;
  for (int gene = threadIdx.x; gene < launch.genes; gene += SORT_THREADS) {
    if (gene == pivot) continue;
    const int4 standing = unsorted[gene];
    atomicAdd(starts + bucket(standing, one), 1);
    ties |= standing.z + standing.w != one / 3;
  }
  ties = __syncthreads_or(ties);
  if (threadIdx.x == 0) launch.ties[blockIdx.y] = ties;
  sum_before(starts);
  __syncthreads();
  for (int gene = threadIdx.x; gene < launch.genes; gene += SORT_THREADS) {
    if (gene == pivot) continue;
    const int place = atomicAdd(starts + bucket(unsorted[gene], one), 1);
    standings[place] = unsorted[gene];
    launch.order[first_place(launch) + place] = gene;
  }
  __syncthreads();
  for (int tile = threadIdx.x; tile < tile_count(launch); tile += SORT_THREADS) {
    Extent extent = {one, one, 0, 0, one, -one, 0, 0};
    for (int place = tile * TILE; place < min((tile + 1) * TILE, others); place++) {
      const int first = standings[place].x, second = standings[place].y;
      extent.least1 = min(extent.least1, first), extent.most1 = max(extent.most1, first);
      extent.least2 = min(extent.least2, second), extent.most2 = max(extent.most2, second);
      extent.least_shift = min(extent.least_shift, first - second);
      extent.most_shift = max(extent.most_shift, first - second);
      extent.most_mixed = max(extent.most_mixed, min(first + second, 2 * one - first - second));
    }
    extents_of_pivot(launch)[tile] = extent;
  }
}

// Writes the sides of each place. The unused words and places stay 0 from their allocation.
extern "C" __global__ void gather(const Launch launch) {
  const int place = blockIdx.x * blockDim.x + threadIdx.x;
  if (place >= launch.genes - 1) return;
  const u32 gene = launch.order[first_place(launch) + place];
  uint4* const sides = sides_of_pivot(launch) + place % 8 * 4;
  for (int block = 0; block < BLOCKS; block++) {
    const Comparison comparison = compare(launch, gene, launch.pivots[blockIdx.y], block);
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int word = block * 4 + i, slot = word < WORDS1 ? word : word - WORDS1 + CHUNKS1 * 4;
      if (word >= WORDS) break;
      u32* const element = (u32*)(sides + side_index(place, slot / 4) + slot % 4) + place / 8 % 2;
      element[0] = comparison.below[i], element[2] = comparison.above[i];
    }
  }
}
