// How embedded subsequences are stored. A vector has DIMENSIONS bytes: its coordinates, and then
// LENGTH_BYTES for its length term h. That is the last byte, plus 127 times each of the others. In a
// row these bytes are replaced by their WEIGHTS, so that a product includes the column's h.

constexpr int HIGH_WEIGHT = 127, GREATEST_TERM = (LENGTH_BYTES - 1) * 127 * HIGH_WEIGHT;
constexpr u32 LENGTH_BITS = ~0u << 8 * (4 - LENGTH_BYTES), WEIGHTS = (1u << 24 | HIGH_WEIGHT * 0x10101) & LENGTH_BITS;

// The position in a slot that holds no subsequence.
constexpr u32 NO_SUBSEQUENCE = 0;

// Vectors are stored in groups of 8 slots, interleaved in *quads* of 16 bytes. Returns the index of
// one quad of a slot.
__device__ __forceinline__ u64 quad_place(u64 slot, int quad) { return slot / 8 * (DIMENSIONS / 2) + quad * 8 + slot % 8; }

__device__ __forceinline__ u32 with_weights(u32 last_word) { return (last_word & ~LENGTH_BITS) | WEIGHTS; }

// The values of a row that its products are tested against.
struct __align__(8) Terms {
  int product_threshold, length;
};

// A subsequence's *place* is its coefficients on the four strongest cosines, times PLACE_SCALE, in
// a signed byte each. A stored place is within PLACE_ERROR of the true one along each axis.
constexpr float PLACE_SCALE = 127, PLACE_ERROR = 0.7f;

// A summary of TILE consecutive slots.
struct Tile {
  int product_threshold;      // the least
  int shortfall;  // the most by which a length term exceeds what its bytes hold
  float radius;   // the greatest, in the scale of places; negative if the slots are empty
  u32 low, high;  // the bounding box of their places

  // Whether a pair from the two tiles could be within the radius of either.
  __device__ __forceinline__ bool meets(const Tile& other) const {
    float squares = 0;
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) {
      const int gap = max((signed char)(low >> shift) - (signed char)(other.high >> shift),
                          (signed char)(other.low >> shift) - (signed char)(high >> shift));
      const float least = fmaxf(gap - 2 * PLACE_ERROR, 0);
      squares = fmaf(least, least, squares);
    }
    const float reach = fmaxf(radius, other.radius);
    return fminf(radius, other.radius) >= 0 && squares <= reach * reach;
  }
};
