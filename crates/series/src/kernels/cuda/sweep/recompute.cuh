// Recomputes the recurrence's sums from the samples.

// The samples from one subsequence on, as the sums use them: in its segment's scale, less its mean.
struct Centred {
  const double* samples;
  double scale, first, mean;

  __device__ __forceinline__ Centred(const SweepArguments& s, int axis, int position) {
    const Recurrence& of = s.recurrences[axis];
    samples = (!NORMALIZED ? of.terms[0] : axis ? s.lists.columns.series.samples : s.lists.rows.series.samples) + position;
    if (!NORMALIZED) return;
    scale = __ldg(of.scale + position), mean = __ldg(of.mean + position);
    first = __ldg(samples) * scale;
  }

  __device__ __forceinline__ double of(double sample) const {
    return NORMALIZED ? fma(sample, scale, -first) - mean : sample;
  }
};

// Computes the first sums of a lane's diagonals from the samples. All its columns are centred on
// the mean of the first.
__device__ __forceinline__ void start_sums(const SweepArguments& s, int row, int column, Real (&sums)[GROUP]) {
  const int lane = threadIdx.x, window = s.lists.window;
  const Centred x(s, 0, row), y(s, 1, column + lane * GROUP);
  const double* columns = y.samples - lane * GROUP;
  for (int t = lane; t < (WARP + 1) * GROUP; t += WARP) column_ring[t / GROUP].samples[t % GROUP] = __ldg(columns + t);
  __syncwarp();
  Real samples[GROUP];
#pragma unroll
  for (int q = 0; q < GROUP; q++) sums[q] = 0, samples[q] = as_term(s, y.of(column_ring[lane].samples[q]));
  Real own_row = as_term(s, x.of(__ldg(x.samples + lane % GROUP)));
  int slot = 0;
#pragma unroll 1
  for (int t = GROUP; t <= window; t += GROUP, slot = in_ring(slot + 1)) {
    const double next_row = __ldg(x.samples + t + lane % GROUP);
    const double next_column = __ldg(columns + t + WARP_WIDTH + lane % GROUP);
    const Group& far = column_ring[in_ring(slot + lane + 1)];
#pragma unroll
    for (int u = 0; u < GROUP; u++) {
      const Real sample = __shfl_sync(ALL_LANES, own_row, u);
#pragma unroll
      for (int q = 0; q < GROUP; q++) sums[q] = accumulate(sums[q], sample, samples[(q + u) % GROUP]);
      samples[u] = as_term(s, y.of(far.samples[u]));
    }
    own_row = as_term(s, x.of(next_row));
    if (lane < GROUP) column_ring[in_ring(slot + WARP + 1)].samples[lane] = next_column;
    __syncwarp();
  }
#pragma unroll 1
  for (int u = 0; u < window % GROUP; u++) {
    const Real sample = __shfl_sync(ALL_LANES, own_row, u);
    const Real entering = as_term(s, y.of(column_ring[in_ring(slot + lane + 1)].samples[u]));
#pragma unroll
    for (int q = 0; q < GROUP; q++) {
      sums[q] = accumulate(sums[q], sample, samples[q]);
      samples[q] = q + 1 < GROUP ? samples[q + 1] : entering;
    }
  }
  __syncwarp();
}

// Computes the FP64 sum of one cell from the samples. The whole warp takes part.
__device__ __forceinline__ double direct_sum(const SweepArguments& s, int row, int column) {
  const Centred x(s, 0, row), y(s, 1, column);
  double sum = 0;
#pragma unroll 8
  for (int t = threadIdx.x; t < s.lists.window; t += WARP) {
    sum = accumulate(sum, x.of(__ldg(x.samples + t)), y.of(__ldg(y.samples + t)));
  }
#pragma unroll
  for (int apart = WARP / 2; apart; apart /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, apart);
  return sum;
}
