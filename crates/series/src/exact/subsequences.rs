//! A series, prepared for comparing its subsequences.

use std::ops::Range;

use fearless_simd::Level;
use finecomb_core::{Context, Result, prefetch};
use rayon::prelude::*;

use super::normalization::{Extremes, Normalization};
use crate::data::{Options, PADDING, by_position};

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
}

/// The statistics of each subsequence's samples.
pub(crate) enum Summary {
    Normalized(Vec<Normalization>),
    Raw(Vec<Extremes>),
}

impl Subsequences {
    /// `series` must be at least as long as the window.
    pub fn new(series: &[f64], options: &Options, level: Level, context: &Context) -> Result<Self> {
        Self::with_help(series, options, level, context, |_, _| Ok(None))
    }

    /// Like [`new`](Self::new). `normalize` may give the z-normalisations in place of the host, from
    /// the padded samples and the number of positions.
    pub fn with_help(
        series: &[f64],
        options: &Options,
        level: Level,
        context: &Context,
        normalize: impl FnOnce(&[f64], usize) -> Result<Option<Vec<Normalization>>>,
    ) -> Result<Self> {
        let length = options.window;
        let has_gaps = series.par_iter().with_min_len(1 << 14).any(|value| !value.is_finite());
        let samples = padded_without_gaps(series, has_gaps);
        let extremes = sliding_extremes(&samples, length);
        let own = PADDING..extremes.len() - PADDING;
        let mut kinds = by_position(extremes.len(), |position| match own.contains(&position) {
            true => Kind::of(extremes[position]),
            false => Kind::Gap,
        });
        if has_gaps {
            let mut since_gap = 0;
            for (last, value) in series.iter().enumerate() {
                since_gap = if value.is_finite() { since_gap + 1 } else { 0 };
                if since_gap < length && last + 1 >= length {
                    kinds[PADDING + last + 1 - length] = Kind::Gap;
                }
            }
        }
        let summary = if !options.normalize {
            Summary::Raw(extremes)
        } else if let Some(normalizations) = normalize(&samples, extremes.len())? {
            Summary::Normalized(normalizations)
        } else {
            Summary::Normalized(by_position(extremes.len(), |position| match context.check() {
                Ok(()) => {
                    Normalization::of(level, &samples[position..][..length], extremes[position])
                }
                Err(_) => Normalization::default(),
            }))
        };
        context.check()?;
        let marks = options.marked_constant[0].as_deref().unwrap_or_default();
        if let Summary::Normalized(normalizations) = &summary
            && (options.noise_floor > 0.0 || !marks.is_empty())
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
        Ok(Self { window: length, samples, kinds, summary })
    }

    /// A series that grows by [`push`](Self::push), with no padding.
    pub fn empty(options: &Options) -> Self {
        let summary = if options.normalize {
            Summary::Normalized(Vec::new())
        } else {
            Summary::Raw(Vec::new())
        };
        Self { window: options.window, samples: Vec::new(), kinds: Vec::new(), summary }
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

/// The extremes of each subsequence, in linear time. The samples are cut into blocks of `length`,
/// so that a subsequence is a suffix of one block and a prefix of the next.
fn sliding_extremes(samples: &[f64], length: usize) -> Vec<Extremes> {
    let mut all = by_position(samples.len() - length, |_| Extremes::NONE);
    all.par_chunks_mut(length).enumerate().for_each(|(block, subsequences)| {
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
    });
    all
}
