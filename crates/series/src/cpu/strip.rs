//! A tile's own copy of the limits of its rows or its columns.

use crate::nearest::Nearest;
use crate::recurrence::Recurrence;

/// The steps that share one limit.
pub(super) const BLOCK: usize = 8;

/// The loosest of the limits and slacks of some windows.
#[derive(Clone, Copy)]
pub(super) struct Loosest {
    pub limit: f64,
    pub slack: f64,
    /// Whether a segment starts at any of them.
    pub restart: bool,
}

impl Loosest {
    const NONE: Self = Self { limit: f64::NEG_INFINITY, slack: f64::NEG_INFINITY, restart: false };

    fn union(self, other: Self) -> Self {
        Self {
            limit: larger(self.limit, other.limit),
            slack: larger(self.slack, other.slack),
            restart: self.restart | other.restart,
        }
    }
}

/// One instruction, where `f64::max` needs several to pass over NaN.
#[inline(always)]
pub(super) fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Consecutive rows or columns, which may reach beyond the padding.
pub(super) struct Strip {
    /// The limit of each; -∞ where it seeks nothing.
    pub limits: Vec<f64>,
    /// For each block of steps, the loosest of the windows that it touches.
    pub blocks: Vec<Loosest>,
}

impl Strip {
    /// Covers `steps` steps from the position `first`, each of which touches `reach` more windows.
    /// The window at position 0 has the list `lists`; the limits hold from `diagonal` on.
    pub fn new(
        recurrence: &Recurrence,
        (nearest, lists, diagonal): (&Nearest, Option<usize>, i64),
        first: i64,
        steps: usize,
        reach: usize,
    ) -> Self {
        let span = 1 + reach.div_ceil(BLOCK);
        let groups = steps.div_ceil(BLOCK) + span - 1;
        let mut limits = vec![f64::NEG_INFINITY; groups * BLOCK];
        let mut loosest = vec![Loosest::NONE; groups];
        let end = recurrence.slack.len().min((first + limits.len() as i64).max(0) as usize);
        for position in first.max(0) as usize..end {
            let offset = (position as i64 - first) as usize;
            let slack = recurrence.slack[position];
            if let Some(lists) = lists.filter(|_| slack >= 0.0) {
                limits[offset] = nearest.limit_from(lists + position, diagonal);
            }
            let window =
                Loosest { limit: limits[offset], slack, restart: recurrence.restart[position] };
            loosest[offset / BLOCK] = loosest[offset / BLOCK].union(window);
        }
        let blocks = loosest
            .windows(span)
            .map(|groups| groups.iter().copied().fold(Loosest::NONE, Loosest::union));
        Self { limits, blocks: blocks.collect() }
    }
}
