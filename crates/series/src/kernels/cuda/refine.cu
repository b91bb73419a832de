// Refines the queued pairs, and updates the top-k lists.
//
// No list needs a lock. `refine` turns each pair that could enter a list into an *offer*, and chains
// the offers of each list. `accept` then gives each of those lists to one team of threads.

struct __align__(16) Offer {
  u64 key;
  u32 candidate, earlier;  // the number of the list's offer before this one, or 0
};

struct Refinement {
  Lists lists;
  Offer* offers;
  u32* changed;  // each list that has offers: twice its position, plus 1 for a column's
  u32* counts;   // of the offers, which goes on beyond `capacity`, and of the changed lists
  u32 capacity;
  u32 first, count;  // the part of the queue to refine
  u32 team;          // the threads that share a list, a power of two
};

// The number of the class of equal subsequences that `position` represents, or NO_CLASS.
constexpr u32 NO_CLASS = ~0u;
__device__ __forceinline__ u32 class_of(const DeviceAxis& arrays, u32 position) {
  return arrays.class_of ? arrays.class_of[position] : NO_CLASS;
}

// Whether a pair whose key is at least `key` could enter the list of its row (`axis` is 0) or column (1).
__device__ __forceinline__ bool passes(const Lists& s, int axis, uint2 pair, u64 key) {
  const DeviceAxis &arrays = axis ? s.columns : s.rows, &others = axis ? s.rows : s.columns;
  const u32 position = axis ? pair.y : pair.x, candidate = axis ? pair.x : pair.y;
  if (!arrays.thresholds) return false;
  const u64 own = s.threshold_for(position, candidate, key), threshold = arrays.thresholds[position];
  if (own != threshold || !key) return own < threshold;
  // Another member of the candidate's class may win a tie that the candidate itself loses.
  return class_of(others, candidate) != NO_CLASS ||
         s.rank(position, candidate) < s.rank(position, arrays.entries[(position + 1ull) * s.k - 1].position);
}

__device__ __forceinline__ bool passes(const Lists& s, uint2 pair, u64 key) {
  return passes(s, 0, pair, key) || passes(s, 1, pair, key);
}

constexpr float ROUNDING = 0x1p-24f;

// A rough sample times `gain`, plus `shift`, is a z-normalised sample.
struct Rough {
  double gain = 1, shift = 0;

  __device__ __forceinline__ void normalize(const DeviceAxis& arrays, u32 position) {
    const Normalization own = arrays.series.normalizations[position];
    gain = own.inverse_norm * (own.scale / arrays.factor);
    shift = -(gain * fma(arrays.series.samples[position], arrays.factor, -arrays.centre) + own.mean * own.inverse_norm);
  }

  // How far the roundings of FP32 can move the subsequence. Beyond its range, it may lie anywhere.
  __device__ __forceinline__ float error(int window) const {
    const float own = gain;
    return own > 0x1p-100f && own < 0x1p100f ? 8 * ROUNDING * (1 + sqrtf(window) * fabsf(shift)) : 8;
  }
};

// A lower bound of a pair's key, from FP32. The whole warp calls it. docs/series-bounds.md has the proof.
__device__ __forceinline__ u64 least_key(const Lists& s, bool wanted, uint2 pair) {
  const bool is_normalized = s.rows.series.normalizations;
  Rough row, column;
  if (wanted && is_normalized) row.normalize(s.rows, pair.x), column.normalize(s.columns, pair.y);
  const float own[] = {(float)row.gain, (float)-column.gain, (float)(row.shift - column.shift)};
  const float squares = by_half_warps<float>(wanted, [&](int owner) {
    auto of_owner = [&](float value) { return __shfl_sync(ALL_LANES, value, owner); };
    const float* x = s.rows.rough + __shfl_sync(ALL_LANES, pair.x, owner);
    const float* y = s.columns.rough + __shfl_sync(ALL_LANES, pair.y, owner);
    const float x_gain = of_owner(own[0]), y_gain = of_owner(own[1]), shift = of_owner(own[2]);
    float sum = 0;
#pragma unroll 8
    for (int t = threadIdx.x % LANES; t < s.window; t += LANES) {
      float difference = fmaf(__ldg(x + t), x_gain, fmaf(__ldg(y + t), y_gain, shift));
      if (!is_normalized) difference = fmaxf(fmaf(fabsf(__ldg(x + t)), -4 * ROUNDING, fabsf(difference)), 0);
      sum = fmaf(difference, difference, sum);
    }
    return add_lanes(sum);
  });
  const float distance = sqrtf(fminf(squares, 0x1p120f)) * fmaxf(1 - (s.window / LANES + 16) * ROUNDING, 0);
  if (!is_normalized) return __double_as_longlong(fmin(fmaxf(distance - 0x1p-60f, 0) / s.rows.factor, 0x1p1000)) >> 12;
  const float least = squares < 16 ? fmaxf(distance - row.error(s.window) - column.error(s.window), 0) : 0;
  return fminf(least * least, 4) * (float)(KEYS_PER_UNIT / 2);
}

