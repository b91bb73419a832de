//! Chooses the centres of the classes from a sample of the columns. The choice affects only the speed.

use rayon::prelude::*;

use super::shapes::Shapes;
use crate::exact::{Join, Kind, exact_distance, power_of_two};
use crate::kernels::prepared::Search;

/// With fewer columns than this, ties cost little.
const LEAST_COLUMNS: usize = 2048;

/// The sample has one column in this many, up to the greatest size.
const COLUMNS_PER_SAMPLE: usize = 16;
const LARGEST_SAMPLE: usize = 4096;

/// Within the narrow radius, the recurrence in FP64 cannot rank members for any row. Within the wide
/// one, it cannot rank them for each other.
const NARROW: f64 = power_of_two(-33);
const WIDE: f64 = power_of_two(-15);

/// Two distances with the same key differ by less than this.
const KEY_WIDTH: f64 = power_of_two(-19);

/// Each other row is compared with each centre. That may cost this many exact distances for each
/// column that is left out.
const DISTANCES_PER_MEMBER: f64 = 32.0;

/// Another row needs every member of its nearest wide class, so such rows may be at most this share
/// of the members.
const OTHERS_BESIDE_WIDE: f64 = 0.125;

/// A sampled shape is compared with at most this many of the groups before it.
const COMPARED_GROUPS: usize = 8;

/// A shape's *level* is its distance from a fixed point. The levels of two shapes differ by no more than
/// their distance.
struct Levels<'a> {
    shapes: Shapes<'a>,
    point: Vec<f64>,
}

impl<'a> Levels<'a> {
    fn new(search: &Search<'a>) -> Self {
        let window = search.columns.window;
        let coordinate = |at| (fraction(at) - 0.5) * (12.0 / window as f64).sqrt();
        let point = (0..window).map(coordinate).collect();
        Self { shapes: Shapes::new(search.level, search.columns), point }
    }

    fn of(&self, shape: &[f64]) -> f64 {
        self.shapes.squares(shape, &self.point).sqrt()
    }
}

/// A fixed number from 0 to 1 that looks random.
fn fraction(index: usize) -> f64 {
    let mixed = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (mixed(mixed(mixed(index as u64 + 1))) >> 11) as f64 * power_of_two(-53)
}

/// Sampled columns that are near the first of them.
struct Group {
    level: f64,
    first: usize,
    /// The earliest, which in a rising series has the least rounding.
    earliest: usize,
    count: usize,
}

pub(super) struct Centres<'a> {
    levels: Levels<'a>,
    /// The level and the shape of each, by level. No shape is within reach of two.
    each: Vec<(f64, Vec<f64>)>,
    /// Only members this near to their centre may be left out.
    pub radius: f64,
}

impl<'a> Centres<'a> {
    /// Returns `None` if no classes would pay.
    pub fn find(search: &Search<'a>, host_refines: bool) -> Option<Self> {
        let columns = Some(search.columns.positions()).filter(|it| it.len() >= LEAST_COLUMNS)?;
        let levels = Levels::new(search);
        let size = (columns.len() / COLUMNS_PER_SAMPLE).min(LARGEST_SAMPLE);
        // One column from each stretch, so that no period hides a class.
        let stretch = columns.len() / size;
        let position =
            |at: usize| columns.start + at * stretch + (fraction(at) * stretch as f64) as usize;
        let varying = (0..size).into_par_iter().with_min_len(256).map(position);
        let varying = varying.filter(|&position| search.columns.kinds[position] == Kind::Varying);
        let with_level = |shape: &mut Vec<f64>, it| (levels.of(levels.shapes.write(it, shape)), it);
        let mut sample: Vec<_> = varying.map_init(|| levels.shapes.buffer(1), with_level).collect();
        sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));

        // The last of equals wins.
        let radii = if host_refines && search.join != Join::AbJoin {
            &[WIDE, NARROW][..]
        } else {
            &[NARROW]
        };
        let choices = radii.iter().map(|&radius| {
            let mut groups = groups(search, &sample, radius);
            groups.retain(|group| group.count > 1 && group.count * stretch > 2 * search.k);
            groups.sort_by_key(|group| std::cmp::Reverse(group.count));
            let rows = if search.join == Join::AbJoin { None } else { Some(sample.len()) };
            groups.truncate(paying(&groups, rows, size, radius));
            (radius, groups)
        });
        let members = |groups: &[Group]| groups.iter().map(|group| group.count).sum::<usize>();
        let (radius, groups) = choices.max_by_key(|(_, groups)| members(groups))?;

        let mut centres = Self { levels, each: Vec::new(), radius };
        for group in &groups {
            let mut shape = centres.levels.shapes.buffer(1);
            let level = centres.levels.of(centres.levels.shapes.write(group.earliest, &mut shape));
            if centres.within(&shape, 2.0 * centres.reach()).is_none() {
                let place = centres.each.partition_point(|centre| centre.0 < level);
                centres.each.insert(place, (level, shape));
            }
        }
        (!groups.is_empty()).then_some(centres)
    }

    /// A member within the radius has enough others within two radii, so its neighbours are all within
    /// this distance of the centre.
    fn reach(&self) -> f64 {
        3.0 * self.radius + KEY_WIDTH
    }

    /// The number of the centre that has `shape` within its reach, and at least their distance.
    pub fn near(&self, shape: &[f64]) -> Option<(usize, f64)> {
        self.within(shape, self.reach())
    }

    fn within(&self, shape: &[f64], most: f64) -> Option<(usize, f64)> {
        // Twice the distance is ample for the roundings of the levels.
        let level = self.levels.of(shape);
        let first = self.each.partition_point(|centre| centre.0 < level - 2.0 * most);
        let nearby = (first..).zip(&self.each[first..]);
        nearby
            .take_while(|(_, centre)| centre.0 <= level + 2.0 * most)
            .map(|(number, centre)| (number, self.levels.shapes.distance_above(shape, &centre.1)))
            .find(|&(_, distance)| distance <= most)
    }

    pub fn count(&self) -> usize {
        self.each.len()
    }

    pub fn into_shapes(self) -> impl Iterator<Item = Vec<f64>> {
        self.each.into_iter().map(|(_, shape)| shape)
    }
}

/// Groups a `sample` of levels and positions, which is sorted by level.
fn groups(search: &Search, sample: &[(f64, usize)], radius: f64) -> Vec<Group> {
    let (columns, mut groups) = (search.columns, Vec::<Group>::new());
    let greatest = radius * (columns.window as f64).sqrt();
    for &(level, position) in sample {
        let earlier = groups.iter_mut().rev().take(COMPARED_GROUPS);
        let near = earlier.take_while(|group| level - group.level <= radius).find(|group| {
            exact_distance(search.level, columns, group.first, columns, position).distance
                <= greatest
        });
        match near {
            Some(group) => {
                (group.earliest, group.count) = (group.earliest.min(position), group.count + 1)
            }
            None => groups.push(Group { level, first: position, earliest: position, count: 1 }),
        }
    }
    groups
}

/// The greatest number of the first `groups` that pay as classes. The sample has `size` columns, and in a
/// self-join `rows` of them need neighbours.
fn paying(groups: &[Group], rows: Option<usize>, size: usize, radius: f64) -> usize {
    let (mut members, mut paying) = (0, 0);
    for (count, group) in (1..).zip(groups) {
        members += group.count;
        let others = rows.map_or(size, |rows| rows - members) as f64;
        if others * count as f64 <= DISTANCES_PER_MEMBER * members as f64
            && (radius == NARROW || others <= OTHERS_BESIDE_WIDE * members as f64)
        {
            paying = count;
        }
    }
    paying
}
