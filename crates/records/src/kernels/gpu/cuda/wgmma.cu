// The scan on Hopper's 1-bit tensor cores.
//
// Each of three warpgroups owns a tile of rows, as two 64 x 128 products. Up to 4096 bits the rows
// stay in shared memory; longer ones stream with the columns. Column tiles pass through a ring of
// stages, a chunk of steps at a time. The last warp to finish with a stage refills it by a bulk
// copy. The warpgroups take turns on the tensor cores, so that one's tests overlap the others' products.

constexpr int GROUPS = BLOCK_ROWS / TILE, WARPS = 4 * GROUPS;
constexpr int MAX_RESIDENT_STEPS = 16, MAX_CHUNK_STEPS = 8, MIN_STAGES = 4, MAX_STAGES = 8;
// With fewer steps the products are too short to cover the tests, and turns would only delay them.
constexpr int MIN_TURN_STEPS = 5;

// wgmma's layout without swizzling: core matrices of 8 records by 16 bytes, two side by side.
__device__ int word_slot(int record, int word, bool) {
  return record / 8 * 64 + word / 4 * 32 + record % 8 * 4 + word % 4;
}

__device__ __forceinline__ u32 shared_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// A wgmma matrix descriptor. In units of 16 bytes, it holds the address, the stride to the next 128
// bits (8) and the stride to the next 8 records (16).
__device__ __forceinline__ u64 descriptor(u32 address) {
  return (address & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
}

#define FOUR(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define ACCUMULATORS SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)

__device__ __forceinline__ void multiply(int (&d)[64], u64 rows, u64 columns, int accumulate) {
  asm volatile(
      "{.reg .pred p; setp.ne.b32 p, %66, 0; "
      "wgmma.mma_async.sync.aligned.m64n128k256.s32.b1.b1.and.popc "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "%64, %65, p;}"
      : ACCUMULATORS
      : "l"(rows), "l"(columns), "r"(accumulate));
}

// Keeps the compiler from moving a use of the accumulators across this point.
__device__ __forceinline__ void pin(int (&d)[64]) { asm volatile("" : ACCUMULATORS::"memory"); }

__device__ __forceinline__ void expect(u32 barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

__device__ __forceinline__ void copy(u32 to, const uint4* from, int bytes, u32 barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
      :
      : "r"(to), "l"(from), "r"(bytes), "r"(barrier)
      : "memory");
}

__device__ __forceinline__ void await(u32 barrier, int phase) {
  asm volatile(
      "{.reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN;}"
      :
      : "r"(barrier), "r"(phase)
      : "memory");
}

// Each warpgroup has a named barrier, at which it waits for the one before it.
__device__ __forceinline__ void await_turn(int group) {
  asm volatile("bar.sync %0, 256;" ::"r"(1 + group) : "memory");
}

__device__ __forceinline__ void give_turn(int group) {
  asm volatile("bar.arrive %0, 256;" ::"r"(1 + group) : "memory");
}

extern "C" __global__ __launch_bounds__(THREADS, 1) void scan(SCAN_PARAMETERS) {
  extern __shared__ __align__(128) char memory[];
  __shared__ u64 filled[MAX_STAGES + 1];  // a barrier for each stage, and for resident rows
  __shared__ u32 finished[MAX_STAGES];

  const int steps = extent.steps;
  const bool resident = steps <= MAX_RESIDENT_STEPS, takes_turns = steps >= MIN_TURN_STEPS;
  const int resident_steps = resident ? GROUPS * steps : 0, streams = resident ? 1 : 1 + GROUPS;
  const int ring_steps = (SHARED_BYTES / STEP_BYTES - resident_steps) / streams;
  const int longest = min(MAX_CHUNK_STEPS, ring_steps / MIN_STAGES);
  const int chunks = (steps + longest - 1) / longest, chunk_steps = (steps + chunks - 1) / chunks;
  const int stages = min(MAX_STAGES, ring_steps / chunk_steps);
  const int chunk_bytes = chunk_steps * STEP_BYTES;
  const u32 base = shared_address(memory), ring = base + resident_steps * STEP_BYTES;
  const u32 barriers = shared_address(filled), rows_barrier = barriers + 8 * MAX_STAGES;

  const int first_tile = extent.first_tile(), tiles = extent.tile_count(), items = tiles * chunks;
  constexpr int STEP_QUADS = STEP_BYTES / 16;
  rows += (u64)blockIdx.x * GROUPS * steps * STEP_QUADS;
  columns += (u64)first_tile * steps * STEP_QUADS;

  auto refill = [&](int stage, int item) {
    int tile = item / chunks, step = item % chunks * chunk_steps;
    int bytes = min(chunk_steps, steps - step) * STEP_BYTES;
    u32 to = ring + stage * streams * chunk_bytes, barrier = barriers + 8 * stage;
    expect(barrier, streams * bytes);
    copy(to, columns + ((u64)tile * steps + step) * STEP_QUADS, bytes, barrier);
    for (int group = 0; group < streams - 1; group++)
      copy(to + (1 + group) * chunk_bytes, rows + (group * steps + step) * STEP_QUADS, bytes,
           barrier);
  };

  if (threadIdx.x == 0) {
    for (int stage = 0; stage <= MAX_STAGES; stage++)
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barriers + 8 * stage) : "memory");
    for (int stage = 0; stage < MAX_STAGES; stage++) finished[stage] = 0;
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    if (resident) {
      expect(rows_barrier, resident_steps * STEP_BYTES);
      copy(base, rows, resident_steps * STEP_BYTES, rows_barrier);
    }
    for (int item = 0; item < min(stages, items); item++) refill(item, item);
  }
  __syncthreads();

  // The shuffle tells the compiler that `group` is the same in all lanes of a warp.
  const int group = __shfl_sync(~0u, threadIdx.x / 128, 0), lane = threadIdx.x % 32;
  const int first_row = blockIdx.x * BLOCK_ROWS + group * TILE + threadIdx.x % 128 / 32 * 16 + lane / 4;
  auto row_number = [&](int r) { return first_row + r / 2 * 64 + r % 2 * 8; };
  Row row[4];
