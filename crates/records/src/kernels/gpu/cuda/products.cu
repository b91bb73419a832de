// A warp's product of 64 x 64 sketches for mma.cu, on three kinds of tensor cores.
//
// `add` takes one step of the rows and the columns. A thread then has a `count` for each of 8 rows
// by 16 columns, which reaches `least` if the pair has so many bits in common.
//
// Macro: INT8, 1 to multiply bytes in place of bits.

// The sums of 4 x 8 fragments, each of 16 rows by 8 columns.
struct Sums {
  int d[4][8][4] = {};

  __device__ int sum(int r, int i) const { return d[r / 2][i / 2][r % 2 * 2 + i % 2]; }
};

// The two words of the nth fragment of columns.
__device__ __forceinline__ uint2 fragment(const uint4 (&columns)[4], int n) {
  const uint4 both = columns[n / 2];
  return n % 2 ? uint2{both.z, both.w} : uint2{both.x, both.y};
}

#if INT8
// Eight products take one bit of each byte. With the columns' bytes reversed, a common bit j counts
// 2^j * 2^(7 - j), so one AND makes an operand.
struct Product : Sums {
  __device__ void add(const uint4 (&rows)[4], const uint4 (&columns)[4]) {
    uint2 reversed[8];
#pragma unroll
    for (int n = 0; n < 8; n++) {
      const uint2 b = fragment(columns, n);
      reversed[n] = {__byte_perm(__brev(b.x), 0, 0x0123), __byte_perm(__brev(b.y), 0, 0x0123)};
    }
#pragma unroll 1
    for (u32 up = 0x01010101, down = 0x80808080; up & 0xff; up <<= 1, down >>= 1)
#pragma unroll
      for (int n = 0; n < 8; n++)
#pragma unroll
        for (int m = 0; m < 4; m++)
          asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 "
              "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
              : "+r"(d[m][n][0]), "+r"(d[m][n][1]), "+r"(d[m][n][2]), "+r"(d[m][n][3])
              : "r"(rows[m].x & up), "r"(rows[m].y & up), "r"(rows[m].z & up), "r"(rows[m].w & up),
                "r"(reversed[n].x & down), "r"(reversed[n].y & down));
  }

  __device__ int count(int r, int i) const { return sum(r, i); }
  __device__ static int least(const Row&, int common) { return 128 * common; }
};

#elif CAPABILITY < 80
// Turing counts only the bits that differ: those of the row and the column, less twice the common
// ones. A row of zeros gives the column's.
struct Product : Sums {
  int column_ones[8][2] = {};

  __device__ static void add_distance(int& even, int& odd, uint2 row, uint2 column) {
    asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%2}, {%4}, {%0, %1};"
        "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%3}, {%5}, {%0, %1};"
        : "+r"(even), "+r"(odd)
        : "r"(row.x), "r"(row.y), "r"(column.x), "r"(column.y));
  }

  __device__ void add(const uint4 (&rows)[4], const uint4 (&columns)[4]) {
#pragma unroll
    for (int n = 0; n < 8; n++) {
      const uint2 b = fragment(columns, n);
      add_distance(column_ones[n][0], column_ones[n][1], {0, 0}, b);
#pragma unroll
      for (int m = 0; m < 4; m++) {
        add_distance(d[m][n][0], d[m][n][1], {rows[m].x, rows[m].z}, b);
        add_distance(d[m][n][2], d[m][n][3], {rows[m].y, rows[m].w}, b);
      }
    }
  }

  __device__ int count(int r, int i) const { return column_ones[i / 2][i % 2] - sum(r, i); }
  __device__ static int least(const Row& row, int common) {
    return 2 * common - (row.ones - (row.rest >> ONE_BITS));
  }
};

#else
struct Product : Sums {
  __device__ void add(const uint4 (&rows)[4], const uint4 (&columns)[4]) {
#pragma unroll
    for (int m = 0; m < 4; m++)
#pragma unroll
      for (int n = 0; n < 8; n++)
        asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(d[m][n][0]), "+r"(d[m][n][1]), "+r"(d[m][n][2]), "+r"(d[m][n][3])
            : "r"(rows[m].x), "r"(rows[m].y), "r"(rows[m].z), "r"(rows[m].w),
              "r"(fragment(columns, n).x), "r"(fragment(columns, n).y));
  }

  __device__ int count(int r, int i) const { return sum(r, i); }
  __device__ static int least(const Row&, int common) { return common; }
};
#endif
