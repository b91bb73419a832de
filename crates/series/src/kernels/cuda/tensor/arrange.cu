// Sorts subsequences into *slots*, embeds each as a vector of bytes, and turns their pruning
// thresholds into thresholds for the vectors' products. docs/series-bounds.md proves the bound.

// The argument of every kernel here: some subsequences of one series, and their slots.
struct ArrangeArguments {
  DeviceAxis arrays;
  const u64* thresholds[2];  // of the lists that their pairs could enter; either may be null
  u32* subsequences;          // the position in each slot
  uint4* vectors;
  Terms* terms;
  Tile* tiles;
  u32* places;  // by position
  double* norms;  // of raw subsequences, by position, before they are shortened
  unsigned char* marks;  // a bit for each subsequence from `start` on that is finished; may be null
  u32* counts;
  const unsigned char* classes;  // of each bucket; null while the buckets are being counted
  const float4* axes;            // each sample's weight in the four coordinates of a place
  const float* basis;  // DIMENSIONS values for the residual, and then as many for each sample
  float* rounding;     // the greatest squared error of any vector, against its clipped coordinates
  u64 splits;          // two bits for each halving of the grid of places: its axis
  double factor, centre;  // raw samples are multiplied by the first, less the second
  u32 start, count, stride, window;
  float scale, float_error;
  int base_length;
  u32 cell_bits;
  float extents[4];  // most places lie this far either side of 0

  // The *radius* is the pruning threshold as a distance between `Unit` subsequences.
  __device__ double radius(u32 position) const {
    u64 key = 0;
    for (const u64* list : thresholds) key = list ? max(key, greatest_key(list[position])) : key;
    if (NORMALIZED) return sqrt(fmin(2 * (key + 1.0) / KEYS_PER_UNIT, 4.0));
    return fmin(__longlong_as_double(min(key + 1, 0x7ffull << 40) << 12) * factor * (1 + 0x1p-20), 2.0);
  }

  __device__ double raw_sample(u64 at) const {
    return fmin(fmax(fma(__ldg(arrays.series.samples + at), factor, -centre), -0x1p400), 0x1p400);
  }

  // The bucket of a subsequence's radius, with the widest radius first.
  __device__ int bucket(u32 position) const { return (2 - radius(position)) * (BUCKETS / 2 - 1); }

  // The grid cell of a subsequence's place. Cells are in the order of a Gray code, so that
  // consecutive ones are adjacent.
  __device__ u32 cell(u32 position) const {
    u32 fractions = 0, cell = 0;
#pragma unroll
    for (int axis = 0; axis < 4; axis++) {
      const float along = (signed char)(places[position] >> 8 * axis) / (PLACE_SCALE * extents[axis]);
      const u32 fraction = fminf(fmaxf(128 * (1 + along), 0), 255);
      fractions |= (fraction ^ fraction >> 1) << 8 * axis;
    }
    for (u32 bit = 0; bit < cell_bits; bit++) {
      const u32 shift = 8 * (splits >> 2 * bit & 3), own = fractions & 0xffu << shift;
      cell = cell << 1 | (cell ^ own >> shift >> 7) & 1;
      fractions ^= own ^ (own << 1 & 0xffu << shift);
    }
    return cell;
  }

  __device__ bool needs_slot(u64 offset) const {
    return offset < count && arrays.searched[start + offset] && !(marks && marks[offset / 8] >> offset % 8 & 1);
  }

  __device__ int order(u32 position) const {
    return classes ? classes[bucket(position)] << cell_bits | cell(position) : bucket(position);
  }
};

// The samples of a subsequence whose norm is at most 1: z-normalised, or raw in a common frame and
// shortened to that norm.
#if NORMALIZED
struct Unit : Normalized {
  __device__ __forceinline__ Unit(const ArrangeArguments& set, u32 position) : Normalized(set.arrays.series, position) {}
};
#else
struct Unit {
  const ArrangeArguments& set;
  u64 position;
  double gain;

  __device__ __forceinline__ Unit(const ArrangeArguments& set, u32 position)
      : set(set), position(position), gain(1 / fmax(set.norms[position], 1.0)) {}

  __device__ __forceinline__ double operator[](int t) const { return set.raw_sample(position + t) * gain; }
};
#endif

// Computes each subsequence's place (see layout.cuh), and first the norm of a raw one.
extern "C" __global__ void locate(const __grid_constant__ ArrangeArguments set) {
  if (thread_number() >= set.count) return;
  if (!NORMALIZED) {
    double squares = 0;
    for (u32 t = 0; t < set.window; t++) {
      const double sample = set.raw_sample(set.start + thread_number() + t);
      squares = fma(sample, sample, squares);
    }
    set.norms[set.start + thread_number()] = sqrt(squares);
  }
  const Unit subsequence(set, set.start + thread_number());
  float sums[4] = {};
#pragma unroll 4
  for (u32 t = 0; t < set.window; t++) {
    const float sample = subsequence[t];
    const float4 parts = __ldg(set.axes + t);
    sums[0] = fmaf(sample, parts.x, sums[0]), sums[1] = fmaf(sample, parts.y, sums[1]);
    sums[2] = fmaf(sample, parts.z, sums[2]), sums[3] = fmaf(sample, parts.w, sums[3]);
  }
  u32 place = 0;
#pragma unroll
  for (int axis = 0; axis < 4; axis++) place |= (u32)(__float2int_rn(PLACE_SCALE * sums[axis]) & 0xff) << 8 * axis;
  set.places[set.start + thread_number()] = place;
}

