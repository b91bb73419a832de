// Opens the top-k lists, and queues guesses for them.

// The argument of the kernels below: a range of the rows or of the columns.
struct ListRange {
  Lists lists;
  u32 of_rows, start, count;
  int along, across;

  __device__ const DeviceAxis& arrays() const { return of_rows ? lists.rows : lists.columns; }
};

// Sets the pruning thresholds from the entries. If `along` is 0, it empties the entries first.
extern "C" __global__ void open_lists(const __grid_constant__ ListRange range) {
  if (thread_number() >= range.count) return;
  const u32 position = range.start + thread_number(), k = range.lists.k;
  Entry* list = range.arrays().entries + (u64)position * k;
  for (u32 slot = 0; !range.along && slot < k; slot++) list[slot] = empty_entry();
  range.arrays().thresholds[position] = range.lists.threshold_for(position, list[k - 1].position, list[k - 1].key);
}

// Rounds `count` samples to FP32. Raw ones are clipped, which lengthens no difference.
extern "C" __global__ void round_samples(const __grid_constant__ ListRange range) {
  if (thread_number() >= range.count) return;
  const DeviceAxis& arrays = range.arrays();
  const float sample = fma(arrays.series.samples[range.start + thread_number()], arrays.factor, -arrays.centre);
  ((float*)arrays.rough)[range.start + thread_number()] = arrays.series.normalizations ? sample : fminf(fmaxf(sample, -0x1p60f), 0x1p60f);
}

// A guess is looked for in this many slots of its list on either side of its own.
constexpr int NEARBY_SLOTS = 16;

// Queues up to two guesses for each entry. They come from the lists `along` positions before and
// after it: each guess lies on the diagonal of that list's candidate, moved by `across`.
extern "C" __global__ void spread(const __grid_constant__ ListRange range) {
  const Lists& s = range.lists;
  const DeviceAxis& arrays = range.arrays();
  if (thread_number() >= (u64)range.count * s.k) return;
  const u32 position = range.start + thread_number() / s.k;
  const int slot = thread_number() % s.k;
  if (!arrays.searched[position]) return;
  u32 tried = 0;
  for (int sign = -1; sign <= 1; sign += 2) {
    const u32 source = position + sign * range.along;
    if (!arrays.searches(source)) continue;
    const u32 found = arrays.entries[(u64)source * s.k + slot].position;
    const u32 candidate = found - sign * (range.along + range.across);
    bool is_new = found != NO_CANDIDATE && candidate != tried;
    for (int own = max(slot - NEARBY_SLOTS, 0); is_new && own < min(slot + NEARBY_SLOTS, s.k); own++) {
      is_new = arrays.entries[(u64)position * s.k + own].position != candidate;
    }
    if (is_new) s.push(s.pair(position, tried = candidate));
  }
}

// Queues each row's cell on the diagonal `across`.
extern "C" __global__ void diagonal(const __grid_constant__ ListRange range) {
  const u32 row = range.start + thread_number();
  if (thread_number() < range.count) range.lists.push(make_uint2(row, row + range.across));
}
