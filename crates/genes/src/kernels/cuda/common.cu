// What the pair and triplet kernels share: their argument, comparing genes, and reporting rules.
//
// Macros: WORDS1 and WORDS2, the number of 32-sample words of each class.

typedef unsigned u32;
typedef unsigned long long u64;

constexpr int WORDS = WORDS1 + WORDS2;
constexpr int BLOCKS = (WORDS + 3) / 4;
constexpr u32 WARP = 0xffffffffu;
constexpr u32 NO_GENE = 0xffffffffu;

// ScoredRule, Member and Launch mirror the Rust types of those names, which describe the first two.
struct ScoredRule {
  u64 secondary;
  u32 score;
  u32 genes[3];
};

struct Member {
  u32 class_id, position, class_size;
};

struct Launch {
  const uint4* planes;      // indexed by gene, block of four words, and binary digit; only for triplets
  const uint4* transposed;  // the same, indexed by block, digit and gene
  const long long* shifts;
  const Member* members;
  const u32* pivots;  // one for each blockIdx.y
  ScoredRule* queue;  // the rules that pass the pruning threshold
  u64* counters;      // how many pass, and how many others have the threshold's score
  // The triplet kernels have each of these scratch arrays once for each pivot. See pivot.cu and screen.cu.
  uint2* compared;
  int4* unsorted;
  int4* summaries;
  u32* order;
  int4* extents;
  uint4* sides;
  u32* ties;
  unsigned char* marks;
  u64 capacity;
  ScoredRule threshold;
  int genes, depth, weight1, weight2;
};

// Bit masks of the samples of one block in which a gene lies below another, and above it.
struct Comparison {
  u32 below[4] = {}, above[4] = {};

  // Compares the next higher digit of both genes, which overrules the lower ones where it differs.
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

// Compares two genes in one block. The lanes of a warp should have consecutive genes.
__device__ inline Comparison compare(const Launch& launch, u32 gene, u32 other, int block) {
  const uint4* digits = launch.transposed + (u64)block * launch.depth * launch.genes;
  Comparison comparison;
#pragma unroll 4
  for (int plane = 0; plane < launch.depth; plane++, digits += launch.genes)
    comparison.push(__ldg(digits + gene), __ldg(digits + other));
  return comparison;
}

// The weight that one sample of `word` has in a difference between the classes.
__device__ inline int signed_weight(const Launch& launch, int word) {
  return word < WORDS1 ? launch.weight1 : -launch.weight2;
}

// The number of rules that `rule` represents, or 0 if another represents it. See
// exact/equivalence.rs.
__device__ inline u64 multiplicity(const Launch& launch, const ScoredRule& rule) {
  u64 count = 1;
  u32 class_ids[3];
#pragma unroll
  for (int index = 0; index < 3; index++) {
    if (rule.genes[index] == NO_GENE) break;
    const Member member = launch.members[rule.genes[index]];
    class_ids[index] = member.class_id;
    u32 before = 0;
#pragma unroll
    for (int other = 0; other < index; other++) before += class_ids[other] == member.class_id;
    if (before != member.position) return 0;
    count *= member.class_size - before;
    count = before == 2 ? count / 3 : count >> before;
  }
  return count;
}

__device__ inline bool passes(const ScoredRule& rule, const ScoredRule& threshold) {
  if (rule.score != threshold.score) return rule.score > threshold.score;
  if (rule.secondary != threshold.secondary) return rule.secondary > threshold.secondary;
  if (rule.genes[0] != threshold.genes[0]) return rule.genes[0] < threshold.genes[0];
  if (rule.genes[1] != threshold.genes[1]) return rule.genes[1] < threshold.genes[1];
  return rule.genes[2] <= threshold.genes[2];
}

// Queues a rule that passes the pruning threshold. A rule that has the threshold's score but ranks
// below it is only counted, in `tied`.
__device__ inline void offer(const Launch& launch, const ScoredRule& rule, u64& tied) {
  if (rule.score < launch.threshold.score) return;
  const u64 count = multiplicity(launch, rule);
  if (!passes(rule, launch.threshold)) {
    tied += count;
  } else if (count) {
    const u64 position = atomicAdd(launch.counters, 1ull);
    if (position < launch.capacity) launch.queue[position] = rule;
  }
}

// Adds the `tied` counts of a warp's lanes to the launch's total.
__device__ inline void report_tied(const Launch& launch, u64 tied) {
  if (!__any_sync(WARP, tied != 0)) return;
  for (int step = 16; step; step /= 2) tied += __shfl_xor_sync(WARP, tied, step);
  if (threadIdx.x % 32 == 0) atomicAdd(launch.counters + 1, tied);
}

// Whether the queue has overflowed. The host then raises the pruning threshold and repeats the
// launch, so the rest of this launch can be skipped.
__device__ inline bool overflowed(const Launch& launch) {
  return __any_sync(WARP, *(volatile u64*)launch.counters > launch.capacity);
}
