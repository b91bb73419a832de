//! One search for neighbours: its prepared input, and what is known without a kernel.

use std::sync::OnceLock;

use fearless_simd::Level;
use finecomb_core::{Context, prefetch};

use super::classes::NearClasses;
use crate::bounds::{ErrorModel, Recurrence};
use crate::data::{DiagonalSample, Options, Region, by_position};
use crate::exact::{
    CONSTANT_KEY, Entry, ExactDistance, Join, Key, Kind, Query, Repeats, Subsequences,
    exact_distance,
};

/// What the kernels and the lists of a search read. The rows of the matrix are the queries, and its
/// columns are their candidate neighbours.
pub(crate) struct Search<'a> {
    pub join: Join,
    /// The length of each list.
    pub k: usize,
    pub rows: &'a Subsequences,
    pub columns: &'a Subsequences,
    pub error_model: ErrorModel,
    pub matrix: Region,
    /// In the anytime mode, the only diagonals whose cells may enter a list or tighten a pruning
    /// threshold.
    pub sample: Option<DiagonalSample>,
    /// The positions that kernels may report: the rows' and, unless they are the same, the columns'.
    searched: Vec<Vec<bool>>,
    /// The recurrences, in the same order. Only some kernels need them.
    recurrences: OnceLock<Vec<Recurrence>>,
    /// The constant columns and the varying ones. Only a z-normalised search with constant
    /// subsequences has them.
    columns_by_kind: Option<[Vec<u32>; 2]>,
    /// In a raw self-join only: the classes of equal subsequences, which one searched member
    /// represents.
    pub repeats: Repeats,
    /// The classes of nearly equal columns, which the host searches after the kernels.
    pub near_classes: NearClasses,
    pub level: Level,
}

impl<'a> Search<'a> {
    /// In a self-join, `rows` and `columns` are the same.
    pub fn new(
        rows: &'a Subsequences,
        columns: &'a Subsequences,
        join: Join,
        options: &Options,
        level: Level,
    ) -> Self {
        let k = options.k;
        let exclusion = join.exclusion();
        let has_constants = [rows, columns].iter().any(|series| series.count(Kind::Constant) > 0);
        let columns_of = |kind| columns.of_kind(kind).map(|position| position as u32).collect();
        let matrix = Region::whole(rows.positions().len(), columns.positions().len(), exclusion);
        let sample = DiagonalSample::new(&matrix, options);
        // A subsequence that represents its class would bring in cells from outside a sample.
        let is_whole = sample.is_none();
        let repeats_of =
            |subsequences| if is_whole { Repeats::find(subsequences) } else { Repeats::default() };
        let mut search = Self {
            join,
            k,
            rows,
            columns,
            error_model: ErrorModel::new(rows),
            matrix,
            sample,
            searched: Vec::new(),
            recurrences: OnceLock::new(),
            columns_by_kind: (rows.is_normalized() && has_constants)
                .then(|| [Kind::Constant, Kind::Varying].map(columns_of)),
            repeats: if exclusion.is_some() && !rows.is_normalized() {
                repeats_of(rows)
            } else {
                Repeats::default()
            },
            near_classes: NearClasses::default(),
            level,
        };
        let of_rows = || searched(rows, |position| search.is_redundant_repeat(position));
        search.searched = if exclusion.is_some() {
            vec![of_rows()]
        } else {
            // Of equal candidates, every row prefers the first k.
            let of_columns = || {
                let repeats = repeats_of(columns);
                searched(columns, |position| {
                    let first_unneeded = repeats.class(position).and_then(|class| class.get(k));
                    first_unneeded.is_some_and(|&unneeded| position >= unneeded as usize)
                })
            };
            <[_; 2]>::from(rayon::join(of_rows, of_columns)).into()
        };
        search
    }

    /// Leaves the members of `classes` to the host. It must come before any kernel is prepared.
    pub fn with_near_classes(mut self, classes: NearClasses) -> Self {
        let of_columns = self.searched.last_mut().expect("it has rows");
        classes.left_out().for_each(|position| of_columns[position] = false);
        Self { near_classes: classes, ..self }
    }

    /// Whether kernels have any pair to report.
    pub fn needs_kernels(&self) -> bool {
        self.searched.iter().all(|searched| searched.contains(&true))
    }

    /// The subsequences and the searched positions of the rows and, in an AB-join, of the columns.
    pub fn series(&self) -> impl Iterator<Item = (&'a Subsequences, &[bool])> {
        let subsequences = [self.rows, self.columns].into_iter();
        subsequences.zip(self.searched.iter().map(Vec::as_slice))
    }

