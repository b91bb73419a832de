// Kernels that maintain the queue of candidates and its pruning thresholds between sweeps.

struct Maintenance {
  Lists lists;
  Candidates candidates;
  const Candidate* old;
  u64 count;
  double raw_scale;
  int axis;
  int is_first;
};

// Lowers one axis's thresholds to those that its top-k lists give, as ErrorModel::threshold does.
extern "C" __global__ void follow_lists(const __grid_constant__ Maintenance maintenance) {
  const DeviceAxis& arrays = maintenance.axis ? maintenance.lists.columns : maintenance.lists.rows;
  if (thread_number() >= arrays.end - arrays.start) return;
  const u32 position = arrays.start + thread_number();
  const Thresholds& thresholds = maintenance.candidates.thresholds[maintenance.axis];
  const u64 exact = arrays.thresholds[position], key = greatest_key(exact);
  u64 threshold = INFINITE_THRESHOLD;
  if (exact != NO_THRESHOLD) {
    const double distance = __longlong_as_double(min(key + 1, INFINITE_THRESHOLD >> 12) << 12) * maintenance.raw_scale;
    const double score = arrays.series.normalizations ? (key + 1) / KEYS_PER_UNIT : distance * distance;
    threshold = __double_as_longlong(score * maintenance.candidates.widening);
  }
  thresholds.own[position] = maintenance.is_first ? threshold : min(threshold, thresholds.own[position]);
  const int better = maintenance.lists.k - 1;
  for (int slot = 0; maintenance.is_first && slot < better; slot++) {
    thresholds.better[(u64)position * better + slot] = INFINITE_THRESHOLD;
  }
  const int last = maintenance.lists.exclusion < 0 ? exact - position : exact / 2;
  thresholds.last_diagonals[position] = exact < ABOVE_RANKS ? last : 0x7fffffff;
}

// Reads this thread's old candidate, and returns whether there is one that still passes the
// thresholds.
__device__ __forceinline__ bool survivor(const Maintenance& maintenance, Candidate& candidate) {
  if (thread_number() >= maintenance.count) return false;
  candidate = maintenance.old[thread_number()];
  const int diagonal = candidate.column - candidate.row;
  const double threshold = fmax(maintenance.candidates.threshold(0, candidate.row, diagonal),
                            maintenance.candidates.threshold(1, candidate.column, diagonal));
  return threshold >= 0 && candidate.least <= threshold;
}

extern "C" __global__ void prune(const __grid_constant__ Maintenance maintenance) {
  Candidate candidate;
  if (survivor(maintenance, candidate)) maintenance.candidates.push(candidate);
}

extern "C" __global__ void pass_to_lists(const __grid_constant__ Maintenance maintenance) {
  Candidate candidate;
  if (survivor(maintenance, candidate)) maintenance.lists.push(make_uint2(candidate.row, candidate.column));
}
