// The pair and triplet searches of ../cuda in OpenCL C 1.2, which has no sub-groups. The files there
// explain pivots, places, standings and extents, and search/bounds.rs the bounds.
//
// The second dimension of every launch counts its pivots. Macros: THREADS, TILE, MOST_TILES, BANDS,
// STEPS and PAIR_GROUP.

#define NO_GENE 0xffffffffu
#define BUCKETS (BANDS * STEPS)
#define INLINE static inline __attribute__((always_inline))

// Found, Kin and Shape have the layout of the Rust types of those names.
typedef struct {
  ulong second;
  uint score, genes[3];
} Found;

typedef struct {
  uint family, earlier, family_size;
} Kin;

typedef struct {
  Found floor;
  uint capacity;
  int genes, depth, words1, words, weight1, weight2, tiles;
} Shape;

typedef struct {
  int least1, least2, most1, most2, least_shift, most_shift, most_mixed, has_ties;
} Extent;

// The counters are the rules that pass the floor, which stops soon after the capacity, and the low
// and the high half of the others that have its score. The last five have an array for each pivot.
#define PARAMETERS                                                                                            \
  Shape shape, global const uint4 *restrict planes, global const long *shifts, global const Kin *kin,         \
      global const uint *pivots, global Found *queue, volatile global uint *counters, global int4 *unsorted,  \
      global int4 *standings, global uint *order, global Extent *extents, global uint2 *restrict sides

#define PIVOT (pivots[get_group_id(1)])
#define PLACES (shape.tiles * TILE)
#define FIRST_PLACE ((ulong)get_group_id(1) * PLACES)
#define BLOCKS(shape) (((shape).words + 3) / 4)
#define SHARE_OF_ONE (6 * shape.weight1 * shape.weight2)

// The samples of one block in which a gene lies below another, and those in which it lies above.
typedef struct {
  uint4 below, above;
} Comparison;

INLINE Comparison compare(const Shape* shape, global const uint4* planes, uint gene, uint other, int block) {
  global const uint4* a = planes + ((ulong)gene * BLOCKS(*shape) + block) * shape->depth;
  global const uint4* b = planes + ((ulong)other * BLOCKS(*shape) + block) * shape->depth;
  Comparison sides = {(uint4)(0), (uint4)(0)};
  for (int plane = 0; plane < shape->depth; plane++) {
    const uint4 x = a[plane], y = b[plane], equal = ~(x ^ y);
    sides.below = (~x & y) | (equal & sides.below);
    sides.above = (x & ~y) | (equal & sides.above);
  }
  return sides;
}

INLINE int4 count(uint4 masks) { return as_int4(popcount(masks)); }
INLINE int total(int4 values) { return values.x + values.y + values.z + values.w; }

// What a sample of each word of a block adds to a difference between the classes.
INLINE int4 signed_weights(const Shape* shape, int block) {
  return select((int4)(-shape->weight2), (int4)(shape->weight1), (int4)(0, 1, 2, 3) + 4 * block < shape->words1);
}

// The number of rules that `found` stands for; 0 if another stands for it. See twins.rs.
INLINE ulong stands_for(global const Kin* kin, const Found* found) {
  ulong rules = 1;
  uint families[3];
#pragma unroll
  for (int place = 0; place < 3; place++) {
    if (found->genes[place] == NO_GENE) break;
    const Kin own = kin[found->genes[place]];
    families[place] = own.family;
    const uint before = (place > 0 && families[0] == own.family) + (place > 1 && families[1] == own.family);
    if (before != own.earlier) return 0;
    rules *= own.family_size - before;
    rules = before == 2 ? rules / 3 : rules >> before;
  }
  return rules;
}

INLINE bool passes(const Found* found, const Found* floor) {
  if (found->score != floor->score) return found->score > floor->score;
  if (found->second != floor->second) return found->second > floor->second;
  if (found->genes[0] != floor->genes[0]) return found->genes[0] < floor->genes[0];
  if (found->genes[1] != floor->genes[1]) return found->genes[1] < floor->genes[1];
  return found->genes[2] <= floor->genes[2];
}

// Queues a rule that passes the floor. For one that only has its score, returns the rules to count.
INLINE ulong offer(const Shape* shape, global const Kin* kin, global Found* queue, volatile global uint* counters, Found found) {
  if (found.score < shape->floor.score) return 0;
  const ulong rules = stands_for(kin, &found);
  if (!passes(&found, &shape->floor)) return rules;
  if (rules && counters[0] <= shape->capacity) {
    const uint at = atomic_inc(counters);
    if (at < shape->capacity) queue[at] = found;
  }
  return 0;
}

