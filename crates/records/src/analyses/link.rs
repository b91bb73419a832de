//! Linking two sets.

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;

use finecomb_core::{Context, Error, Result, Run, Searched, choose};
use rayon::prelude::*;

use crate::analyses::matching::greedy;
use crate::data::filters::Filters;
use crate::data::set::Set;
use crate::exact::scan::{Entry, Scan, discard};
use crate::exact::score::Threshold;
use crate::search::Search;

/// Which of the passing pairs are links.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Takes the pairs by falling Dice, and links each pair whose records are both still free.
    /// Ordered by `a`.
    #[default]
    OneToOne,
    /// The best `b` of each `a`, the lowest if tied. Ordered by `a`.
    Best,
    /// Every pair, by falling Dice, then `a`, then `b`.
    Pairs,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OneToOne => "one-to-one",
            Self::Best => "best",
            Self::Pairs => "pairs",
        })
    }
}

impl FromStr for Mode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        choose(
            "the mode",
            text,
            &[
                (Self::OneToOne, &["one-to-one"]),
                (Self::Best, &["best"]),
                (Self::Pairs, &["pairs"]),
            ],
        )
    }
}

/// What [`link`] looks for.
#[derive(Clone, Debug)]
pub struct LinkOptions {
    threshold: Threshold,
    mode: Mode,
    k: Option<usize>,
    margins: bool,
}

impl LinkOptions {
    /// One-to-one links that score at least `threshold`.
    pub fn new(threshold: Threshold) -> Self {
        Self { threshold, mode: Mode::default(), k: None, margins: false }
    }

    /// Sets the mode.
    #[must_use]
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// Keeps only the best `k` pairs of each record of `a`, in [`Mode::Pairs`].
    #[must_use]
    pub fn k(self, k: usize) -> Self {
        Self { k: Some(k), ..self }
    }

    /// Also finds [`Links::margins`], at the cost of two more scans.
    #[must_use]
    pub fn margins(self, margins: bool) -> Self {
        Self { margins, ..self }
    }

    /// Fails if the options contradict each other. [`link`] checks this too.
    pub fn check(&self) -> Result<()> {
        match self.k {
            Some(0) => Err(Error::Usage("k must be at least 1".into())),
            Some(_) if self.mode != Mode::Pairs => {
                Err(Error::Usage(format!("k belongs to the mode pairs, not {}", self.mode)))
            }
            _ => Ok(()),
        }
    }
}

/// The links between two sets, with one row for each link.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Links {
    /// The record of the first set.
    pub a: Vec<usize>,
    /// The record of the second set.
    pub b: Vec<usize>,
    /// The double nearest to the pair's exact score.
    pub dice: Vec<f64>,
    /// Each side's runner-up, if asked for.
    pub margins: Option<Margins>,
    /// The number of links that won against an equal score, by a lower record number.
    pub ties: usize,
    /// The kernel that ran.
    pub kernel: String,
}

/// For each link, the best score of each of its records with any other record, whether or not that
/// passes the threshold; NaN if there is no other record to compare with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Margins {
    /// The runner-up of the link's `a`.
    pub a_runner_up: Vec<f64>,
    /// The runner-up of the link's `b`.
    pub b_runner_up: Vec<f64>,
}

/// Compares each record of `a` with each record of `b`, and returns the links.
pub fn link(a: &Filters, b: &Filters, options: &LinkOptions, run: &Run) -> Result<Links> {
    link_or_shard(a, b, options, run)?.whole()
}

/// Like [`link`], for a run that may be one shard of the search.
pub fn link_or_shard(
    a: &Filters,
    b: &Filters,
    options: &LinkOptions,
    run: &Run,
) -> Result<Searched<Links>> {
    options.check()?;
    let context = Context::new(run)?;
    link_sets(&Search::new(&[a, b], &context)?, options)
}

pub(crate) fn link_sets(search: &Search, options: &LinkOptions) -> Result<Searched<Links>> {
    let (a, b) = (&search.sets[0], &search.sets[1]);
    let scan = |depth| search.run(Scan::new(a, b, options.threshold, depth));
    let found = match options.mode {
        Mode::OneToOne => greedy(search, options.threshold)?.map(|found| (found.links, found.ties)),
        Mode::Best => scan(2)?.map(|lists| {
            let tied = |list: &&Vec<Entry>| matches!(list[..], [x, y] if x.score == y.score);
            let best = lists.par_iter().enumerate();
            let best = best.filter_map(|(a, list)| Some((a as u32, *list.first()?)));
            let found =
                search.context.install(|| (best.collect(), lists.par_iter().filter(tied).count()));
            discard(lists, search.context);
            found
        }),
        Mode::Pairs => {
            scan(options.k.unwrap_or(usize::MAX))?.map(|lists| (ranked(lists, search.context), 0))
        }
    };
    let Searched::Whole((links, ties)) = found else { return Ok(Searched::Shard) };
    if ties > 0 {
        search.context.warn(&format!(
            "a tie decided {ties} of the {} links: another record scored the same, and the lower \
             record number won",
            links.len()
        ));
    }
    let dice = links.iter().map(|(_, entry)| entry.score.dice()).collect();
    let (of_a, of_b): (Vec<_>, Vec<_>) =
        links.into_iter().map(|(a, entry)| (a as usize, entry.b as usize)).unzip();
    let margins = options.margins.then(|| {
        Ok(Margins {
            a_runner_up: runners_up(search, (a, &of_a), (b, &of_b))?,
            b_runner_up: runners_up(search, (b, &of_b), (a, &of_a))?,
        })
    });
    let margins = margins.transpose()?;
    Ok(Searched::Whole(Links { a: of_a, b: of_b, dice, margins, ties, kernel: search.kernel() }))
}

/// Sorts the entries of all rows by falling score, then `a`, then `b`.
pub(crate) fn ranked(lists: Vec<Vec<Entry>>, context: &Context) -> Vec<(u32, Entry)> {
    let mut pairs = Vec::with_capacity(lists.iter().map(Vec::len).sum());
    for (a, list) in (0..).zip(lists) {
        pairs.extend(list.into_iter().map(|entry| (a, entry)));
    }
    context.install(|| {
        pairs.par_sort_unstable_by_key(|&(a, entry)| (Reverse(entry.score), a, entry.b))
    });
    pairs
}

/// The best score of each of `records` with a record of `other` that is not its partner.
fn runners_up(
    search: &Search,
    (set, records): (&Set, &[usize]),
    (other, partners): (&Set, &[usize]),
) -> Result<Vec<f64>> {
    let mut rows: Vec<_> = records.iter().map(|&record| record as u32).collect();
    rows.sort_unstable();
    rows.dedup();
    let lists = search
        .run_further(Scan::new(set, other, Threshold::ZERO, 2).among(&rows, &other.records))?;
    let runner_up = |(&record, &partner): (&usize, &usize)| {
        let list = &lists[rows.partition_point(|&row| (row as usize) < record)];
        list.iter().find(|entry| entry.b as usize != partner).map_or(f64::NAN, |x| x.score.dice())
    };
    Ok(records.iter().zip(partners).map(runner_up).collect())
}