// Pairs that the search does not allow are skipped. Refined ones are struck from the queue, so if
// the offers run out, another launch goes on with the others.
extern "C" __global__ __launch_bounds__(THREADS, 3) void refine(const __grid_constant__ Refinement refinement) {
  const Lists& s = refinement.lists;
  const u32 lane = threadIdx.x % WARP, below = (1u << lane) - 1;
  for (u32 first = thread_number() - lane; first < refinement.count; first += gridDim.x * THREADS) {
    if (__any_sync(ALL_LANES, __ldcg(refinement.counts) > refinement.capacity)) return;
    uint2* queued = s.queue + refinement.first + first + lane;
    const uint2 pair = first + lane < refinement.count ? *queued : make_uint2(0, 0);
    bool wanted = (s.exclusion < 0 || (long long)pair.y - pair.x > s.exclusion) && s.rows.searches(pair.x) &&
                  s.columns.searches(pair.y) && passes(s, pair, 0);
    if (s.rows.rough) {
      const u64 least = least_key(s, wanted, pair);
      wanted = wanted && passes(s, pair, least);
    }
    const u64 key = Comparer{s.rows.series, s.columns.series, s.window}.key(wanted, pair);
    const bool enters[] = {wanted && passes(s, 0, pair, key), wanted && passes(s, 1, pair, key)};
    const u32 of_rows = __ballot_sync(ALL_LANES, enters[0]), of_columns = __ballot_sync(ALL_LANES, enters[1]);
    if (const u32 count = __popc(of_rows) + __popc(of_columns)) {
      u32 at = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(refinement.counts, count) : 0, 0);
      if (at + count > refinement.capacity) return;
      at += __popc(of_rows & below) + __popc(of_columns & below);
#pragma unroll
      for (int axis = 0; axis < 2; axis++) {
        if (!enters[axis]) continue;
        const u32 position = axis ? pair.y : pair.x;
        const u32 earlier = atomicExch((axis ? s.columns : s.rows).offers + position, at + 1);
        refinement.offers[at++] = {key, axis ? pair.x : pair.y, earlier};
        if (!earlier) refinement.changed[atomicAdd(refinement.counts + 1, 1)] = 2 * position + axis;
      }
    }
    if (pair.x) *queued = make_uint2(0, 0);
  }
}

// A team of neighbouring lanes that edits one list. Each lane takes a candidate, and the team then
// inserts them all in one pass over the list.
struct Editor {
  const Lists& s;
  Entry* list;
  u32 position;
  int size, lane, held = 0;
  u32 members;
  Entry own = empty_entry();

  __device__ __forceinline__ Editor(const Lists& s, const DeviceAxis& arrays, u32 position, int size)
      : s(s), list(arrays.entries + (u64)position * s.k), position(position), size(size), lane(threadIdx.x % size),
        members(ALL_LANES >> (WARP - size) << (threadIdx.x % WARP - lane)) {}

  __device__ __forceinline__ void add(u32 candidate, u64 key) {
    if (lane == held) own = {key, 0, candidate};
    if (++held == size) insert();
  }

  __device__ __forceinline__ bool is_behind(u64 key, u32 candidate) const {
    return key < own.key || (key == own.key && s.rank(position, candidate) < s.rank(position, own.position));
  }

