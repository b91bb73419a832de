// The product of the pairs' comparisons with many labellings. See kernels/labellings.rs.
//
// Macros: BLOCKS, the number of blocks of 128 samples; TILE, the genes that a warp compares with its
// pivot.
//
// A pair has two bits for a sample: below, and not above. A class's count of both is its samples plus
// their sum of signs, and the samples cancel in the weighted difference between the classes.

typedef unsigned u32;
typedef unsigned long long u64;

// Product and Passed mirror the Rust types of those names.
struct Passed {
  u32 labelling, pivot, other, sum;
};

struct Product {
  const u32* planes;    // indexed by gene, block, binary digit and word
  const u32* members;   // indexed by four labellings, block, labelling, class and word
  const int4* factors;  // for each labelling: the weight of each class, and the threshold
  const u32* taken;     // for each labelling, a bit for each gene
  Passed* queue;
  u64* count;
  u64 first, end;  // the tiles of this launch, numbered by pivot and then by other gene
  int genes, depth, quads, capacity;
};

// One word of the samples in which `other` lies below `pivot`, and of those in which it is not above.
__device__ inline uint2 compare(const Product& p, u32 pivot, u32 other, int block, int word) {
  const u32* a = p.planes + ((u64)min(other, p.genes - 1u) * BLOCKS + block) * p.depth * 4 + word;
  const u32* b = p.planes + ((u64)pivot * BLOCKS + block) * p.depth * 4 + word;
  u32 below = 0, above = 0;
  for (int digit = 0; digit < p.depth; digit++) {
    const u32 x = __ldg(a + 4 * digit), y = __ldg(b + 4 * digit), equal = ~(x ^ y);
    below = (~x & y) | (equal & below);
    above = (x & ~y) | (equal & above);
  }
  return {below, ~above};
}

__device__ __noinline__ void report(const Product& p, u32 labelling, u32 pivot, u32 other, u32 sum) {
  if (other <= pivot || other >= p.genes) return;
  const u32* taken = p.taken + (u64)labelling * ((p.genes + 31) / 32);
  if ((taken[pivot / 32] >> pivot % 32 | taken[other / 32] >> other % 32) & 1) return;
  const u64 at = atomicAdd(p.count, 1ull);
  if (at < p.capacity) p.queue[at] = {labelling, pivot, other, sum};
}

// Adds the bits of two pairs in the samples of a block that are `members`. With XOR, it adds the bits
// that differ from `members`.
__device__ inline void add_members(int (&counts)[4], uint2 upper, uint2 lower, u32 members) {
#if PRODUCT == INT8
  const auto both = [](uint2 sides, int bit) { return spread(sides.x, bit) + spread(sides.y, bit); };
#pragma unroll
  for (int bit = 0; bit < 8; bit += 2)
    mma(counts, {both(upper, bit), both(lower, bit), both(upper, bit + 1), both(lower, bit + 1)},
        {spread(members, bit), spread(members, bit + 1)});
#else
  mma(counts, {upper.x, lower.x, upper.y, lower.y}, {members, members});
#endif
}

// Before Volta, `report` gets a copy of the argument.
#if CAPABILITY >= 70
#define GRID_CONSTANT __grid_constant__
#else
#define GRID_CONSTANT
#endif

extern "C" __global__ void scan_product(const GRID_CONSTANT Product p) {
  const u64 tile = p.first + blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  const u32 across = (p.genes + TILE - 1) / TILE, lane = threadIdx.x % 32;
  const u32 pivot = tile / across, first = tile % across * TILE;
  if (tile >= p.end || first + TILE <= pivot + 1) return;
#if PRODUCT != POPCOUNT
  // Each step multiplies 16 pairs by the two classes of four labellings. A lane holds one word of two
  // pairs, and gets both classes' counts for those pairs and one labelling.
  constexpr int STEPS = BLOCKS <= (PRODUCT == INT8 ? 1 : 2) ? TILE / 16 : 1;
  for (u32 row = first + lane / 4; row < first + TILE; row += 16 * STEPS) {
    uint2 sides[STEPS][BLOCKS][2];
#pragma unroll
    for (int i = 0; i < STEPS * BLOCKS * 2; i++)
      sides[i / 2 / BLOCKS][i / 2 % BLOCKS][i % 2] =
          compare(p, pivot, row + i / 2 / BLOCKS * 16 + i % 2 * 8, i / 2 % BLOCKS, lane % 4);
    // With XOR, a pair's own bits less its count are twice the bits in the class, less a term that cancels.
    int ones[STEPS][4] = {};
#pragma unroll
    for (int i = 0; i < (PRODUCT == XOR) * STEPS * BLOCKS; i++)
      add_members(ones[i / BLOCKS], sides[i / BLOCKS][i % BLOCKS][0], sides[i / BLOCKS][i % BLOCKS][1], 0);
    for (int quad = 0; quad < p.quads; quad++) {
      const int4 factors = __ldg(p.factors + 4 * quad + lane % 4);
      int counts[STEPS][4] = {}, sums[2 * STEPS], greatest = 0;
#pragma unroll
      for (int block = 0; block < BLOCKS; block++) {
        const u32 members = __ldg(p.members + (quad * BLOCKS + block) * 32 + lane);
#pragma unroll
        for (int step = 0; step < STEPS; step++)
          add_members(counts[step], sides[step][block][0], sides[step][block][1], members);
      }
#pragma unroll
      for (int i = 0; i < 2 * STEPS; i++) {
        const int *count = counts[i / 2] + i % 2 * 2, own = ones[i / 2][i % 2 * 2];
        sums[i] = abs((count[0] - own) * factors.x + (count[1] - own) * factors.y) >> (PRODUCT == XOR);
        greatest = max(greatest, sums[i]);
      }
      if (greatest >= factors.z) {
#pragma unroll
        for (int i = 0; i < 2 * STEPS; i++)
          if (sums[i] >= factors.z) report(p, 4 * quad + lane % 4, pivot, row + 8 * i, sums[i]);
      }
      __syncwarp();
    }
  }
#else
  for (u32 other = first + lane; other < first + TILE; other += 32) {
    uint2 sides[4 * BLOCKS];
#pragma unroll
    for (int word = 0; word < 4 * BLOCKS; word++) sides[word] = compare(p, pivot, other, word / 4, word % 4);
    for (int labelling = 0; labelling < 4 * p.quads; labelling++) {
      const int4 factors = __ldg(p.factors + labelling);
      const u32* members = p.members + labelling / 4 * BLOCKS * 32 + labelling % 4 * 8;
      int counts[2] = {};
#pragma unroll
      for (int i = 0; i < 8 * BLOCKS; i++) {
        const u32 mask = __ldg(members + i / 8 * 32 + i % 8);
        const uint2 own = sides[i / 8 * 4 + i % 4];
        counts[i / 4 % 2] += __popc(own.x & mask) + __popc(own.y & mask);
      }
      const int sum = abs(counts[0] * factors.x + counts[1] * factors.y);
      if (sum >= factors.z) report(p, labelling, pivot, other, sum);
    }
  }
#endif
}
