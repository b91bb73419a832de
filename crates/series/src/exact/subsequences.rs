//! A series, prepared for comparing its subsequences.

use std::ops::Range;

use fearless_simd::Level;
use finecomb_core::{Context, Result, prefetch, with_huge_pages};
use rayon::prelude::*;

use super::normalization::{Extremes, Normalization};
use crate::data::{Options, PADDING, by_position};

/// About this many positions are prepared together, so that their extremes stay in the cache.
const STRETCH: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The subsequence contains a missing value, or is left out for another reason. It is never
    /// matched.
    Gap,
    /// Its samples are equal, or the options make it count as if they were.
    Constant,
    Varying,
}

impl Kind {
    /// The kind of a subsequence with these extremes and no gap.
    fn of(extremes: Extremes) -> Self {
        if extremes.low == extremes.high { Self::Constant } else { Self::Varying }
    }
}

pub(crate) struct Subsequences {
    /// The number of points in a subsequence.
    pub window: usize,
    /// The samples by position. A gap repeats the sample before it, so that it makes no spike.
    pub samples: Vec<f64>,
    pub kinds: Vec<Kind>,
    pub summary: Summary,
    /// The only positions that have a z-normalisation, if not all do.
    prepared: Option<Vec<Range<usize>>>,
}

/// The statistics of each subsequence's samples.
pub(crate) enum Summary {
    Normalized(Vec<Normalization>),
    Raw(Vec<Extremes>),
}

impl Subsequences {
    /// `series` must be at least as long as the window.
    pub fn new(series: &[f64], options: &Options, level: Level, context: &Context) -> Result<Self> {
        Self::in_part(series, options, level, context, None, |_, _| Ok(None))
    }

    /// Like [`new`](Self::new), for a search that reads only any positions `needed`. The others may not
    /// be [prepared](Self::is_prepared). `normalize` may give all z-normalisations in place of the host,
    /// from the padded samples and the number of positions.
    pub fn in_part(
        series: &[f64],
        options: &Options,
        level: Level,
        context: &Context,
        needed: Option<Vec<Range<usize>>>,
        normalize: impl FnOnce(&[f64], usize) -> Result<Option<Vec<Normalization>>>,
    ) -> Result<Self> {
        let (length, marks) =
            (options.window, options.marked_constant[0].as_deref().unwrap_or_default());
        let has_gaps = series.par_iter().with_min_len(1 << 14).any(|value| !value.is_finite());
        let samples = padded_without_gaps(series, has_gaps);
        let (count, flattens) =
            (samples.len() - length, options.noise_floor > 0.0 || !marks.is_empty());
        let prepared = needed.filter(|_| options.normalize && !flattens);
        let mut kinds = by_position(count, |_| Kind::Gap);
        let stretch = length * STRETCH.div_ceil(length);
        // Writes the extremes and the kinds of a stretch.
        let measure = |number: usize, extremes: &mut [Extremes], kinds: &mut [Kind]| {
            sliding_extremes(&samples[number * stretch..], length, extremes);
            for ((kind, &extremes), position) in
                kinds.iter_mut().zip(&*extremes).zip(number * stretch..)
            {
                if (PADDING..count - PADDING).contains(&position) {
                    *kind = Kind::of(extremes);
                }
            }
        };
        let stretches = kinds.par_chunks_mut(stretch).enumerate();
        let summary = if options.normalize {
            let given = normalize(&samples, count)?;
            let is_given = given.is_some();
            // Memory that stays zero is never touched.
            let mut all = given.unwrap_or_else(|| with_huge_pages(bytemuck::zeroed_vec(count)));
            let each = stretches.zip(all.par_chunks_mut(stretch));
            each.try_for_each_init(Vec::new, |extremes, ((number, kinds), normalizations)| {
                let own = number * stretch..number * stretch + kinds.len();
                extremes.resize(own.len(), Extremes::NONE);
                measure(number, extremes, kinds);
                let overlaps = |it: &Range<usize>| it.start < own.end && own.start < it.end;
                let is_needed = prepared.as_ref().is_none_or(|all| all.iter().any(overlaps));
                if is_given || !is_needed {
                    return Ok(());
                }
                let each =
                    normalizations.par_iter_mut().zip(&*extremes).zip(own).with_min_len(1 << 10);
                each.try_for_each(|((normalization, &extremes), position)| {
                    *normalization =
                        Normalization::of(level, &samples[position..][..length], extremes);
                    context.check()
                })
            })?;
            Summary::Normalized(all)
        } else {
            let mut all = by_position(count, |_| Extremes::NONE);
            let each = stretches.zip(all.par_chunks_mut(stretch));
            each.for_each(|((number, kinds), extremes)| measure(number, extremes, kinds));
            Summary::Raw(all)
        };
        if has_gaps {
            let mut since_gap = 0;
            for (last, value) in series.iter().enumerate() {
                since_gap = if value.is_finite() { since_gap + 1 } else { 0 };
                if since_gap < length && last + 1 >= length {
                    kinds[PADDING + last + 1 - length] = Kind::Gap;
                }
            }
        }
        context.check()?;
        if let Summary::Normalized(normalizations) = &summary
            && flattens
        {
            for (index, (kind, normalization)) in
                kinds.iter_mut().zip(normalizations).skip(PADDING).enumerate()
            {
                let is_flat =
                    marks.get(index) == Some(&true) || normalization.is_below_floor(options);
                if is_flat && *kind == Kind::Varying {
                    *kind = Kind::Constant;
                }
            }
        }
        Ok(Self { window: length, samples, kinds, summary, prepared })
    }

