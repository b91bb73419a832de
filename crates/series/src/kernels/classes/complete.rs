//! Adds the members that kernels have left out to the top-k lists.
//!
//! A list first takes a class's members in the order of its tie rule. That nearly always settles it,
//! since the class's radius shows that no later member has a lower key. Otherwise the list is *pending*,
//! and meets each distinct shape that is far enough from the centre to have one.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use finecomb_core::{Context, Result};
use rayon::prelude::*;

use super::class::{NO_CLASS, NearClass, NearClasses};
use super::shapes::Shapes;
use super::variants::Variants;
use crate::bounds::Triangle;
use crate::exact::{Entry, Join, Key, Kind, Query, normalized_key, shape_squares, write_shape};
use crate::kernels::prepared::Search;

/// A thread takes this many lists at a time.
const LISTS_PER_TASK: usize = 1024;

/// This many pending lists share the cost of preparing a shape.
const BLOCK: usize = 32;

/// A pending member first tries one more of its class for this many variants, in case the key 0 is common.
const VARIANTS_PER_TRY: usize = 32;

/// Pending lists are tested for being settled once in this many variants.
const VARIANTS_PER_TEST: usize = 16;

/// The numbers in a cache line. Shapes that start on one load faster.
const LINE: usize = 8;

/// A list that a class has yet to be settled for.
#[derive(Clone, Copy)]
struct Pending {
    class: usize,
    /// Its number within its task.
    list: usize,
    query: Query,
    /// Its sum of squares with the centre; `None` if it is the list of a member that is left out.
    squares: Option<f64>,
    /// The members that it has not met rank no better than this.
    rank: u64,
}

impl Pending {
    /// Whether no member within `radius` of the centre can enter the `list` any more.
    #[inline(always)]
    fn is_settled(&self, list: &[Entry], radius: f64, triangle: Triangle) -> bool {
        let least = self.squares.map_or(0, |squares| triangle.least_key(squares, radius));
        let last = &list[list.len() - 1];
        least >= last.worst && (least, self.rank) > last.order(&self.query)
    }

    /// Inserts the first `count` members by the tie rule, and returns whether that settles the list.
    fn try_first(
        &mut self,
        count: usize,
        class: &NearClass,
        list: &mut [Entry],
        search: &Search,
    ) -> bool {
        let triangle = Triangle::new(class.centre.len());
        if self.is_settled(list, class.radius, triangle) {
            return true;
        }
        let (query, mut batch) = (self.query, Vec::new());
        let mut members = query.preferred(&class.members).peekable();
        // A batch is as long as the list, so that a long one takes linear time.
        for _ in 0..count.div_ceil(list.len()) {
            let exact = |member: u32| {
                let key = search.exact_distance(query.position, member as usize).key;
                Entry::new(member, (key, key))
            };
            batch.clear();
            batch.extend(members.by_ref().take(list.len()).map(exact));
            search.merge_lists(&query, list, &mut batch);
            let Some(&next) = members.peek() else { return true };
            self.rank = query.rank(next);
            if self.is_settled(list, class.radius, triangle) {
                return true;
            }
        }
        false
    }
}

impl NearClasses {
    /// Completes `entries`, which have all that the kernels have found.
    pub fn complete(
        &self,
        search: &Search,
        entries: &mut [Entry],
        context: &Context,
    ) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let tasks = entries.par_chunks_mut(LISTS_PER_TASK * search.k).enumerate();
        let start = |(task, lists)| self.start(search, task * LISTS_PER_TASK, lists, context);
        let pending: Vec<_> = tasks.map(start).collect::<Result<_>>()?;

        let mut is_needed = vec![false; self.classes.len()];
        pending.iter().flatten().for_each(|pending| is_needed[pending.class] = true);
        let shapes = Shapes::new(search.level, search.columns);
        let variants_of = |(class, is_needed)| {
            if is_needed { Variants::of(class, shapes) } else { Variants::default() }
        };
        let variants: Vec<_> = self.classes.par_iter().zip(is_needed).map(variants_of).collect();

