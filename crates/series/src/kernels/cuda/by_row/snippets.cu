// A lower bound of the MPdist from each candidate snippet to each subsequence. An MPdist is one rank of
// some minima of distances, so lower bounds of the distances give a lower bound of it.
//
// A candidate has `parts` short subsequences, which are the rows of its matrix. A launch takes some
// candidates, by blockIdx.y, and some of the long subsequences. Macro: RADIX.

constexpr int INFINITE = 0x7f800000;

struct Arguments {
  RowRecurrence recurrence;
  float* profiles;  // `subsequences` for each candidate
  u32 subsequences, length, parts, rank, padding;
  u32 first_candidate, first, count;

  // The columns of a matrix.
  __device__ u32 width() const { return count + parts - 1; }
  __device__ u64 row_start(u32 row) const { return ((u64)blockIdx.y * parts + row) * width(); }
};

// A thread takes one diagonal.
extern "C" __global__ void bound_distances(const __grid_constant__ Arguments s, float* matrices) {
  const RowRecurrence& of = s.recurrence;
  const int width = s.width(), diagonal = (int)thread_number() - (int)(s.parts - 1);
  const int first_row = s.padding + (s.first_candidate + blockIdx.y) * s.length, first_column = s.padding + s.first + diagonal;
  // The host's distances are within 1e-9 of the true ones, or raw ones within 1e-12 of themselves.
  const float unit = (NORMALIZED ? sqrtf(2.f * of.window) : 1) * (1 - 0x1p-19f), tolerance = NORMALIZED ? 1e-9f : 0;
  double sum = 0;
  for (int part = max(-diagonal, 0), steps_left = 0; part < min((int)s.parts, width - diagonal); part++, steps_left--) {
    const int row = first_row + part, column = first_column + part;
    if (steps_left) sum = of.advance(sum, row, column);
    else sum = of.direct_sum(row, column), steps_left = of.max_steps;
    matrices[s.row_start(part) + diagonal + part] = fmaxf(rough_root(__double2float_rd(of.bounds(sum, row, column).lower)) * unit - tolerance, 0);
  }
}

extern "C" __global__ void find_column_minima(const __grid_constant__ Arguments s, const float* matrices, float* minima) {
  if (thread_number() >= s.width()) return;
  float least = __int_as_float(INFINITE);
#pragma unroll 8
  for (u32 part = 0; part < s.parts; part++) least = fminf(least, matrices[s.row_start(part) + thread_number()]);
  minima[(u64)blockIdx.y * s.width() + thread_number()] = least;
}

// Each cell of `from` has the least of the `reached` from it on in its row. In `to`, it reaches RADIX
// times as far, up to `parts`.
extern "C" __global__ void widen_minima(const __grid_constant__ Arguments s, const float* from, float* to, u32 reached) {
  const u32 reach = min((u64)reached * RADIX, (u64)s.parts);
  if (thread_number() + reach > s.width()) return;
  for (u32 part = 0; part < s.parts; part++) {
    const u64 at = s.row_start(part) + thread_number();
    float least = __ldg(from + at + reach - reached);
#pragma unroll
    for (u32 i = 0; i < RADIX - 1; i++) {
      if (i * reached < reach - reached) least = fminf(least, __ldg(from + at + i * reached));
    }
    to[at] = least;
  }
}

// Visits the minima of the rows and of the columns of this thread's subsequence.
template <class Visit>
__device__ __forceinline__ void for_each(const Arguments& s, const int* row_minima, const int* column_minima, Visit visit) {
#pragma unroll 4
  for (u32 part = 0; part < s.parts; part++) {
    visit(__ldg(row_minima + s.row_start(part) + thread_number()));
    visit(__ldg(column_minima + (u64)blockIdx.y * s.width() + thread_number() + part));
  }
}

// Narrows down the value at the rank among a subsequence's row minima and column minima, or else the
// last finite one, and keeps the lower end. Floats that are not negative sort as their bits do.
extern "C" __global__ void select_rank(const __grid_constant__ Arguments s, const int* row_minima, const int* column_minima) {
  constexpr int PIVOTS = 7, ROUNDS = 6;
  if (thread_number() >= s.count) return;
  int low = INFINITE, high = 0;
  u32 finite = 0;
  for_each(s, row_minima, column_minima, [&](int value) {
    if (value < INFINITE) low = min(low, value), high = max(high, value), finite++;
  });
  const u32 rank = min(s.rank, finite - 1);
  for (int round = 0; round < ROUNDS && low < high; round++) {
    const int start = low, step = (high - low) / (PIVOTS + 1) + 1;
    u32 below[PIVOTS] = {};
    for_each(s, row_minima, column_minima, [&](int value) {
#pragma unroll
      for (int i = 0; i < PIVOTS; i++) below[i] += value < start + (i + 1) * step;
    });
#pragma unroll
    for (int i = 0; i < PIVOTS; i++) {
      if (below[i] <= rank) low = start + (i + 1) * step;
    }
    high = min(high, low + step - 1);
  }
  s.profiles[(u64)(s.first_candidate + blockIdx.y) * s.subsequences + s.first + thread_number()] = __int_as_float(low);
}

// Adds up the lesser of each candidate's bound and `least`, with a block for each candidate.
extern "C" __global__ void add_areas(const __grid_constant__ Arguments s, const double* least, double* areas) {
  double sum = 0;
  for (u32 at = threadIdx.x; at < s.subsequences; at += blockDim.x) sum += fmin((double)s.profiles[(u64)blockIdx.x * s.subsequences + at], least[at]);
  sum = add_lanes(sum);
  if (threadIdx.x % LANES == 0) atomicAdd(areas + blockIdx.x, sum);
}
