// The kernels that run before and after `scan`. This file is compiled after the one with `scan`,
// which defines `word_slot`, the position of a word in a tile.
//
// pack:   folds filters into sketches, in tiles of 128 records, 256 bits (a step) at a time
// scan:   counts the common bits of all pairs of sketches, and queues those that pass the bound
// refine: counts all common bits of the queued pairs, and adds them to the rows' top-k lists or
//         reports them to the host as hits
// drain:  reports what the lists hold at the end of a panel

// Each thread writes one 32-bit word of `tiles`. Records beyond `count` are zeros.
extern "C" __global__ void pack(const u32* filters, const u32* order, int count, int filter_words,
                                int steps, int are_rows, u32* tiles) {
  int record = blockIdx.x * 32 + threadIdx.x / 8, step = blockIdx.y, word = threadIdx.x % 8;
  u32 bits = 0;
  if (record < count) {
    filters += (u64)(are_rows ? record : order[record]) * filter_words;
    for (int index = step * 8 + word; index < filter_words; index += steps * 8) bits ^= filters[index];
  }
  u64 start = ((u64)(record / TILE) * steps + step) * (STEP_BYTES / 4);
  tiles[start + word_slot(record % TILE, word, are_rows)] = bits;
}

// A pair that has reached the pruning thresholds of its row and its column.
struct Hit {
  u32 row, column, common;
};

// Counts the bits that two filters have in common, and the sum of their set bits, which is at least 1.
__device__ int2 count_bits(const uint4* x, const uint4* y, int filter_quads) {
  int common = 0, either = 0;
  for (int quad = 0; quad < filter_quads; quad++) {
    uint4 p = x[quad], q = y[quad];
    common += __popc(p.x & q.x) + __popc(p.y & q.y) + __popc(p.z & q.z) + __popc(p.w & q.w);
    either += __popc(p.x | q.x) + __popc(p.y | q.y) + __popc(p.z | q.z) + __popc(p.w | q.w);
  }
  return make_int2(common, max(common + either, 1));
}

// An entry of a top-k list is the score above the complement of the column, so that the better of two
// entries is the greater. Distinct scores differ by at least 2^-SCORE_BITS. An empty slot is 0.
constexpr int SCORE_BITS = 34, COLUMN_BITS = 28;
constexpr u32 COLUMN_MASK = (1u << COLUMN_BITS) - 1;

// Adds `entry` to a list that is sorted best first, while other threads do the same: each slot keeps
// the greater of its entry and the one passing by. Returns the list's pruning threshold.
__device__ int insert(u64* list, int depth, u64 entry) {
  const volatile u64* seen = list;
  if (entry > seen[depth - 1])
    for (int slot = 0; slot < depth && entry; slot++)
      if (entry > seen[slot]) entry = min(entry, atomicMax(list + slot, entry));
  return seen[depth - 1] >> (COLUMN_BITS + SCORE_BITS - ONE_BITS);
}

// counts[0] is the length of the queue, and counts[1] becomes the number of hits. If the queue has
// overflowed, this does nothing, and the host scans the columns again, fewer at a time.
//
// With a `depth`, a pair that is clearly above its column's pruning threshold goes to its row's list
// on the device. Only the host can tell whether a pair on that threshold passes.
extern "C" __global__ void refine(const uint4* rows, const uint4* columns, int filter_quads,
                                  const u32* order, int* row_thresholds, const int* column_thresholds,
                                  const uint2* queue, int capacity, u64* lists, int depth,
                                  u64* counts, Hit* hits) {
  u64 queued = counts[0];
  if (queued > capacity) return;
  for (u32 at = blockIdx.x * blockDim.x + threadIdx.x; at < queued; at += gridDim.x * blockDim.x) {
    u32 row = queue[at].x, column = order[queue[at].y];
    int2 bits = count_bits(rows + (u64)row * filter_quads, columns + (u64)column * filter_quads,
                           filter_quads);
    int common = bits.x, total = bits.y, of_row = row_thresholds[row], of_column = column_thresholds[column];
    if (2 * ONE * common < max(of_row, of_column) * total) continue;
    if (depth && 2 * ONE * common >= (of_column + 1) * total) {
      u64 score = ((u64)common << (SCORE_BITS + 1)) / total;
      int threshold = insert(lists + (u64)row * depth, depth, score << COLUMN_BITS | ~column & COLUMN_MASK);
      if (threshold > of_row) atomicMax(row_thresholds + row, threshold);
    } else {
      hits[atomicAdd(counts + 1, 1ull)] = Hit{row, column, (u32)common};
    }
  }
}

// Moves the entries in the slots first..end of the lists to `hits`, and counts them in counts[1].
extern "C" __global__ void drain(const uint4* rows, const uint4* columns, int filter_quads, u64* lists,
                                 int depth, int first, int end, u64* counts, Hit* hits) {
  int slot = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= end || !lists[slot]) return;
  u32 row = slot / depth, column = ~lists[slot] & COLUMN_MASK;
  lists[slot] = 0;
  int2 bits = count_bits(rows + (u64)row * filter_quads, columns + (u64)column * filter_quads,
                         filter_quads);
  hits[atomicAdd(counts + 1, 1ull)] = Hit{row, column, (u32)bits.x};
}