INLINE void report_tied(volatile global uint* counters, ulong tied) {
  if (!tied) return;
  const uint high = (tied >> 32) + (atomic_add(counters + 1, (uint)tied) > ~(uint)tied);
  if (high) atomic_add(counters + 2, high);
}

kernel void scan_pairs(PARAMETERS) {
  const uint pivot = PIVOT, other = get_global_id(0);
  const bool owned = (pivot < other) == ((pivot / PAIR_GROUP + other / PAIR_GROUP) % 2 == 0);
  if (other >= shape.genes || other == pivot || !owned) return;
  int4 leads = 0;
  for (int block = 0; block < BLOCKS(shape); block++) {
    const Comparison pair = compare(&shape, planes, other, pivot, block);
    leads += (count(pair.below) - count(pair.above)) * signed_weights(&shape, block);
  }
  const Found found = {abs(shifts[pivot] - shifts[other]), 3 * abs(total(leads)), {min(pivot, other), max(pivot, other), NO_GENE}};
  report_tied(counters, offer(&shape, kin, queue, counters, found));
}

kernel void stand(PARAMETERS) {
  const uint gene = get_global_id(0);
  if (gene >= shape.genes) return;
  int4 standing = (int4)(SHARE_OF_ONE / 2, SHARE_OF_ONE / 2, 0, 0);
  for (int block = 0; block < BLOCKS(shape); block++) {
    const Comparison pair = compare(&shape, planes, gene, PIVOT, block);
    const int4 weights = signed_weights(&shape, block), first = max(weights, 0), second = max(-weights, 0);
    const int4 lead = 3 * (count(pair.below) - count(pair.above)), untied = count(pair.below | pair.above);
    standing += (int4)(total(lead * first), total(lead * second), total(untied * first), total(untied * second));
  }
  unsorted[FIRST_PLACE + gene] = standing;
}

INLINE int bucket(int4 standing, int one) {
  const float scale = 0.5f / one;
  const int band = min((int)((standing.x - standing.y + one) * scale * BANDS), BANDS - 1);
  const int step = min((int)((standing.x + standing.y) * scale * STEPS), STEPS - 1);
  return band * STEPS + (band % 2 ? STEPS - 1 - step : step);
}