// Samples one subsequence from each `stride` in turn. The steps are irregular, so that periodic
// data are sampled at all phases.
extern "C" __global__ void pick(const __grid_constant__ ArrangeArguments set) {
  const u64 slot = thread_number();
  const u64 offset = slot * set.stride + __umulhi((u32)(slot * slot) * 0x9e3779b9u, set.stride);
  if (set.needs_slot(offset)) set.subsequences[slot] = set.start + offset;
}

// A counting sort. It counts each subsequence under its sort key and, if there are slots, stores it
// at the old count.
extern "C" __global__ void sort(const __grid_constant__ ArrangeArguments set) {
  const u32 position = set.start + thread_number(), lane = threadIdx.x % WARP;
  const int order = set.needs_slot(thread_number()) ? set.order(position) : -1;
  const u32 peers = __match_any_sync(ALL_LANES, order), leader = __ffs(peers) - 1;
  u32 first = lane == leader && order >= 0 ? atomicAdd(set.counts + order, __popc(peers)) : 0;
  first = __shfl_sync(ALL_LANES, first, leader);
  if (order >= 0 && set.subsequences) set.subsequences[first + __popc(peers & ((1u << lane) - 1))] = position;
}

// Marks the subsequences in the first `count` slots.
extern "C" __global__ void mark(const __grid_constant__ ArrangeArguments set) {
  if (thread_number() >= set.count) return;
  const u32 offset = set.subsequences[thread_number()] - set.start;
  atomicOr((u32*)set.marks + offset / 32, 1u << offset % 32);
}

constexpr int FAR = 1 << 29;  // greater than any product
constexpr int SHARERS = 16;  // the threads that embed one subsequence together
constexpr int OWN_SLOTS = 4, OWN_WORDS = DIMENSIONS / SHARERS / 4;
static_assert(EMBEDDED_SLOTS == THREADS / SHARERS * OWN_SLOTS && EMBEDDED_SLOTS * 4 == THREADS);

template <class T>
__device__ __forceinline__ T from_lane(T value, int apart) { return __shfl_xor_sync(ALL_LANES, value, apart); }

template <class T>
__device__ __forceinline__ T add_sharers(T sum) {
#pragma unroll
  for (int apart = SHARERS / 2; apart; apart /= 2) sum += from_lane(sum, apart);
  return sum;
}

// A thread's words lie SHARERS apart, so that neighbours read neighbouring parts of the basis.
__device__ __forceinline__ int own_word(int index) { return index * SHARERS + threadIdx.x % SHARERS; }

// The threads of one subsequence add its residual to its projection, and store the result in bytes.
__device__ __forceinline__ void quantise(const ArrangeArguments& set, u64 slot, const float (&projection)[OWN_WORDS][4]) {
  const bool is_used = set.subsequences[slot] != NO_SUBSEQUENCE;
  float captured = 0, squared_error = 0;
#pragma unroll
  for (int i = 0; i < 4 * OWN_WORDS; i++) captured = fmaf(projection[i / 4][i % 4], projection[i / 4][i % 4], captured);
  const double norm = NORMALIZED || !is_used ? 1 : fmin(set.norms[set.subsequences[slot]], 1.0);
  const float residual = sqrtf(fmaxf((float)(norm * norm + SQUARED_FLOOR) - add_sharers(captured), SQUARED_FLOOR));
  u32 words[OWN_WORDS] = {};
  int length = 0;
#pragma unroll
  for (int i = 0; i < 4 * OWN_WORDS; i++) {
    const float coordinate = fmaf(residual, set.basis[4 * own_word(i / 4) + i % 4], projection[i / 4][i % 4]);
    const float clipped = is_used ? fminf(fmaxf(coordinate * set.scale, -127), 127) : 0;
    const int rounded = __float2int_rn(clipped);
    squared_error = fmaf(clipped - rounded, clipped - rounded, squared_error);
    length += rounded * rounded;
    words[i / 4] |= (u32)(rounded & 0xff) << 8 * (i % 4);
  }
  squared_error = add_sharers(squared_error), length = add_sharers(length);
  if (threadIdx.x % SHARERS == SHARERS - 1) {
    set.terms[slot].length = is_used ? (set.base_length - length + 1) >> 1 : -FAR;
    int term = min(max(set.terms[slot].length, -GREATEST_TERM), GREATEST_TERM);
#pragma unroll
    for (int left = LENGTH_BYTES - 1; left > 0; left--) {
      const int high = term / HIGH_WEIGHT / left;
      words[OWN_WORDS - 1] |= (u32)(high & 0xff) << 8 * (3 - left);
      term -= high * HIGH_WEIGHT;
    }
    words[OWN_WORDS - 1] |= (u32)term << 24;
    if (squared_error > *set.rounding) atomicMax((int*)set.rounding, __float_as_int(squared_error));
  }
#pragma unroll
  for (int i = 0; i < OWN_WORDS; i++) ((u32*)(set.vectors + quad_place(slot, own_word(i) / 4)))[own_word(i) % 4] = words[i];
}

