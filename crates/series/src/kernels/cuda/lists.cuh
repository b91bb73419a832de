// The top-k lists of a search, and the queue of pairs to refine. arguments.rs mirrors these structs.

// A list's pruning threshold is one integer that sorts as its last entry does. It is NO_THRESHOLD
// while the list has room, and otherwise the entry's key plus ABOVE_RANKS or, if that key is 0, the
// entry's rank.
constexpr u64 NO_THRESHOLD = ~0ull, ABOVE_RANKS = 1ull << 32;

struct __align__(16) Entry {
  u64 key;
  u32 error, position;
};

constexpr u32 NO_CANDIDATE = ~0u;

__device__ __forceinline__ Entry empty_entry() { return {~0ull, 0, NO_CANDIDATE}; }

// The rows or the columns. The arrays are indexed by position in the whole series, but are
// allocated only from PADDING before `start` to PADDING after `end`.
struct DeviceAxis {
  Series series;
  const bool* searched;
  Entry* entries;  // k for each subsequence; null, like the next two, if this axis has no lists
  u64* thresholds;
  u32* offers;  // the number of the list's latest offer, counted from 1; see refine.cu
  const u32* class_of;  // null unless one subsequence represents those equal to it
  const float* rough;  // each sample times `factor`, less `centre`; null if pairs get no check in FP32
  double factor, centre;
  u32 start, end;

  __device__ bool searches(u32 position) const { return position - start < end - start && searched[position]; }
};

struct Lists {
  DeviceAxis rows, columns;
  const u32 *class_starts, *class_members;
  uint2* queue;  // pairs to refine: the row, then the column
  u64* queued;   // keeps counting beyond the capacity
  u64 capacity;
  long long exclusion;  // -1 in an AB-join
  int window, k;
  int sides;  // whether a self-join's rows take only later neighbours, and its columns only earlier ones
  int has_estimates;  // whether the lists began with entries whose keys are upper bounds

  // Among candidates with equal keys, the lowest rank wins.
  __device__ u64 rank(u32 position, u32 candidate) const {
    return exclusion < 0 ? candidate : self_join_rank(position, candidate);
  }

  // Orders a pair as (row, column). In a self-join the row is the earlier position.
  __device__ uint2 pair(u32 position, u32 candidate) const {
    return exclusion >= 0 && candidate < position ? make_uint2(candidate, position) : make_uint2(position, candidate);
  }

  __device__ u64 threshold_for(u32 position, u32 candidate, u64 key) const {
    return key == ~0ull ? NO_THRESHOLD : key ? key + ABOVE_RANKS : rank(position, candidate);
  }

  __device__ void push(uint2 pair) const {
    u64 at = atomicAdd(queued, 1ull);
    if (at < capacity) queue[at] = pair;
  }
};

// No candidate with a greater key can enter a list that has this pruning threshold.
__device__ __forceinline__ u64 greatest_key(u64 threshold) { return threshold < ABOVE_RANKS ? 0 : threshold - ABOVE_RANKS; }
