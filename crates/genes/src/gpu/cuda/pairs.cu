// The pair kernel: a thread scores one gene against one pivot.
//
// Macro: PAIR_GROUP, as in search/mod.rs, which explains whose a pair is.

extern "C" __global__ void scan_pairs(const Launch launch) {
  const u32 pivot = launch.pivots[blockIdx.y], other = blockIdx.x * blockDim.x + threadIdx.x;
  const bool owned = (pivot < other) == ((pivot / PAIR_GROUP + other / PAIR_GROUP) % 2 == 0);
  u64 tied = 0;
  if (other < launch.genes && other != pivot && owned) {
    int lead = 0;
    for (int block = 0; block < BLOCKS; block++) {
      const Comparison sides = compare(launch, other, pivot, block);
#pragma unroll
      for (int word = 0; word < 4; word++)
        lead += (__popc(sides.below[word]) - __popc(sides.above[word])) * signed_weight(launch, block * 4 + word);
    }
    const u64 second = llabs(launch.shifts[pivot] - launch.shifts[other]);
    offer(launch, {second, 3u * abs(lead), {min(pivot, other), max(pivot, other), NO_GENE}}, tied);
  }
  report_tied(launch, tied);
}
