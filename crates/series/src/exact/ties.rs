//! Which neighbours a subsequence may have, and which it prefers among equally near ones.

/// The kind of join, which sets the tie rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Join {
    /// Prefers the least `|i - j|` above `exclusion`, then the earlier subsequence. With `sides`,
    /// each subsequence has a list of later neighbours and a list of earlier ones.
    SelfJoin { exclusion: usize, sides: bool },
    /// Prefers the earliest subsequence of the second series.
    AbJoin,
}

impl Join {
    /// The exclusion zone of a self-join.
    pub fn exclusion(self) -> Option<usize> {
        match self {
            Self::SelfJoin { exclusion, .. } => Some(exclusion),
            Self::AbJoin => None,
        }
    }
}

/// The subsequence that a top-k list belongs to, and the sides on which its neighbours may lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Query {
    pub join: Join,
    pub position: usize,
    pub earlier: bool,
    pub later: bool,
}

impl Query {
    /// The query at `position` of a self-join, with neighbours on either side.
    pub fn in_self_join(position: usize, exclusion: usize) -> Self {
        let join = Join::SelfJoin { exclusion, sides: false };
        Self { join, position, earlier: true, later: true }
    }

    /// Among candidates with equal keys, the lowest rank wins.
    pub fn rank(&self, candidate: u32) -> u64 {
        match self.join {
            Join::SelfJoin { .. } => self_join_rank(i64::from(candidate) - self.position as i64),
            Join::AbJoin => candidate.into(),
        }
    }

    /// The diagonal of the query's cell with `candidate`. All cells on later diagonals rank worse.
    pub fn diagonal(&self, candidate: u32) -> i32 {
        let offset = candidate as i32 - self.position as i32;
        if self.join == Join::AbJoin { offset } else { offset.abs() }
    }

    /// Those of the sorted `positions` that the query may have as neighbours, best rank first.
    pub fn preferred(self, positions: &[u32]) -> impl Iterator<Item = u32> {
        let (before, after) = match self.join {
            Join::SelfJoin { exclusion, .. } => {
                let below = |edge: usize| positions.partition_point(|&p| (p as usize) < edge);
                let start =
                    if self.earlier { below(self.position.saturating_sub(exclusion)) } else { 0 };
                let end =
                    below(if self.later { self.position + exclusion + 1 } else { usize::MAX });
                (&positions[..start], &positions[end..])
            }
            Join::AbJoin => (&[][..], positions),
        };
        let (mut before, mut after) =
            (before.iter().rev().copied().peekable(), after.iter().copied().peekable());
        std::iter::from_fn(move || match (before.peek(), after.peek()) {
            (Some(&left), Some(&right)) if self.rank(right) < self.rank(left) => after.next(),
            (Some(_), _) => before.next(),
            (None, _) => after.next(),
        })
    }
}

/// The rank of the candidate `offset` positions after its query: the closest first, then the earlier.
pub(super) fn self_join_rank(offset: i64) -> u64 {
    2 * offset.unsigned_abs() + u64::from(offset > 0)
}
