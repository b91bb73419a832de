//! The recurrence laid out for kernels that take the matrix a row at a time: streams, and several
//! columns.
//!
//! Each position holds the terms of the step *into* it, so nothing depends on later samples and the
//! series can grow. A kernel keeps a sum for each of some neighbouring diagonals,
//! [advances](RowRecurrence::advance) them to the next row, and [bounds](Cells::bounds) the scores.

use std::ops::Range;

use fearless_simd::{Level, f64x8, prelude::*};
use fearless_simd_macros::simd;

use super::error_model::ErrorModel;
use super::recurrence::{
    NormalizedSegment, RawScale, RawSegment, covariance, normalized_terms, sum_of_squares,
};
use crate::data::Options;
use crate::exact::{
    ExactDistance, Extremes, Kind, Normalization, Subsequences, Summary, exact_distance,
    minkowski_distance, raw_key,
};

/// The number of cells in one vector.
pub(crate) const LANES: usize = 8;

/// The error of a subsequence whose scores have no bound. The sum of two such errors is finite.
pub(crate) const UNBOUNDED: f64 = f64::MAX / 4.0;

/// Raw samples keep their scale, since those of a stream are not known in advance.
const UNSCALED: RawScale = RawScale::new(1.0);

/// One series with its recurrence. Every array is indexed by position.
pub(crate) struct RowRecurrence {
    pub subsequences: Subsequences,
    /// Z-normalised: df and dg. Raw: the sample that left the subsequence and the one that entered.
    terms: [Vec<f64>; 2],
    /// Z-normalised: 1 over the norm of the centred subsequence, or 0 if it does not vary.
    weight: Vec<f64>,
    /// What the subsequence adds to a score: infinity for a gap, 1/2 if it is z-normalised and varies.
    base: Vec<f64>,
    /// The subsequence's part of a pair's error bound: a factor if z-normalised, and otherwise a term.
    error: Vec<f64>,
    frames: Vec<Frame>,
    /// The columns at which sums are recomputed, in order: where segments start, and every
    /// `max_steps` between.
    restart_columns: Vec<usize>,
    /// The number of positions since the last restart column.
    since_restart: usize,
    /// The current segment, once one has started. The sums are FP64, so it may rise far.
    normalized_segment: Option<NormalizedSegment<200>>,
    raw_segment: Option<RawSegment>,
    model: ErrorModel,
    /// The p of a raw distance's norm.
    power: f64,
}

/// The arrays and constants of a [`RowRecurrence`].
pub(crate) struct RowArrays<'a> {
    /// The samples, the two terms, the weight, the base and the error.
    pub values: [&'a [f64]; 6],
    pub frames: &'a [Frame],
    /// The fraction of a raw score that adds to its error bound.
    pub raw_error: f64,
    /// Raw samples are clipped at this magnitude.
    pub ceiling: f64,
    /// A sum must be recomputed after this many steps.
    pub max_steps: usize,
}

/// What is needed to recompute a sum from a subsequence's samples. `by_row.cuh` has the same layout.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Frame {
    /// The scale of the subsequence's segment; 0 before the first segment.
    scale: f64,
    /// The subsequence's mean less its first sample, in that scale.
    mean: f64,
    starts_segment: bool,
}

/// The values of all arrays at one position.
#[derive(Default)]
struct Step {
    terms: [f64; 2],
    weight: f64,
    base: f64,
    error: f64,
    frame: Frame,
}

impl RowRecurrence {
    pub fn new(subsequences: Subsequences, options: &Options) -> Self {
        let raw_scale = (!subsequences.is_normalized()).then_some(UNSCALED);
        let mut recurrence = Self {
            model: ErrorModel::with_scale(subsequences.window, raw_scale),
            subsequences,
            terms: Default::default(),
            weight: Vec::new(),
            base: Vec::new(),
            error: Vec::new(),
            frames: Vec::new(),
            restart_columns: Vec::new(),
            since_restart: 0,
            normalized_segment: None,
            raw_segment: None,
            power: options.power,
        };
        recurrence.catch_up();
        recurrence
    }

    /// Extends the arrays to all that has been added to [`subsequences`](Self::subsequences).
    pub fn catch_up(&mut self) {
        let ([df, dg], added) =
            (&mut self.terms, self.subsequences.kinds.len() - self.frames.len());
        for values in [df, dg, &mut self.weight, &mut self.base, &mut self.error] {
            values.reserve(added);
        }
        self.frames.reserve(added);
        for position in self.frames.len()..self.subsequences.kinds.len() {
            let kind = self.subsequences.kinds[position];
            let step = match &self.subsequences.summary {
                Summary::Normalized(all) => self.normalized_step(position, kind, all[position]),
                Summary::Raw(all) => self.raw_step(position, kind, all[position]),
            };
            self.since_restart += 1;
            if step.frame.starts_segment || self.since_restart == self.model.max_steps {
                self.restart_columns.push(position);
                self.since_restart = 0;
            }
            self.terms[0].push(step.terms[0]);
            self.terms[1].push(step.terms[1]);
            self.weight.push(step.weight);
            self.base.push(if kind == Kind::Gap { f64::INFINITY } else { step.base });
            self.error.push(step.error);
            self.frames.push(step.frame);
        }
    }

