// The FP64 recurrence of bounds/by_row.rs. Each position holds the terms of the step into it.
//
// Macro: NORMALIZED, 0 or 1.

constexpr double UNBOUNDED = 0x1p1021;  // no bounded score comes near it

struct Frame {
  double scale, mean;
  bool starts_segment;
};

struct Bounds {
  double lower, upper;
};

__device__ __forceinline__ double stepped(double sum, double2 row, double2 column) {
  if (NORMALIZED) return fma(column.y, row.x, fma(column.x, row.y, sum));
  const double leaving = column.x - row.x, entering = column.y - row.y;
  return fma(entering, entering, fma(-leaving, leaving, sum));
}

struct RowRecurrence {
  const double *samples, *terms[2], *weight, *base, *error;
  const Frame* frames;
  double raw_error, ceiling;
  int window, max_steps;

  __device__ __forceinline__ double2 terms_at(int position) const { return {__ldg(terms[0] + position), __ldg(terms[1] + position)}; }

  // The covariance, or the raw sum of squares, of one cell from its samples.
  __device__ __forceinline__ double direct_sum(int row, int column) const {
    const double *x = samples + row, *y = samples + column;
    const double x_scale = frames[row].scale, x_first = __ldg(x) * x_scale, x_mean = frames[row].mean;
    const double y_scale = frames[column].scale, y_first = __ldg(y) * y_scale;
    double sum = 0;
#pragma unroll 8
    for (int t = 0; t < window; t++) {
      if (NORMALIZED) {
        sum = fma(fma(__ldg(x + t), x_scale, -x_first) - x_mean, fma(__ldg(y + t), y_scale, -y_first), sum);
      } else {
        const double difference = fmin(fmax(__ldg(x + t), -ceiling), ceiling) - fmin(fmax(__ldg(y + t), -ceiling), ceiling);
        sum = fma(difference, difference, sum);
      }
    }
    return sum;
  }

  // The sum of a cell, from that of the cell before it on its diagonal.
  __device__ __forceinline__ double advance(double sum, int row, int column) const {
    if (frames[row].starts_segment | frames[column].starts_segment) return direct_sum(row, column);
    return stepped(sum, terms_at(row), terms_at(column));
  }

  // The bounds of a cell's score. Both are infinite for a gap, and exact for a z-normalised constant.
  __device__ __forceinline__ Bounds bounds(double sum, int row, int column) const {
    const double bases = __ldg(base + row) + __ldg(base + column), errors[] = {__ldg(error + row), __ldg(error + column)};
    const double score = NORMALIZED ? fma(sum * -__ldg(weight + row), __ldg(weight + column), bases) : sum + bases;
    const double margin = NORMALIZED ? errors[0] * errors[1] : fma(fabs(sum), raw_error, errors[0] + errors[1]);
    return {score - margin, score + margin};
  }
};

// About the root of a bound, or 0 if that is negative. It is at most 2^-22 of itself too great.
__device__ __forceinline__ float rough_root(float lower) {
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(fmaxf(lower, 0)));
  return root;
}