  __device__ __forceinline__ void insert() {
    // The first slot that is not ahead of this lane's candidate, or k if the candidate is not wanted.
    int slot = lane < held ? 0 : s.k;
    for (int end = s.k; slot < end;) {
      const int middle = (slot + end) / 2;
      if (is_behind(list[middle].key, list[middle].position)) slot = middle + 1;
      else end = middle;
    }
    // The same candidate would be in that slot or, with an upper bound for its key, in a later one.
    for (int at = slot; at < (s.has_estimates ? s.k : min(slot + 1, s.k)); at++) {
      if (list[at].position == own.position) slot = s.k;
    }
    for (int other = 0; other < held - 1; other++) {
      if (__shfl_sync(members, own.position, other, size) == own.position && other < lane) slot = s.k;
    }
    const u32 wanted = (__ballot_sync(members, slot < s.k) & members) >> (threadIdx.x % WARP - lane);
    int ahead = 0, first_moved = s.k;
    for (u32 rest = wanted; rest; rest &= rest - 1) {
      const int other = __ffs(rest) - 1;
      ahead += is_behind(__shfl_sync(members, own.key, other, size), __shfl_sync(members, own.position, other, size));
      first_moved = min(first_moved, __shfl_sync(members, slot, other, size));
    }
    // From the end on, each entry moves back by the number of candidates that come before it.
    for (int top = s.k - 1; top >= first_moved; top -= size) {
      const int at = top - lane, lowest = top - size + 1;
      int places = __popc(__ballot_sync(members, slot < s.k && slot <= lowest) & members);
      for (u32 among = __ballot_sync(members, slot > lowest && slot <= top) & members; among; among &= among - 1) {
        places += __shfl_sync(members, slot, __ffs(among) - 1) <= at;
      }
      const Entry moved = list[max(at, 0)];
      __syncwarp(members);
      if (places && at + places < s.k) list[at + places] = moved;
    }
    __syncwarp(members);
    if (slot + ahead < s.k) list[slot + ahead] = own;
    __syncwarp(members);
    held = 0;
  }
};

// The index of the first of the sorted `members` from `low` to `high` that is at least `position`.
__device__ __forceinline__ long long first_from(const u32* members, long long low, long long high, long long position) {
  while (low < high) {
    long long middle = (low + high) / 2;
    if (members[middle] < position) low = middle + 1;
    else high = middle;
  }
  return low;
}

// Inserts the offers. If a candidate represents a class of equal subsequences, the k closest members
// on each allowed side are inserted.
extern "C" __global__ void accept(const __grid_constant__ Refinement refinement) {
  const Lists& s = refinement.lists;
  for (u32 at = thread_number() / refinement.team; at < refinement.counts[1]; at += gridDim.x * THREADS / refinement.team) {
    const u32 position = refinement.changed[at] / 2;
    const bool of_rows = refinement.changed[at] % 2 == 0;
    const DeviceAxis &arrays = of_rows ? s.rows : s.columns, &others = of_rows ? s.columns : s.rows;
    Editor editor(s, arrays, position, refinement.team);
    for (u32 number = arrays.offers[position]; number;) {
      const Offer offer = refinement.offers[number - 1];
      number = offer.earlier;
      const u32 repeats = class_of(others, offer.candidate);
      if (repeats == NO_CLASS) {
        editor.add(offer.candidate, offer.key);
        continue;
      }
      const long long low = s.class_starts[repeats], high = s.class_starts[repeats + 1];
      const long long before = first_from(s.class_members, low, high, position - s.exclusion) - 1;
      const long long after = first_from(s.class_members, low, high, position + s.exclusion + 1);
      for (int step = 0; step < 2 * s.k; step++) {
        const bool later = step % 2;
        const long long member = later ? after + step / 2 : before - step / 2;
        if (member >= low && member < high && (!s.sides || later == of_rows)) editor.add(s.class_members[member], offer.key);
      }
    }
    editor.insert();
    if (editor.lane > 0) continue;
    arrays.offers[position] = 0;
    arrays.thresholds[position] = s.threshold_for(position, editor.list[s.k - 1].position, editor.list[s.k - 1].key);
  }
}
