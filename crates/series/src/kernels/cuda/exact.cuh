// What every kernel of the profile shares, and the exact distance. That repeats exact/distance.rs and
// exact/normalization.rs step for step.

#if CAPABILITY < 70
#undef __grid_constant__
#define __grid_constant__
#endif

typedef unsigned u32;
typedef unsigned long long u64;

constexpr int WARP = 32;
constexpr u32 ALL_LANES = ~0u;
constexpr int LANES = 16;  // the partial sums of an exact sum
constexpr double KEYS_PER_UNIT = 0x1p41;

__device__ __forceinline__ u64 thread_number() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

struct Normalization {
  double scale, mean, inverse_norm;
};

// The arrays of a series, by position.
struct Series {
  const double* samples;
  const Normalization* normalizations;  // null if not z-normalised
};

// One thread calls `add` with each sample's number and its lane.
template <class Add>
__device__ __forceinline__ void in_lanes(int window, Add add) {
  for (int first = 0; first < window; first += LANES) {
#pragma unroll
    for (int lane = 0; lane < LANES; lane++) {
      if (first + lane < window) add(first + lane, lane);
    }
  }
}

__device__ __forceinline__ double total_of(double (&sums)[LANES]) {
#pragma unroll
  for (int step = 1; step < LANES; step *= 2) {
#pragma unroll
    for (int lane = 0; lane < LANES / 2 / step; lane++) sums[lane] += sums[lane + LANES / 2 / step];
  }
  return sums[0];
}

__device__ __forceinline__ Normalization normalization_of(const double* samples, int window) {
  // The high words have the exponents, and order magnitudes well enough to find the greatest of those.
  int greatest = 0;
  bool varies = false;
  const double start = __ldg(samples);
#pragma unroll 8
  for (int t = 0; t < window; t++) {
    const double sample = __ldg(samples + t);
    greatest = max(greatest, __double2hiint(sample) & 0x7fffffff), varies |= sample != start;
  }
  const double scale = __hiloint2double((1023 - min(max((greatest >> 20) - 1023, -1022), 1022)) << 20, 0);
  if (!varies) return {scale, 0, 0};
  const double first = start * scale;
  double sums[LANES] = {}, excess[LANES] = {}, squares[LANES] = {};
  in_lanes(window, [&](int t, int lane) { sums[lane] += fma(__ldg(samples + t), scale, -first); });
  const double rough_mean = total_of(sums) / window;
  in_lanes(window, [&](int t, int lane) {
    const double centred = fma(__ldg(samples + t), scale, -first) - rough_mean;
    excess[lane] += centred, squares[lane] = fma(centred, centred, squares[lane]);
  });
  return {scale, rough_mean + total_of(excess) / window, 1 / sqrt(total_of(squares))};
}

// The samples of a subsequence with mean 0 and norm 1, rounded as in the exact distance.
struct Normalized {
  const double* samples;
  double scale, first, inverse_norm, shift;

  __device__ __forceinline__ Normalized(const Series& series, u32 position) {
    const Normalization* normalization = series.normalizations + position;
    samples = series.samples + position;
    scale = __ldg(&normalization->scale), inverse_norm = __ldg(&normalization->inverse_norm);
    first = __ldg(samples) * scale, shift = __ldg(&normalization->mean) * inverse_norm;
  }

  __device__ __forceinline__ double operator[](int t) const {
    return fma(fma(__ldg(samples + t), scale, -first), inverse_norm, -shift);
  }
};

// Adds up a value of each lane of half a warp.
template <class T>
__device__ __forceinline__ T add_lanes(T sum) {
  const u32 own_half = 0xffffu << (threadIdx.x & LANES);
#pragma unroll
  for (int apart = LANES / 2; apart; apart /= 2) sum += __shfl_xor_sync(own_half, sum, apart);
  return sum;
}

// The whole warp calls this. For each lane that `wants` a value, half of the warp calls `compute`
// with that lane's number.
template <class T, class Compute>
__device__ __forceinline__ T by_half_warps(bool wants, Compute compute) {
  const int lane = threadIdx.x % WARP;
  T own = 0;
  for (u32 pending = __ballot_sync(ALL_LANES, wants); pending;) {
    const int lower = __ffs(pending) - 1;
    pending &= pending - 1;
    const int upper = pending ? __ffs(pending) - 1 : lower;
    pending &= pending - 1;
    const T value = __shfl_sync(ALL_LANES, compute(lane < LANES ? lower : upper), lane == lower ? 0 : LANES);
    if (lane == lower || lane == upper) own = value;
  }
  return own;
}

// The exact comparison of subsequences of two series. The whole warp calls each function.
struct Comparer {
  const Series &rows, &columns;
  int window;

  // Z-normalised: the squared distance of a pair that varies, at norm 1. Raw: the distance.
  __device__ __forceinline__ double compare(bool wanted, uint2 pair) const {
    return by_half_warps<double>(wanted, [&](int owner) {
      const u32 row = __shfl_sync(ALL_LANES, pair.x, owner), column = __shfl_sync(ALL_LANES, pair.y, owner);
      return rows.normalizations ? normalized_squares(row, column) : raw_distance(row, column);
    });
  }

  __device__ __forceinline__ u64 key(bool wanted, uint2 pair) const {
    const double value = compare(wanted, pair);
    if (rows.normalizations) return value / 2 * KEYS_PER_UNIT + 0.5;
    return max((u64)__double_as_longlong(value) >> 12, (u64)(value > 0));
  }

  // The reported distance. `constants` is how many of the two count as z-normalised constants.
  __device__ __forceinline__ double distance(bool exists, uint2 pair, int constants) const {
    const double value = compare(exists && !constants, pair);
    if (!exists) return __longlong_as_double(0x7ffll << 52);
    return rows.normalizations ? sqrt((constants ? 2 - constants : value) * window) : value;
  }

 private:
  __device__ __forceinline__ double normalized_squares(u32 row, u32 column) const {
    const Normalized x(rows, row), y(columns, column);
    double sum = 0;
#pragma unroll 8
    for (int t = threadIdx.x % LANES; t < window; t += LANES) {
      const double difference = x[t] - y[t];
      sum = fma(difference, difference, sum);
    }
    return fmin(add_lanes(sum), 4.0);
  }

  __device__ __forceinline__ double raw_squares(u32 row, u32 column, double before, double after) const {
    double sum = 0;
#pragma unroll 4
    for (int t = threadIdx.x % LANES; t < window; t += LANES) {
      const double difference = (__ldg(rows.samples + row + t) * before - __ldg(columns.samples + column + t) * before) * after;
      sum = fma(difference, difference, sum);
    }
    return add_lanes(sum);
  }

  __device__ __forceinline__ double raw_distance(u32 row, u32 column) const {
    const double sum = raw_squares(row, column, 1, 1);
    if (sum < 0x1p-900) return sqrt(raw_squares(row, column, 1, 0x1p600)) * 0x1p-600;
    if (sum > 0x1p900) return sqrt(raw_squares(row, column, 0x1p-600, 1)) * 0x1p600;
    return sqrt(sum);
  }
};

// Among candidates with equal keys in a self-join, the lowest rank wins.
__device__ __forceinline__ u64 self_join_rank(u32 position, u32 candidate) {
  return candidate > position ? 2ull * (candidate - position) + 1 : 2ull * (position - candidate);
}