    /// A series that grows by [`push`](Self::push), with no padding.
    pub fn empty(options: &Options) -> Self {
        let summary = if options.normalize {
            Summary::Normalized(Vec::new())
        } else {
            Summary::Raw(Vec::new())
        };
        Self {
            window: options.window,
            samples: Vec::new(),
            kinds: Vec::new(),
            summary,
            prepared: None,
        }
    }

    /// Adds a sample, and the subsequence that it completes, if any. `kind_at_most` can force that
    /// to be a gap or constant.
    pub fn push(&mut self, value: f64, kind_at_most: Kind, options: &Options, level: Level) {
        let before = self.samples.last().copied().unwrap_or(0.0);
        self.samples.push(if value.is_finite() { value + 0.0 } else { before });
        let Some(position) = self.samples.len().checked_sub(self.window) else { return };
        let samples = &self.samples[position..];
        let extremes = samples.iter().copied().fold(Extremes::NONE, Extremes::with);
        let mut kind = Kind::of(extremes);
        match &mut self.summary {
            Summary::Normalized(normalizations) => {
                let normalization = Normalization::of(level, samples, extremes);
                if kind_at_most == Kind::Constant || normalization.is_below_floor(options) {
                    kind = Kind::Constant;
                }
                normalizations.push(normalization);
            }
            Summary::Raw(all) => all.push(extremes),
        }
        self.kinds.push(if kind_at_most == Kind::Gap { Kind::Gap } else { kind });
    }

    /// Drops the first `count` positions, which renumbers the others.
    pub fn forget(&mut self, count: usize) {
        self.samples.drain(..count);
        self.kinds.drain(..count);
        match &mut self.summary {
            Summary::Normalized(normalizations) => drop(normalizations.drain(..count)),
            Summary::Raw(extremes) => drop(extremes.drain(..count)),
        }
    }

    /// The positions of the series' subsequences, without the padding.
    pub fn positions(&self) -> Range<usize> {
        PADDING..self.kinds.len() - PADDING
    }

    /// The positions of one kind, in order.
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> {
        self.positions().filter(move |&position| self.kinds[position] == kind)
    }

    /// The number of positions of one kind, counted on all threads.
    pub fn count(&self, kind: Kind) -> usize {
        let count = |kinds: &[Kind]| kinds.iter().filter(|&&it| it == kind).count();
        self.kinds[self.positions()].par_chunks(1 << 16).map(count).sum()
    }

    /// The positions that count as constant although their samples differ.
    pub fn flattened(&self) -> impl Iterator<Item = usize> {
        self.of_kind(Kind::Constant).filter(|&position| match &self.summary {
            Summary::Normalized(normalizations) => normalizations[position].inverse_norm > 0.0,
            Summary::Raw(_) => false,
        })
    }

    pub fn at(&self, position: usize) -> &[f64] {
        &self.samples[position..position + self.window]
    }

    /// Asks for what an exact distance reads at `position`, if the window is short.
    #[inline(always)]
    pub fn prefetch(&self, position: usize) {
        prefetch(&self.samples, position, self.window.min(32));
        prefetch(&self.kinds, position, 1);
        if let Summary::Normalized(normalizations) = &self.summary {
            prefetch(normalizations, position, 1);
        }
    }

    /// Whether exact distances can use `position`.
    pub fn is_prepared(&self, position: usize) -> bool {
        self.prepared.as_ref().is_none_or(|all| all.iter().any(|range| range.contains(&position)))
    }

    pub fn is_normalized(&self) -> bool {
        matches!(self.summary, Summary::Normalized(_))
    }
}

/// The samples with padding, and with gaps filled. There is one extra sample, so that the
/// recurrence can step from the last position too.
fn padded_without_gaps(series: &[f64], has_gaps: bool) -> Vec<f64> {
    // Adding zero turns -0 into 0, so equal subsequences have equal bits.
    let nearest = |at: usize| series[at.saturating_sub(PADDING).min(series.len() - 1)] + 0.0;
    let mut samples = by_position(series.len() + 2 * PADDING + 1, nearest);
    if has_gaps {
        let mut last = samples.iter().copied().find(|value| value.is_finite()).unwrap_or(0.0);
        for sample in &mut samples {
            if sample.is_finite() {
                last = *sample;
            }
            *sample = last;
        }
    }
    samples
}

/// Writes the extremes of the first subsequences, in linear time. The samples are cut into blocks of
/// `length`, so that a subsequence is a suffix of one block and a prefix of the next.
fn sliding_extremes(samples: &[f64], length: usize, all: &mut [Extremes]) {
    for (block, subsequences) in all.chunks_mut(length).enumerate() {
        let (this, next) = samples[block * length..].split_at(length);
        let mut running = Extremes::NONE;
        for (offset, &sample) in this.iter().enumerate().rev() {
            running = running.with(sample);
            if let Some(extremes) = subsequences.get_mut(offset) {
                *extremes = running;
            }
        }
        running = Extremes::NONE;
        for (extremes, &sample) in subsequences[1..].iter_mut().zip(next) {
            running = running.with(sample);
            *extremes = extremes.union(running);
        }
    }
}
