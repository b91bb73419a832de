// What the pair and triplet kernels share: their argument, comparing genes, and reporting rules.
//
// Macros: WORDS1 and WORDS2, the 32-sample words of each class.

typedef unsigned u32;
typedef unsigned long long u64;

constexpr int WORDS = WORDS1 + WORDS2;
constexpr int BLOCKS = (WORDS + 3) / 4;
constexpr u32 WARP = 0xffffffffu;
constexpr u32 NO_GENE = 0xffffffffu;

// Found, Kin and Launch have the layout of the Rust types of those names.
struct Found {
  u64 second;
  u32 score;
  u32 genes[3];
};

struct Kin {
  u32 family, earlier, family_size;
};

struct Launch {
  const uint4* planes;  // by gene, block of four words, and binary digit
  const long long* shifts;
  const Kin* kin;
  const u32* pivots;  // one for each blockIdx.y
  Found* queue;       // the rules that pass the floor
  u64* counters;      // how many do, and how many others have the floor's score
  // For triplets, one array of each kind for each pivot: see triplets.cu.
  int4* unsorted;
  int4* standings;
  u32* order;
  int4* extents;
  uint4* sides;
  u32* ties;
  u64 capacity;
  Found floor;
  int genes, depth, weight1, weight2;
};

// The samples of one block in which a gene lies below another, and those in which it lies above.
struct Comparison {
  u32 below[4] = {}, above[4] = {};

  // Takes in the next higher digit of both genes, which overrules the lower ones if it differs.
  __device__ void push(uint4 gene, uint4 other) {
    const u32 a[4] = {gene.x, gene.y, gene.z, gene.w}, b[4] = {other.x, other.y, other.z, other.w};
#pragma unroll
    for (int word = 0; word < 4; word++) {
      const u32 equal = ~(a[word] ^ b[word]);
      below[word] = (~a[word] & b[word]) | (equal & below[word]);
      above[word] = (a[word] & ~b[word]) | (equal & above[word]);
    }
  }
};

__device__ inline const uint4* digits(const Launch& launch, u32 gene, int block) {
  return launch.planes + ((u64)gene * BLOCKS + block) * launch.depth;
}

__device__ inline Comparison compare(const Launch& launch, u32 gene, u32 other, int block) {
  const uint4 *a = digits(launch, gene, block), *b = digits(launch, other, block);
  Comparison comparison;
#pragma unroll 4
  for (int plane = 0; plane < launch.depth; plane++) comparison.push(__ldg(a + plane), __ldg(b + plane));
  return comparison;
}

// What a sample of `word` adds to a difference between the classes.
__device__ inline int signed_weight(const Launch& launch, int word) {
  return word < WORDS1 ? launch.weight1 : -launch.weight2;
}

// The number of rules that `found` stands for; 0 if another stands for it. See twins.rs.
__device__ inline u64 stands_for(const Launch& launch, const Found& found) {
  u64 count = 1;
  u32 families[3];
#pragma unroll
  for (int place = 0; place < 3; place++) {
    if (found.genes[place] == NO_GENE) break;
    const Kin kin = launch.kin[found.genes[place]];
    families[place] = kin.family;
    u32 before = 0;
#pragma unroll
    for (int other = 0; other < place; other++) before += families[other] == kin.family;
    if (before != kin.earlier) return 0;
    count *= kin.family_size - before;
    count = before == 2 ? count / 3 : count >> before;
  }
  return count;
}

__device__ inline bool passes(const Found& found, const Found& floor) {
  if (found.score != floor.score) return found.score > floor.score;
  if (found.second != floor.second) return found.second > floor.second;
  if (found.genes[0] != floor.genes[0]) return found.genes[0] < floor.genes[0];
  if (found.genes[1] != floor.genes[1]) return found.genes[1] < floor.genes[1];
  return found.genes[2] <= floor.genes[2];
}

// Queues a rule that passes the floor, and counts in `tied` one that only has its score.
__device__ inline void offer(const Launch& launch, const Found& found, u64& tied) {
  if (found.score < launch.floor.score) return;
  const u64 count = stands_for(launch, found);
  if (!passes(found, launch.floor)) {
    tied += count;
  } else if (count) {
    const u64 place = atomicAdd(launch.counters, 1ull);
    if (place < launch.capacity) launch.queue[place] = found;
  }
}

// Adds up a warp's counts of `offer`.
__device__ inline void report_tied(const Launch& launch, u64 tied) {
  if (!__any_sync(WARP, tied != 0)) return;
  for (int step = 16; step; step /= 2) tied += __shfl_xor_sync(WARP, tied, step);
  if (threadIdx.x % 32 == 0) atomicAdd(launch.counters + 1, tied);
}

// Whether the queue has overflowed. The host then raises the floor and repeats the launch, so the
// rest of this one is of no use.
__device__ inline bool overflowed(const Launch& launch) {
  return __any_sync(WARP, *(volatile u64*)launch.counters > launch.capacity);
}
