// The exact work before and after a search: z-normalising subsequences, and the reported distances.

extern "C" __global__ void normalize(const double* samples, Normalization* normalizations, int window, u32 first, u32 count) {
  const u64 position = first + thread_number();
  if (thread_number() < count) normalizations[position] = normalization_of(samples + position, window);
}

// Writes the index of each row's nearest neighbours. With sides, those are the best of its two lists,
// and the best of each list is written too.
extern "C" __global__ void list_neighbors(const __grid_constant__ Lists s, long long* nearest, long long* left, long long* right) {
  const u64 index = s.sides ? thread_number() : thread_number() / s.k;
  if (index >= s.rows.end - s.rows.start) return;
  const u32 row = s.rows.start + index;
  auto index_of = [&](const Entry* it) { return it->position == NO_CANDIDATE ? -1ll : it->position - s.columns.start; };
  const Entry* later = s.rows.entries + (u64)row * s.k;
  if (!s.sides) {
    nearest[thread_number()] = index_of(later + thread_number() % s.k);
    return;
  }
  const Entry* earlier = s.columns.entries + (u64)row * s.k;
  left[index] = index_of(earlier), right[index] = index_of(later);
  for (int slot = 0; slot < s.k; slot++) {
    const bool is_earlier = earlier->key != later->key ? earlier->key < later->key
                                                       : s.rank(row, earlier->position) < s.rank(row, later->position);
    nearest[index * s.k + slot] = index_of(is_earlier ? earlier++ : later++);
  }
}

struct Measurement {
  Lists lists;
  const bool* constant[2];  // by position, for the rows and the columns; null if none counts as constant
  const long long* neighbors;
  double* distances;
  u64 first, count, per_row;
};

extern "C" __global__ void measure(const __grid_constant__ Measurement m) {
  const Lists& s = m.lists;
  const u64 at = m.first + thread_number();
  const long long neighbor = thread_number() < m.count ? m.neighbors[at] : -1;
  const uint2 pair = make_uint2(s.rows.start + at / m.per_row, s.columns.start + neighbor);
  const int constants = neighbor < 0 ? 0 : (m.constant[0] && m.constant[0][pair.x]) + (m.constant[1] && m.constant[1][pair.y]);
  const double distance = Comparer{s.rows.series, s.columns.series, s.window}.distance(neighbor >= 0, pair, constants);
  if (thread_number() < m.count) m.distances[at] = distance;
}