// A block multiplies EMBEDDED_SLOTS subsequences by the basis. The products of each
// CHUNK samples are summed separately, which keeps the rounding error small.
extern "C" __global__ __launch_bounds__(THREADS, 2) void embed(const __grid_constant__ ArrangeArguments set, u32 first_block) {
  __shared__ __align__(16) float samples[CHUNK][EMBEDDED_SLOTS + 8];
  __shared__ float4 basis[CHUNK][DIMENSIONS / 4];
  const u64 first_slot = (u64)(first_block + blockIdx.x) * EMBEDDED_SLOTS;
  const u32 position = set.subsequences[first_slot + threadIdx.x / 4];
  const Unit subsequence(set, position == NO_SUBSEQUENCE ? set.start : position);
  float sums[OWN_SLOTS][OWN_WORDS][4] = {};
  for (u32 first = 0; first < set.window; first += CHUNK) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < CHUNK / 4; i++) {
      const int t = 4 * i + threadIdx.x % 4;
      samples[t][threadIdx.x / 4] = first + t < set.window ? subsequence[first + t] : 0;
    }
#pragma unroll
    for (int i = 0; i < CHUNK * DIMENSIONS / 4; i += THREADS) {
      basis[0][i + threadIdx.x] = __ldg((const float4*)set.basis + (first + 1) * (DIMENSIONS / 4) + i + threadIdx.x);
    }
    __syncthreads();
    float parts[OWN_SLOTS][OWN_WORDS][4] = {};
#pragma unroll 8
    for (int t = 0; t < CHUNK; t++) {
      const float4 z = *(const float4*)&samples[t][threadIdx.x / SHARERS * OWN_SLOTS];
#pragma unroll
      for (int word = 0; word < OWN_WORDS; word++) {
        const float4 b = basis[t][own_word(word)];
        const float of_slots[] = {z.x, z.y, z.z, z.w}, of_basis[] = {b.x, b.y, b.z, b.w};
#pragma unroll
        for (int i = 0; i < 4 * OWN_SLOTS; i++) {
          parts[i / 4][word][i % 4] = fmaf(of_slots[i / 4], of_basis[i % 4], parts[i / 4][word][i % 4]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < OWN_SLOTS * OWN_WORDS * 4; i++) {
      sums[i / (4 * OWN_WORDS)][i / 4 % OWN_WORDS][i % 4] += parts[i / (4 * OWN_WORDS)][i / 4 % OWN_WORDS][i % 4];
    }
  }
#pragma unroll
  for (int i = 0; i < OWN_SLOTS; i++) quantise(set, first_slot + threadIdx.x / SHARERS * OWN_SLOTS + i, sums[i]);
}

__device__ __forceinline__ Tile joined(const Tile& a, const Tile& b) {
  return {min(a.product_threshold, b.product_threshold), max(a.shortfall, b.shortfall), fmaxf(a.radius, b.radius), __vmins4(a.low, b.low), __vmaxs4(a.high, b.high)};
}

// A pair can enter a subsequence's lists only if its product plus both length terms reaches that
// subsequence's product threshold. The blocks take every `stride`-th tile from `start` on.
extern "C" __global__ void set_product_thresholds(const __grid_constant__ ArrangeArguments set) {
  static_assert(THREADS == TILE);
  __shared__ Tile of_warps[THREADS / WARP];
  const u64 tile = set.start + blockIdx.x * set.stride, slot = tile * TILE + threadIdx.x;
  const u32 position = set.subsequences[slot];
  Tile own = {FAR, 0, -1, 0x7f7f7f7f, 0x80808080};
  if (position != NO_SUBSEQUENCE) {
    const double radius = set.radius(position), rounding = sqrt(*set.rounding * (1 + 0x1p-16));
    const double reach = set.scale * (radius + 2.0 * set.float_error) + 2 * rounding;
    own.product_threshold = set.base_length - (int)ceil(reach * reach / 2);
    own.shortfall = max(set.terms[slot].length - GREATEST_TERM, 0);
    own.radius = PLACE_SCALE * radius * (1 + 0x1p-16);
    own.low = own.high = set.places[position];
  }
  set.terms[slot].product_threshold = own.product_threshold;
  for (int apart = WARP / 2; apart; apart /= 2) {
    own = joined(own, {from_lane(own.product_threshold, apart), from_lane(own.shortfall, apart), from_lane(own.radius, apart),
                       from_lane(own.low, apart), from_lane(own.high, apart)});
  }
  if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = own;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (const Tile& other : of_warps) own = joined(own, other);
  set.tiles[tile] = own;
}