// One work-group sorts one pivot's genes by counting.
kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void sort(PARAMETERS) {
  local int starts[BUCKETS], sums[THREADS];
  const int thread = get_local_id(0), pivot = PIVOT, each = BUCKETS / THREADS;
  for (int i = thread; i < BUCKETS; i += THREADS) starts[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int gene = thread; gene < shape.genes; gene += THREADS) {
    if (gene != pivot) atomic_inc(starts + bucket(unsorted[FIRST_PLACE + gene], SHARE_OF_ONE));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  int own = 0;
  for (int i = 0; i < each; i++) own += starts[thread * each + i];
  sums[thread] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  int through = 0;
  for (int other = 0; other <= thread; other++) through += sums[other];
  for (int i = each - 1; i >= 0; i--) starts[thread * each + i] = through -= starts[thread * each + i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int gene = thread; gene < shape.genes; gene += THREADS) {
    if (gene == pivot) continue;
    const int4 standing = unsorted[FIRST_PLACE + gene];
    const int place = atomic_inc(starts + bucket(standing, SHARE_OF_ONE));
    standings[FIRST_PLACE + place] = standing;
    order[FIRST_PLACE + place] = gene;
  }
}

// Writes the sides of each place, by word and then by place, and the extent of each tile.
kernel void gather(PARAMETERS) {
  const int place = get_global_id(0), others = shape.genes - 1, one = SHARE_OF_ONE;
  if (place < shape.tiles) {
    Extent extent = {one, one, 0, 0, one, -one, 0, 0};
    for (int member = place * TILE; member < min((place + 1) * TILE, others); member++) {
      const int4 s = standings[FIRST_PLACE + member];
      extent.least1 = min(extent.least1, s.x), extent.most1 = max(extent.most1, s.x);
      extent.least2 = min(extent.least2, s.y), extent.most2 = max(extent.most2, s.y);
      extent.least_shift = min(extent.least_shift, s.x - s.y), extent.most_shift = max(extent.most_shift, s.x - s.y);
      extent.most_mixed = max(extent.most_mixed, min(s.x + s.y, 2 * one - s.x - s.y));
      extent.has_ties |= s.z + s.w != one / 3;
    }
    extents[get_group_id(1) * shape.tiles + place] = extent;
  }
  if (place >= others) return;
  global uint2* own = sides + FIRST_PLACE * shape.words + place;
  for (int word = 0; word < shape.words; word += 4, own += 4 * PLACES) {
    const Comparison pair = compare(&shape, planes, order[FIRST_PLACE + place], PIVOT, word / 4);
    own[0] = (uint2)(pair.below.x, pair.above.x);
    if (word + 1 < shape.words) own[PLACES] = (uint2)(pair.below.y, pair.above.y);
    if (word + 2 < shape.words) own[2 * PLACES] = (uint2)(pair.below.z, pair.above.z);
    if (word + 3 < shape.words) own[3 * PLACES] = (uint2)(pair.below.w, pair.above.w);
  }
}

// The score of the triplet of the pivot and two other genes, unless another of them owns it.
INLINE bool decide(const Shape* shape, global const uint4* planes, uint pivot, uint x, uint y, Found* found) {
  const uint low = min(x, y), high = max(x, y), a = min(low, pivot), b = clamp(pivot, low, high), c = max(high, pivot);
  int4 lead_ab = 0, lead_bc = 0, lead_ca = 0, between_a = 0, between_b = 0;
  for (int block = 0; block < BLOCKS(*shape); block++) {
    const Comparison ab = compare(shape, planes, a, b, block), bc = compare(shape, planes, b, c, block);
    const Comparison ca = compare(shape, planes, c, a, block);
    const int4 weights = signed_weights(shape, block);
#define LEAD(pair) (count(pair.below) - count(pair.above)) * weights
#define BETWEEN(into, out)                                                     \
  (count(into.below | into.above) + count(out.below | out.above) -             \
   4 * count((into.below & out.above) | (into.above & out.below)) +            \
   2 * count((into.below & out.below) | (into.above & out.above))) * weights
    lead_ab += LEAD(ab), lead_bc += LEAD(bc), lead_ca += LEAD(ca);
    between_a += BETWEEN(ca, ab), between_b += BETWEEN(ab, bc);
  }
  const int ab = total(lead_ab), bc = total(lead_bc), ca = total(lead_ca);
  const uint at_a = max(3 * abs(ca + ab), abs(total(between_a))), at_b = max(3 * abs(ab + bc), abs(total(between_b)));
  const uint at_c = max(3 * abs(bc + ca), abs(total(between_a + between_b)));
  const Found scored = {(ulong)abs(ab) + abs(bc) + abs(ca), at_a + at_b + at_c, {a, b, c}};
  *found = scored;
  return (at_a >= max(at_b, at_c) ? a : at_b >= at_c ? b : c) == pivot;
}

INLINE bool met_one_way(const Extent* a, const Extent* c, int term, int overlap) {
  return max(a->most_shift, -a->least_shift) + c->most_mixed >= term && min(a->least1 - c->most1, a->least2 - c->most2) <= overlap;
}

#define SPAN 4  // a work-item counts SPAN x SPAN pairs of places

// Adds to each pair's sum `weight` times `2 opposite - 4 same` for one word: the samples in which its
// genes lie on opposite sides of the pivot, and on the same side. Without ties it adds `-6 same`,
// which is less by twice the number of samples.
INLINE void multiply(uint8 rows, uint8 columns, int weight, bool ties, int4* sums) {
  const uint below[SPAN] = {rows.s0, rows.s2, rows.s4, rows.s6}, above[SPAN] = {rows.s1, rows.s3, rows.s5, rows.s7};
#pragma unroll
  for (int r = 0; r < SPAN; r++) {
    const int4 same = count((below[r] & columns.even) | (above[r] & columns.odd));
    if (ties) sums[r] += (count((below[r] & columns.odd) | (above[r] & columns.even)) - 2 * same) * (2 * weight);
    else sums[r] += same * (-6 * weight);
  }
}

// The places of one work-item in a pair of tiles.
typedef struct {
  global const uint8 *rows, *columns;  // the sides of SPAN places, `stride` apart from word to word
  global const int4 *row_standings, *column_standings;
  int stride;
} Span;

// Whether any pair has a difference of `between` of at least `term`, which must be positive.
INLINE bool screen(const Shape* shape, const Span* span, bool ties, int term) {
  int4 sums[SPAN];
  // With term - 1 added, one unsigned comparison tests both signs.
#pragma unroll
  for (int r = 0; r < SPAN; r++) sums[r] = term - 1;
  if (ties) {
    const int16 c = vload16(0, (global const int*)span->column_standings);
#pragma unroll
    for (int r = 0; r < SPAN; r++) sums[r] += span->row_standings[r].z - span->row_standings[r].w + c.s26ae - c.s37bf;
  }
  for (int first = 0; first < shape->words; first += 4) {
    // Loading four words at once hides their latency.
    uint8 columns[4];
#pragma unroll
    for (int i = 0; i < 4; i++) columns[i] = span->columns[min(first + i, shape->words - 1) * span->stride];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int word = first + i, weight = word < shape->words1 ? shape->weight1 : word < shape->words ? -shape->weight2 : 0;
      multiply(span->rows[min(word, shape->words - 1) * span->stride], columns[i], weight, ties, sums);
    }
  }
  const uint4 largest = max(max(as_uint4(sums[0]), as_uint4(sums[1])), max(as_uint4(sums[2]), as_uint4(sums[3])));
  return max(max(largest.x, largest.y), max(largest.z, largest.w)) > 2u * (term - 1);
}

