// For one pivot, how often it lies between two other genes: a matrix product of their sides.
//
// In sixths, a sample counts 0 if the genes lie on the same side of the pivot, 6 on opposite sides,
// 3 if one ties with the pivot and 2 if both do. Over a class, that is
//
//   2 * samples + BIAS * (the untied samples of both genes) + SAME * same + OPPOSITE * opposite
//
// for the `Sums<true>`. If nothing ties with the pivot, it is also PLAIN times the `same` of the
// cheaper `Sums<false>`, plus a multiple of the samples. All sums are exact integers.

#if PRODUCT == XOR
constexpr int BIAS = 0, SAME = 2, OPPOSITE = -1, PLAIN = 3;
#elif PRODUCT == INT8
constexpr int BIAS = 1, SAME = -1, OPPOSITE = 0, PLAIN = -3;
#else
constexpr int BIAS = 1, SAME = -4, OPPOSITE = 2, PLAIN = -6;
#endif

// Computes sum * weight + total in one instruction. Written in C++, the integers of screen.cu get
// regrouped into 50% more.
__device__ inline int multiply_add(int sum, int weight, int total) {
  asm("mad.lo.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(sum), "r"(weight));
  return total;
}

// Floats multiply at twice the rate. They count in units of the least positive float, where a natural
// number below 2^24 has the same bits as an integer. So `sum` needs no conversion, and nothing is rounded.
__device__ inline float multiply_add(int sum, int weight, float total) {
  return fmaf(__int_as_float(sum), weight, total);
}

__device__ inline u32 bits(int number) { return number; }
__device__ inline u32 bits(float number) { return __float_as_uint(number); }

// The products of one fragment, over some samples of one class.
template <bool TIES>
struct Sums {
  // Of each side with the same side of the other gene, and with the opposite side. INT8 needs only `same`.
  int same[4] = {}, opposite[4] = {};

  __device__ void add(uint4 rows, uint2 column) {
    if (PRODUCT == INT8 && TIES) {
      // Three times the product of the signs, plus that of their magnitudes.
      const uint2 untied = {spread(column.x, 0), spread(column.y, 0)};
      mma(same, rows, {column.x ^ 2 * untied.x, column.y ^ 2 * untied.y});
      mma(same, {spread(rows.x, 0), spread(rows.y, 0), spread(rows.z, 0), spread(rows.w, 0)}, untied);
    } else if (SHORT) {
      half_mma(same, {rows.x, rows.y}, column.x);
      if (TIES) half_mma(opposite, {rows.x, rows.y}, column.y);
    } else {
      mma(same, rows, column);
      if (TIES) mma(opposite, rows, {column.y, column.x});
    }
  }

  // Adds the element `i`'s terms of the formula above, times `weight`, to `total`.
  template <class Number>
  __device__ Number add_to(Number total, int i, int weight) const {
    total = multiply_add(same[i], (TIES ? SAME : PLAIN) * weight, total);
    return TIES && OPPOSITE ? multiply_add(opposite[i], OPPOSITE * weight, total) : total;
  }
};

// The sides of GROUPS times 16 positions, as the ROWS or the columns of `mma`. If HELD, they are
// loaded once and stay in registers.
template <int GROUPS, bool ROWS, bool HELD = false>
struct Sides {
  const uint4* start;  // this lane's first element
  uint4 held[HELD ? GROUPS * CHUNKS : 1];

  __device__ Sides(const uint4* sides, int position) : start(sides + side_index(position, 0) + threadIdx.x % 32) {
    // The empty statements hide the pointers from the compiler. It would derive each address anew, and
    // load held rows as vectors, which it must reorder before each product.
    asm("" : "+l"(start));
    const u32* words = (const u32*)start;
    asm("" : "+l"(words));
#pragma unroll
    for (int i = 0; i < HELD * GROUPS * CHUNKS; i++, words += 128)
      held[i] = ROWS ? uint4{__ldg(words), __ldg(words + 2), __ldg(words + 1), __ldg(words + 3)}
                     : __ldg(start + 32 * i);
  }

  __device__ uint4 own(int group, int chunk) const {
    if (HELD) return held[group * CHUNKS + chunk];
    const uint4 words = __ldg(start + side_index(16 * group, chunk));
    return ROWS ? uint4{words.x, words.z, words.y, words.w} : words;
  }
};

// An element of the sides holds two positions. Returns the two words of one of them.
__device__ inline uint2 one_position(uint4 sides, bool second) {
  return second ? uint2{sides.z, sides.w} : uint2{sides.x, sides.y};
}

// Adds to `sums` one class's products of all `rows` with the 8 columns of a `strip`.
template <int CLASS, bool TIES, int FRAGMENTS, bool HELD, class Columns>
__device__ inline void multiply(Sums<TIES> (&sums)[FRAGMENTS], const Sides<FRAGMENTS, true, HELD>& rows,
                                const Columns& columns, int strip) {
  constexpr int FIRST = CLASS ? CHUNKS1 : 0;
#if PRODUCT != POPCOUNT
  // Unrolled, the magnitudes of all rows would be kept from strip to strip, and not fit the registers.
  constexpr int UNROLL = HELD ? CHUNKS : PRODUCT == INT8 && TIES ? 1 : 2;
#pragma unroll UNROLL
  for (int chunk = FIRST; chunk < (CLASS ? CHUNKS : CHUNKS1); chunk++) {
    const uint2 column = one_position(columns.own(strip / 2, chunk), strip % 2);
#pragma unroll
    for (int f = 0; f < FRAGMENTS; f++) sums[f].add(rows.own(f, chunk), column);
  }
#else
  const int lane = threadIdx.x % 32;
#pragma unroll 2
  for (int word = 0; word < (CLASS ? WORDS2 : WORDS1); word++) {
    const u64 start = side_index(0, FIRST + word / 4) + word % 4;
#pragma unroll
    for (int i = 0; i < 4 * FRAGMENTS; i++) {
      const uint2 a = one_position(__ldg(rows.start - lane % 4 + side_index(i / 4 * 16, 0) + start), i / 2 % 2);
      const uint4* const own = columns.start - lane + lane % 4 * 8 + side_index(8 * strip, 0);
      const uint2 c = one_position(__ldg(own + start + i % 2 * 4), strip % 2);
      sums[i / 4].same[i % 4] += __popc((a.x & c.x) | (a.y & c.y));
      if (TIES) sums[i / 4].opposite[i % 4] += __popc((a.x & c.y) | (a.y & c.x));
    }
  }
#endif
}