#pragma unroll
  for (int r = 0; r < 4; r++) row[r].load(extent, row_terms, row_thresholds, row_number(r));
  if (resident) await(rows_barrier, 0);

  int d[2][64];
  int item = 0, stage = 0, phase = 0;
  for (int tile = first_tile; tile < first_tile + tiles; tile++) {
    const int3 terms = tile_terms[tile];
    for (int step = 0; step < steps; item++) {
      const u32 start = ring + stage * streams * chunk_bytes;
      u64 a = descriptor(resident ? base + (group * steps + step) * STEP_BYTES : start + (1 + group) * chunk_bytes);
      u64 b = descriptor(start);
      const int last = min(steps, step + chunk_steps);
      await(barriers + 8 * stage, phase);
      if (takes_turns && (item || group)) await_turn(group);
      pin(d[0]), pin(d[1]);
#pragma unroll 1
      do {
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        multiply(d[0], a, b, step);
        multiply(d[1], a + STEP_QUADS / 2, b, step);
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        a += STEP_QUADS, b += STEP_QUADS;
      } while (++step < last);
      if (takes_turns && (item + 1 < items || group + 1 < GROUPS)) give_turn((group + 1) % GROUPS);
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
      pin(d[0]), pin(d[1]);
      if (lane == 0 && atomicInc(finished + stage, WARPS - 1) == WARPS - 1 && item + stages < items)
        refill(stage, item + stages);
      __syncwarp();
      if (++stage == stages) stage = 0, phase ^= 1;
    }
#pragma unroll
    for (int r = 0; r < 4; r++)
      report<32>(
          extent, queue, counts, row_number(r), row[r].min_common(terms),
          [&](int i) { return d[r / 2][i / 2 * 4 + r % 2 * 2 + i % 2]; },
          [&](int i) { return tile * TILE + i / 2 * 8 + lane % 4 * 2 + i % 2; });
    __syncwarp();
  }
}