// A bit for each pair that passes all bounds.
INLINE uint examine(const Shape* shape, const Span* span, int term, int overlap) {
  const int16 c = vload16(0, (global const int*)span->column_standings);
  const int third = 2 * shape->weight1 * shape->weight2;
  int4 first[SPAN], second[SPAN];
#pragma unroll
  for (int r = 0; r < SPAN; r++) {
    first[r] = third + span->row_standings[r].z + c.s26ae;
    second[r] = third + span->row_standings[r].w + c.s37bf;
  }
#pragma unroll 1
  for (int word = 0; word < shape->words1; word++) {
    multiply(span->rows[word * span->stride], span->columns[word * span->stride], shape->weight1, true, first);
  }
#pragma unroll 1
  for (int word = shape->words1; word < shape->words; word++) {
    multiply(span->rows[word * span->stride], span->columns[word * span->stride], shape->weight2, true, second);
  }
  uint passed = 0;
#pragma unroll
  for (int r = 0; r < SPAN; r++) {
    const int4 lead1 = span->row_standings[r].x - c.s048c, lead2 = span->row_standings[r].y - c.s159d;
    const int4 common = min(first[r] + lead1, second[r] + lead2) + min(first[r] - lead1, second[r] - lead2);
    const int4 met = (max(abs(lead1 - lead2), abs(first[r] - second[r])) >= (uint)term) & (common <= 2 * overlap);
    passed |= total(met & (int4)(1, 2, 4, 8)) << SPAN * r;
  }
  return passed;
}

// What the bounds leave to do for a pair of tiles.
enum { SKIP, SCREEN, SCREEN_TIES, EXAMINE };

// A work-group takes a tile of rows against each tile of columns from there on.
kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void scan_triplets(PARAMETERS) {
  local uchar plans[MOST_TILES];
  const int own_tile = get_group_id(0), thread = get_local_id(0), row = own_tile * TILE + thread / (TILE / SPAN) * SPAN;
  const int score = shape.floor.score, term = (score + 2) / 3, overlap = SHARE_OF_ONE - (score + 1) / 2;
  extents += get_group_id(1) * shape.tiles, standings += FIRST_PLACE, order += FIRST_PLACE;
  for (int tile = own_tile + thread; tile < shape.tiles; tile += THREADS) {
    const Extent a = extents[own_tile], c = extents[tile];
    const bool may_pass = met_one_way(&a, &c, term, overlap) && met_one_way(&c, &a, term, overlap);
    const bool has_gap = term == 0 || max(a.most_shift - c.least_shift, c.most_shift - a.least_shift) >= term;
    plans[tile] = !may_pass ? SKIP : has_gap ? EXAMINE : a.has_ties | c.has_ties ? SCREEN_TIES : SCREEN;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  global const uint8* const spans = (global const uint8*)(sides + FIRST_PLACE * shape.words);
  bool is_live = row < shape.genes - 1 && counters[0] <= shape.capacity;
  ulong tied = 0;
  for (int tile = shape.tiles - 1; tile >= own_tile && is_live; tile--) {
    const int plan = plans[tile], column = tile * TILE + thread % (TILE / SPAN) * SPAN;
    const Span span = {spans + row / SPAN, spans + column / SPAN, standings + row, standings + column, PLACES / SPAN};
    if (plan == SKIP || (plan == SCREEN && !screen(&shape, &span, false, term))) continue;
    if (plan == SCREEN_TIES && !screen(&shape, &span, true, term)) continue;
    for (uint pending = examine(&shape, &span, term, overlap); pending && is_live; pending &= pending - 1) {
      const int pair = popcount(~pending & (pending - 1)), x = row + pair / SPAN, y = column + pair % SPAN;
      Found found;
      if (x >= y || y >= shape.genes - 1 || !decide(&shape, planes, PIVOT, order[x], order[y], &found)) continue;
      tied += offer(&shape, kin, queue, counters, found);
      is_live = counters[0] <= shape.capacity;
    }
  }
  report_tied(counters, tied);
}