        let tasks = entries.par_chunks_mut(LISTS_PER_TASK * search.k).zip(pending);
        tasks.try_for_each(|(lists, mut pending)| {
            pending.sort_by_key(|pending| pending.class);
            let by_class = pending.chunk_by(|a, b| a.class == b.class);
            by_class.flat_map(|same| same.chunks(BLOCK)).try_for_each(|block| {
                let class = (&self.classes[block[0].class], &variants[block[0].class]);
                dispatch!(search.level, simd => settle(simd, search, class, block, lists));
                context.check()
            })
        })
    }

    /// Offers the first members of each class that matters to the `lists` from number `first` on, and
    /// returns those that are pending.
    fn start(
        &self,
        search: &Search,
        first: usize,
        lists: &mut [Entry],
        context: &Context,
    ) -> Result<Vec<Pending>> {
        let rows = Shapes::new(search.level, search.rows);
        let (mut shape, mut squares, mut pending) = (rows.buffer(1), Vec::new(), Vec::new());
        for (number, list) in lists.chunks_mut(search.k).enumerate() {
            let query = search.query(first + number);
            if search.rows.kinds[query.position] != Kind::Varying {
                continue;
            }
            context.check()?;
            let mut offer = |class: usize, squares| {
                let mut own = Pending { class, list: number, query, squares, rank: 0 };
                if !own.try_first(search.k, &self.classes[class], list, search) {
                    pending.push(own);
                }
            };
            if search.join != Join::AbJoin && self.class_of[query.position] != NO_CLASS {
                offer(self.class_of[query.position].into(), None);
                continue;
            }
            let shape = rows.write(query.position, &mut shape);
            squares.clear();
            squares.extend(self.classes.iter().map(|class| rows.squares(shape, &class.centre)));
            // The nearest class comes first, since it rules out most others.
            let nearest = (0..squares.len()).min_by(|&a, &b| squares[a].total_cmp(&squares[b]));
            let others = (0..squares.len()).filter(|&class| Some(class) != nearest);
            nearest.into_iter().chain(others).for_each(|class| offer(class, Some(squares[class])));
        }
        Ok(pending)
    }
}

/// Settles a `block` of `lists` that are pending for one class.
#[simd]
fn settle<S: Simd>(
    simd: S,
    search: &Search,
    (class, variants): (&NearClass, &Variants),
    block: &[Pending],
    lists: &mut [Entry],
) {
    let (k, window) = (search.k, search.rows.window);
    let (triangle, tries) = (Triangle::new(window), variants.iter().len() / VARIANTS_PER_TRY);
    let mut buffer = vec![0.0; (block.len() + 1) * window.next_multiple_of(LINE) + LINE];
    let skipped = buffer.as_ptr().align_offset(LINE * size_of::<f64>()).min(LINE);
    let shapes = buffer[skipped..].chunks_exact_mut(window.next_multiple_of(LINE));
    let mut shapes = shapes.map(|shape| &mut shape[..window]);
    let (column, mut open) = (shapes.next().expect("the buffer has room"), Vec::new());
    for (mut pending, row) in block.iter().copied().zip(shapes) {
        let list = &mut lists[pending.list * k..][..k];
        if pending.squares.is_some() || !pending.try_first(tries, class, list, search) {
            write_shape(simd, search.rows, pending.query.position, row);
            open.push((pending, &*row));
        }
    }
    let mut squares = [0.0; BLOCK];
    for (number, (radius, members)) in variants.iter().enumerate() {
        if number % VARIANTS_PER_TEST == 0 {
            open.retain(|(it, _)| !it.is_settled(&lists[it.list * k..][..k], radius, triangle));
        }
        if open.is_empty() {
            return;
        }
        write_shape(simd, search.columns, members[0] as usize, column);
        // This loop has no branch on its results, so that the sums of several rows overlap.
        for (squares, (_, row)) in squares.iter_mut().zip(&open) {
            *squares = shape_squares(simd, row, column);
        }
        for (squares, (Pending { list, query, .. }, _)) in squares.iter().zip(&open) {
            let key = normalized_key(squares / 2.0);
            if key <= lists[list * k + k - 1].worst {
                insert_equals(search, query, &mut lists[list * k..][..k], members, key);
            }
        }
    }
}

/// Inserts those of `members`, which all have this `key`, that the list prefers.
#[inline(never)]
fn insert_equals(search: &Search, query: &Query, list: &mut [Entry], members: &[u32], key: Key) {
    let last = list[list.len() - 1].order(query);
    if matches!(members, &[only] if (key, query.rank(only)) > last) {
        return;
    }
    for member in query.preferred(members).take(list.len()) {
        if (key, query.rank(member)) > list[list.len() - 1].order(query) {
            return;
        }
        search.insert(query, list, Entry::new(member, (key, key)));
    }
}
