// The arguments of sweep.cu, a warp's shared memory, and the steps of the recurrence.

#if DOUBLE
typedef double Real;
#else
typedef float Real;
#endif

constexpr int GROUP = 64 / sizeof(Real), TEAMS = WARP / GROUP;
constexpr u32 GROUP_BITS = (1u << GROUP) - 1;
constexpr int UNIT_WIDTH = 512, UNIT_ALIGNMENT = WARP, WARP_WIDTH = WARP * GROUP;
constexpr int RING = WARP + TEAMS;  // the groups of columns that a batch of 32 rows meets
constexpr int CURSORS = 32;
constexpr int FINISHED = 0x7fffffff;
constexpr double RAW_REACH = 0x1p40;

// The arrays of the Rust type `Recurrence`, and the error bounds of its `Fp32Recurrence`.
struct Recurrence {
  const double *terms[2], *norm, *scale, *mean, *error;
  const float* fp32_error;
  const bool* restart;
};

struct SweepArguments {
  Lists lists;
  Candidates candidates;
  Recurrence recurrences[2];
  int* resume;  // for each unit, the row where FP32 gave up; null if FP64 runs alone
  double raw_centre;
  long long ranges[3][2];  // the start and the end of the rows, the columns and the diagonals
  int height, strips;      // the rows of a unit, and the units side by side
  int tighten;             // 0 if these cells have tightened the thresholds before
  int double_cost;         // the cost of an FP64 instruction, in FP32 instructions
  int skips_rows;          // 1 if so many rows are left out that it pays to look for them

  __device__ __forceinline__ bool has(int axis, int value) const {
    return value >= (int)ranges[axis][0] && value < (int)ranges[axis][1];
  }
};

struct __align__(16) Subsequence {
  Real terms[2], norm;
  float threshold;
};

// The greatest threshold and error bound in a group of subsequences.
struct __align__(16) Loosest {
  float threshold, error;
  u32 restarts;  // a bit for each subsequence that starts a segment
};

// GROUP consecutive subsequences. The size is an odd multiple of 16 bytes, so the groups of
// neighbouring lanes lie in different banks.
struct Group {
  union {
    Subsequence subsequences[GROUP];
    double samples[GROUP];
  };
  Loosest loosest;
};

// A cached FP64 sum, of a cell that `recheck` may need next.
struct __align__(16) Cursor {
  double sum;
  int row, column;
};

__shared__ Group column_ring[RING], row_batch[TEAMS];
__shared__ __align__(16) Real square_sums[WARP][GROUP + 16 / sizeof(Real)];  // at the top of each lane's square
__shared__ Cursor cursors[CURSORS];

__device__ __forceinline__ float minus_infinity() { return __int_as_float(0xff800000); }
__device__ __forceinline__ int in_ring(int slot) { return slot < RING ? slot : slot - RING; }
__device__ __forceinline__ int high_word(float value) { return __float_as_int(value); }
__device__ __forceinline__ int high_word(double value) { return __double2hiint(value); }

// A *team* is GROUP lanes. Takes the lowest bits off `pending`, one for each team, and returns the
// number of this team's bit, or -1.
__device__ __forceinline__ int assign_to_teams(u32& pending) {
  int own = -1;
#pragma unroll
  for (int team = 0; team < TEAMS; team++) {
    if (threadIdx.x / GROUP == team) own = __ffs(pending) - 1;
    pending &= pending - 1;
  }
  return own;
}

// Rounds a term or a raw sample as Fp32Recurrence::new does.
__device__ __forceinline__ Real as_term(const SweepArguments& s, double value) {
  return NORMALIZED || DOUBLE ? value : fmin(fmax(value - s.raw_centre, -RAW_REACH), RAW_REACH);
}

template <class T>
__device__ __forceinline__ T half_step(T sum, const T (&row)[2], const T (&column)[2], int term) {
  if (NORMALIZED) return fma(row[1 - term], column[term], sum);
  const T difference = row[term] - column[term];
  return fma(term ? difference : -difference, difference, sum);
}

template <class T>
__device__ __forceinline__ T advance(T sum, const T (&row)[2], const T (&column)[2]) {
  return half_step(half_step(sum, row, column, 0), row, column, 1);
}

template <class T>
__device__ __forceinline__ T accumulate(T sum, T row, T column) {
  return NORMALIZED ? fma(row, column, sum) : fma(row - column, row - column, sum);
}
