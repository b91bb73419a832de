// The inner loops of the domains' kernels, without their memory accesses: multiply-adds in FP32,
// and population counts. Each work-item runs CHAINS independent chains of `rounds` operations.

kernel void multiply_add(global uint* results, uint rounds) {
  const float factor = 1.0f - 1.0f / (get_local_id(0) + 2);
  float sums[CHAINS], total = 0.0f;
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) sums[chain] = chain;
#pragma unroll 8
  for (uint round = 0; round < rounds; round++) {
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) sums[chain] = sums[chain] * factor + factor;
  }
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) total += sums[chain];
  results[get_global_id(0)] = as_uint(total);
}

kernel void count_bits(global uint* results, uint rounds) {
  const uint mask = ~(uint)get_global_id(0);
  uint sums[CHAINS], total = 0;
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) sums[chain] = chain + 1;
#pragma unroll 8
  for (uint round = 0; round < rounds; round++) {
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++) sums[chain] += popcount(sums[chain] & mask);
  }
#pragma unroll
  for (int chain = 0; chain < CHAINS; chain++) total += sums[chain];
  results[get_global_id(0)] = total;
}