    fn normalized_step(&mut self, position: usize, kind: Kind, own: Normalization) -> Step {
        let varies = kind == Kind::Varying;
        let (starts_segment, segment) = match &mut self.normalized_segment {
            Some(segment) => (segment.enter(&own, varies), segment),
            // Leading gaps and equal samples tell nothing of the amplitude, and their sums are 0.
            None if kind == Kind::Gap || own.inverse_norm == 0.0 => return Step::default(),
            none => (true, none.insert(NormalizedSegment::new(&own))),
        };
        let scale = segment.scale();
        let frame = Frame { scale, mean: own.mean_in(scale), starts_segment };
        let mut step = Step { frame, ..Step::default() };
        if varies {
            (step.weight, step.base) = (1.0 / own.norm_in(scale), 0.5);
            step.error = self.model.normalized_error(segment.peak_ratio(&own)).sqrt();
        }
        if !starts_segment {
            let means = [self.frames[position - 1].mean, frame.mean];
            step.terms = normalized_terms(&self.subsequences, position - 1, scale, means);
        }
        step
    }

    fn raw_step(&mut self, position: usize, kind: Kind, own: Extremes) -> Step {
        let (starts_segment, segment) = match &mut self.raw_segment {
            Some(segment) => (segment.enter(own, kind != Kind::Gap), segment),
            None if kind == Kind::Gap => return Step::default(),
            none => (true, none.insert(RawSegment::new(own, UNSCALED))),
        };
        // The recurrence says nothing about a distance in another norm.
        let error = if self.power == 2.0 { self.model.raw_error(segment, own) } else { UNBOUNDED };
        let Subsequences { samples, window, .. } = &self.subsequences;
        Step {
            terms: [position - 1, position + window - 1].map(|at| UNSCALED.apply(samples[at])),
            error: error.min(UNBOUNDED),
            frame: Frame { starts_segment, ..Frame::default() },
            ..Step::default()
        }
    }

    /// What a device needs to repeat the recurrence.
    pub fn arrays(&self) -> RowArrays<'_> {
        let [df, dg] = &self.terms;
        RowArrays {
            values: [&self.subsequences.samples, df, dg, &self.weight, &self.base, &self.error],
            frames: &self.frames,
            raw_error: self.model.unit_error,
            ceiling: UNSCALED.ceiling,
            max_steps: self.model.max_steps,
        }
    }

    /// Makes all scores of the subsequence at `position` infinite.
    pub fn leave_out(&mut self, position: usize) {
        self.base[position] = f64::INFINITY;
    }

    pub fn is_left_out(&self, position: usize) -> bool {
        self.base[position] == f64::INFINITY
    }

    /// Drops the first `count` positions, which renumbers the others.
    pub fn forget(&mut self, count: usize) {
        self.subsequences.forget(count);
        let [df, dg] = &mut self.terms;
        for values in [df, dg, &mut self.weight, &mut self.base, &mut self.error] {
            values.drain(..count);
        }
        self.frames.drain(..count);
        self.restart_columns.retain(|&column| column >= count);
        self.restart_columns.iter_mut().for_each(|column| *column -= count);
    }

    /// Moves `sums` a step down their diagonals: to `row`, and the columns from `first` on. With
    /// `recompute`, their old values are ignored. `visit` gets the index of each vector of cells,
    /// and the lower bounds of their scores.
    #[inline(always)]
    pub fn advance<S: Simd>(
        &self,
        simd: S,
        (row, first): (usize, usize),
        sums: &mut [f64],
        recompute: bool,
        mut visit: impl FnMut(usize, f64x8<S>),
    ) {
        let columns = first..first + sums.len();
        let later = &self.restart_columns[self.restart_columns.partition_point(|&at| at < first)..];
        let restarts = later.iter().take_while(|&&column| column < columns.end);
        let recompute = recompute || self.frames[row].starts_segment;
        let cells = self.cells(simd, row, columns.clone());
        if recompute {
            for (sum, column) in sums.iter_mut().zip(columns.clone()) {
                *sum = direct_sum(simd, self, row, column);
            }
        }
        let vectors = sums.as_chunks_mut().0;
        if !recompute && restarts.clone().next().is_none() {
            // Making the kind of distance a constant gives each kind a loop with no branch.
            return match cells.raw_error {
                None => Cells { raw_error: None, ..cells }.sweep(vectors, visit),
                Some(fraction) => {
                    Cells { raw_error: Some(fraction), ..cells }.sweep(vectors, visit)
                }
            };
        }
        if !recompute {
            for (vector, sums) in vectors.iter_mut().enumerate() {
                cells.step(vector, sums);
            }
            for &column in restarts {
                vectors.as_flattened_mut()[column - first] = direct_sum(simd, self, row, column);
            }
        }
        for (vector, sums) in vectors.iter().enumerate() {
            visit(vector, cells.bounds(vector, f64x8::load_array_ref(simd, sums))[0]);
        }
    }

    /// The cells of `row` in `columns`, whose number is a multiple of [`LANES`].
    #[inline(always)]
    pub fn cells<'a, S: Simd>(
        &'a self,
        simd: S,
        row: usize,
        columns: Range<usize>,
    ) -> Cells<'a, S> {
        let operand = |values: &'a [f64]| Operand {
            row: values[row],
            columns: values[columns.clone()].as_chunks().0,
        };
        Cells {
            simd,
            terms: [operand(&self.terms[0]), operand(&self.terms[1])],
            weight: operand(&self.weight),
            base: operand(&self.base),
            error: operand(&self.error),
            raw_error: (!self.subsequences.is_normalized()).then_some(self.model.unit_error),
        }
    }

    /// The exact distance between two subsequences, neither of which may be a gap.
    pub fn exact_distance(&self, level: Level, i: usize, j: usize) -> ExactDistance {
        if self.power == 2.0 || self.subsequences.is_normalized() {
            return exact_distance(level, &self.subsequences, i, &self.subsequences, j);
        }
        let distance =
            minkowski_distance(self.subsequences.at(i), self.subsequences.at(j), self.power);
        ExactDistance { key: raw_key(distance), distance }
    }
}