    /// Whether kernels may report the pair at these positions.
    pub fn is_searched(&self, row: usize, column: usize) -> bool {
        self.searched[0][row] && self.searched[self.searched.len() - 1][column]
    }

    /// Asks for what refining a pair reads at `position` of the rows (`side` is 0) or the columns (1).
    #[inline(always)]
    pub fn prefetch(&self, side: usize, position: usize) {
        [self.rows, self.columns][side].prefetch(position);
        prefetch(&self.searched[side.min(self.searched.len() - 1)], position, 1);
    }

    /// Must be called before [`Self::row_recurrence`] and [`Self::column_recurrence`], and not on
    /// one of the run's threads.
    pub fn prepare_recurrences(&self, context: &Context) {
        let of =
            |(subsequences, searched)| Recurrence::new(subsequences, searched, &self.error_model);
        self.recurrences.get_or_init(|| context.install(|| self.series().map(of).collect()));
    }

    /// Whether a subsequence need not be searched, since its equals fill its lists and can
    /// represent it. A class's first and last member suffice: if any member lies outside an
    /// exclusion zone, one of those does.
    fn is_redundant_repeat(&self, position: usize) -> bool {
        self.repeats.class(position).is_some_and(|class| {
            let mut lists = (position..self.lists()).step_by(self.positions());
            class[0] < position as u32
                && class[class.len() - 1] > position as u32
                && lists.all(|list| self.query(list).preferred(class).nth(self.k - 1).is_some())
        })
    }

    pub fn row_recurrence(&self) -> &Recurrence {
        self.recurrences.get().and_then(|both| both.first()).expect("it has been prepared")
    }

    pub fn column_recurrence(&self) -> &Recurrence {
        self.recurrences.get().and_then(|both| both.last()).expect("it has been prepared")
    }

    pub fn positions(&self) -> usize {
        self.rows.kinds.len()
    }

    /// The number of lists. The list of a cell's row is numbered as the row's position.
    pub fn lists(&self) -> usize {
        self.positions() + self.column_lists().unwrap_or(0)
    }

    /// What is added to a column's position to give the number of its list; `None` if columns have
    /// no lists.
    pub fn column_lists(&self) -> Option<usize> {
        match self.join {
            Join::SelfJoin { sides, .. } => Some(if sides { self.positions() } else { 0 }),
            Join::AbJoin => None,
        }
    }

    pub fn query(&self, list: usize) -> Query {
        let sides = matches!(self.join, Join::SelfJoin { sides: true, .. });
        let (position, later) = match list.checked_sub(self.positions()) {
            Some(position) => (position, false),
            None => (list, true),
        };
        Query { join: self.join, position, earlier: !(sides && later), later }
    }

    pub fn has_known_candidates(&self) -> bool {
        self.columns_by_kind.is_some() || !self.repeats.arrays()[2].is_empty()
    }

    /// The sets of candidates whose key with the row at `position` follows from a rule.
    pub fn known_candidates(&self, position: usize) -> [Option<(&[u32], Key)>; 2] {
        match (&self.columns_by_kind, self.rows.kinds[position]) {
            (_, Kind::Gap) => [None, None],
            (Some([constant, varying]), Kind::Constant) => {
                [Some((constant, 0)), Some((varying, CONSTANT_KEY))]
            }
            (Some([constant, _]), Kind::Varying) => [Some((constant, CONSTANT_KEY)), None],
            (None, _) => [self.repeats.class(position).map(|class| (class, 0)), None],
        }
    }

    /// The equal subsequences that a reported candidate represents, itself included.
    pub fn represented_by(&self, candidate: usize) -> Option<&[u32]> {
        self.repeats.class(candidate)
    }

    /// Adds `new` to a `list` of `query`, if it is among the best, and returns whether it has entered.
    pub fn insert(&self, query: &Query, list: &mut [Entry], new: Entry) -> bool {
        new.insert(list, query, |candidate| self.exact_distance(query.position, candidate).key)
    }

    /// Like [`Self::insert`], for many entries at once.
    pub fn merge_lists(&self, query: &Query, list: &mut [Entry], new: &mut [Entry]) {
        Entry::merge(list, new, query, |it| self.exact_distance(query.position, it).key);
    }

    pub fn exact_distance(&self, row: usize, column: usize) -> ExactDistance {
        exact_distance(self.level, self.rows, row, self.columns, column)
    }
}

fn searched(subsequences: &Subsequences, unneeded: impl Fn(usize) -> bool + Sync) -> Vec<bool> {
    by_position(subsequences.kinds.len(), |position| match subsequences.kinds[position] {
        Kind::Gap => false,
        Kind::Constant if subsequences.is_normalized() => false,
        _ => subsequences.is_prepared(position) && !unneeded(position),
    })
}
