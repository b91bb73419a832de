// The kernels of ../cuda/popcount.cu and ../cuda/pack_refine.cu, in OpenCL C 1.2.
//
// Macros: ONE, a score of 1 in fixed point, and ONE_BITS, its logarithm; TILE, the records in a
// tile; THREADS, the work-items in a work-group.

#define SPAN 8  // a work-item counts SPAN x SPAN pairs
#define ACROSS (TILE / SPAN)

// Each work-item folds one word of a filter into `tiles`. A tile holds the same word of all its
// records side by side. Records beyond `count` stay zeros.
kernel void pack(global const uint* filters, global const uint* order, int count, int filter_words, int words,
                 int is_ordered, global uint* tiles) {
  const int record = get_global_id(0), word = get_group_id(1);
  if (record >= count) return;
  filters += (ulong)(is_ordered ? order[record] : record) * filter_words;
  uint bits = 0;
  for (int index = word; index < filter_words; index += words) bits ^= filters[index];
  tiles[((ulong)(record / TILE) * words + word) * TILE + record % TILE] = bits;
}

// A work-group covers a tile of rows by `block_tiles` tiles of the columns first..end, and queues
// the pairs that pass the bound (see bounds/sketch.rs). counts[0] is the length of the queue, and
// stops growing soon after it exceeds `capacity`.
kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void scan(
    int words, int row_count, int first, int end, int block_tiles, uint capacity, global const uint8* restrict rows,
    global const uint8* restrict columns, global const int2* restrict row_terms, global const int* restrict row_thresholds,
    global const int* restrict tile_terms, global uint2* restrict queue, volatile global uint* counts) {
  const int down = get_local_id(0) / ACROSS, across = get_local_id(0) % ACROSS;
  const int first_row = get_group_id(0) * TILE + down * SPAN;
  const int first_tile = first / TILE + get_group_id(1) * block_tiles;
  const int end_tile = min(first_tile + block_tiles, (end + TILE - 1) / TILE);
  if (first_row >= row_count) return;
  rows += (ulong)get_group_id(0) * words * ACROSS + down;
  columns += (ulong)first_tile * words * ACROSS + across;

  for (int tile = first_tile; tile < end_tile; tile++) {
    uint8 common[SPAN];
#pragma unroll
    for (int r = 0; r < SPAN; r++) common[r] = 0;
    for (int word = 0; word < words; word++, columns += ACROSS) {
      const uint8 x = rows[word * ACROSS], y = *columns;
      const uint of_row[SPAN] = {x.s0, x.s1, x.s2, x.s3, x.s4, x.s5, x.s6, x.s7};
#pragma unroll
      for (int r = 0; r < SPAN; r++) common[r] += popcount(of_row[r] & y);
    }
    const int3 terms = vload3(tile, tile_terms);
#pragma unroll
    for (int r = 0; r < SPAN; r++) {
      const int row = min(first_row + r, row_count - 1);
      const int need = max(row_thresholds[row], terms.x) * (row_terms[row].x + terms.y) - row_terms[row].y + terms.z;
      const int8 passes = convert_int8(common[r]) >= (need + 2 * ONE - 1) >> (ONE_BITS + 1);
      if (!any(passes) || row != first_row + r) continue;
      const int8 bits = passes & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
      const int4 folded = bits.lo | bits.hi;
      for (uint left = folded.x | folded.y | folded.z | folded.w; left; left &= left - 1) {
        const int column = tile * TILE + across * SPAN + popcount(~left & (left - 1));
        if (column < first || column >= end || counts[0] > capacity) continue;
        const uint at = atomic_inc(counts);
        if (at < capacity) queue[at] = (uint2)(row, column);
      }
    }
  }
}

// A pair that has reached the pruning thresholds of its row and its column.
typedef struct {
  uint row, column, common;
} Hit;

// Counts all common bits of the queued pairs. counts[1] becomes the number of hits. If the queue
// has overflowed, this does nothing.
kernel void refine(global const uint4* rows, global const uint4* columns, int filter_quads, global const uint* order,
                   global const int* row_thresholds, global const int* column_thresholds, global const uint2* queue,
                   uint capacity, global uint* counts, global Hit* hits) {
  const uint queued = counts[0];
  if (queued > capacity) return;
  for (uint at = get_global_id(0); at < queued; at += get_global_size(0)) {
    const uint row = queue[at].x, column = order[queue[at].y];
    uint4 both = 0, either = 0;
    for (int quad = 0; quad < filter_quads; quad++) {
      const uint4 x = rows[(ulong)row * filter_quads + quad], y = columns[(ulong)column * filter_quads + quad];
      both += popcount(x & y);
      either += popcount(x | y);
    }
    const int common = both.x + both.y + both.z + both.w, total = common + either.x + either.y + either.z + either.w;
    if (2 * ONE * common >= max(row_thresholds[row], column_thresholds[column]) * max(total, 1)) {
      hits[atomic_inc(counts + 1)] = (Hit){row, column, common};
    }
  }
}