/// Consecutive cells of one row, in vectors.
pub(crate) struct Cells<'a, S> {
    simd: S,
    terms: [Operand<'a>; 2],
    weight: Operand<'a>,
    base: Operand<'a>,
    error: Operand<'a>,
    /// The fraction of a raw score that adds to its error bound.
    raw_error: Option<f64>,
}

/// One array of a [`RowRecurrence`]: its value for the row, and its values for the columns.
struct Operand<'a> {
    row: f64,
    columns: &'a [[f64; LANES]],
}

impl<S: Simd> Cells<'_, S> {
    /// The lower and the upper bounds of the scores of one vector of cells, from their sums. Both
    /// are infinite for a gap, and exact for a z-normalised constant subsequence.
    #[inline(always)]
    pub fn bounds(&self, vector: usize, sums: f64x8<S>) -> [f64x8<S>; 2] {
        let base = self.load(&self.base, vector) + self.base.row;
        let error = self.load(&self.error, vector);
        let (score, margin) = match self.raw_error {
            None => {
                let weight = self.load(&self.weight, vector);
                ((sums * -self.weight.row).mul_add(weight, base), error * self.error.row)
            }
            Some(fraction) => (sums + base, sums.abs().mul_add(fraction, error + self.error.row)),
        };
        [score - margin, score + margin]
    }

    /// Steps and visits all vectors in one pass.
    #[inline(always)]
    fn sweep(&self, sums: &mut [[f64; LANES]], mut visit: impl FnMut(usize, f64x8<S>)) {
        for vector in 0..sums.len().min(self.base.columns.len()) {
            visit(vector, self.bounds(vector, self.step(vector, &mut sums[vector]))[0]);
        }
    }

    /// Advances the sums of one vector from the row above to this one, and returns them.
    #[inline(always)]
    fn step(&self, vector: usize, sums: &mut [f64; LANES]) -> f64x8<S> {
        let ([a, b], before) = (&self.terms, f64x8::load_array_ref(self.simd, sums));
        let after = if self.raw_error.is_none() {
            self.load(b, vector).mul_add(a.row, self.load(a, vector).mul_add(b.row, before))
        } else {
            let (leaving, entering) = (self.load(a, vector) - a.row, self.load(b, vector) - b.row);
            entering.mul_add(entering, (-leaving).mul_add(leaving, before))
        };
        after.store_array(sums);
        after
    }

    #[inline(always)]
    fn load(&self, operand: &Operand, vector: usize) -> f64x8<S> {
        f64x8::load_array_ref(self.simd, &operand.columns[vector])
    }
}

/// The covariance, or the raw sum of squares, of one cell from its samples.
#[inline(never)]
#[simd]
fn direct_sum<S: Simd>(simd: S, of: &RowRecurrence, row: usize, column: usize) -> f64 {
    let samples = [of.subsequences.at(row), of.subsequences.at(column)];
    if of.subsequences.is_normalized() {
        let scales = [of.frames[row].scale, of.frames[column].scale];
        return covariance(simd, samples, scales, of.frames[row].mean);
    }
    sum_of_squares(
        simd,
        samples,
        #[inline(always)]
        |x| x.max(-UNSCALED.ceiling).min(UNSCALED.ceiling),
    )
}
