// The instruction with which a kernel multiplies.
//
// A *fragment* is 16 rows by 8 columns. As in PTX's mma, the lane 4 g + t holds its elements
// (g, 2 t), (g, 2 t + 1), (g + 8, 2 t) and (g + 8, 2 t + 1). A row or column has 8 words, of which
// the lane holds two: x and z of `rows` for the row g, y and w for g + 8, and `column` for the column g.
//
// Macro: PRODUCT, which is one of these.
#define POPCOUNT 0  // no tensor cores
#define AND 1       // counts the bits that both have
#define XOR 2       // counts the bits that differ, which is all that Turing can do
#define INT8 3      // sums the products of signed bytes

// Adds the products of a fragment's rows and columns to `sums`, for the first of the lane's two words.
__device__ inline void half_mma(int (&sums)[4], uint2 rows, unsigned column) {
#if PRODUCT == AND || PRODUCT == XOR
  asm(
#if PRODUCT == AND
      "mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
#else
      "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%4}, {%6}, {%0, %1};"
      "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%2, %3}, {%5}, {%6}, {%2, %3};"
#endif
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(rows.x), "r"(rows.y), "r"(column));
#endif
}

// The same for both words.
__device__ inline void mma(int (&sums)[4], uint4 rows, uint2 column) {
#if PRODUCT == AND || PRODUCT == INT8
  asm(
#if PRODUCT == AND
      "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
#else
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
#endif
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w), "r"(column.x), "r"(column.y));
#else
  half_mma(sums, {rows.x, rows.y}, column.x), half_mma(sums, {rows.z, rows.w}, column.y);
#endif
}

// The bit `bit` of each byte of `word`, as four bytes of 0 or 1.
__device__ inline unsigned spread(unsigned word, int bit) { return word >> bit & 0x01010101; }
