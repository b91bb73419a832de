//! The distinct shapes in a class. Members with the same shape have the same key with every row.

use std::ops::Range;

use rayon::prelude::*;

use super::class::NearClass;
use super::shapes::Shapes;

#[derive(Default)]
pub(super) struct Variants {
    /// The positions of each variant in turn, rising within it.
    members: Vec<u32>,
    /// At least each variant's distance from the centre, and its place in `members`; furthest first.
    each: Vec<(f64, Range<usize>)>,
}

impl Variants {
    pub fn of(class: &NearClass, shapes: Shapes) -> Self {
        let describe = |shape: &mut Vec<f64>, &position: &u32| {
            let shape = shapes.write(position as usize, shape);
            // Distances are never negative, so their inverted bits sort the furthest first.
            (!shapes.distance_above(shape, &class.centre).to_bits(), hash(shape), position)
        };
        let all = class.members.par_iter().with_min_len(256);
        let mut sorted: Vec<_> = all.map_init(|| shapes.buffer(1), describe).collect();
        sorted.par_sort_unstable();
        let is_same = |buffer: &mut Vec<f64>, pair: &[(u64, u64, u32)]| {
            let ((x, y), [a, b]) = (buffer.split_at_mut(class.centre.len()), [pair[0], pair[1]]);
            a.1 == b.1 && shapes.write(a.2 as usize, x) == shapes.write(b.2 as usize, y)
        };
        let pairs = sorted.par_windows(2).with_min_len(256);
        let continues: Vec<_> = pairs.map_init(|| shapes.buffer(2), is_same).collect();
        let mut variants = Self::default();
        for (at, &(distance, _, position)) in sorted.iter().enumerate() {
            variants.members.push(position);
            match variants.each.last_mut() {
                Some((_, places)) if continues[at - 1] => places.end += 1,
                _ => variants.each.push((f64::from_bits(!distance), at..at + 1)),
            }
        }
        variants
    }

    /// At least the distance of each variant from the centre, and its positions; furthest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (f64, &[u32])> {
        self.each.iter().map(|(distance, places)| (*distance, &self.members[places.clone()]))
    }
}

fn hash(shape: &[f64]) -> u64 {
    let term = |(at, value): (u64, &f64)| {
        let product = u128::from(value.to_bits() ^ at) * 0x9e37_79b9_7f4a_7c15;
        ((product >> 64) as u64 ^ product as u64).rotate_left(at as u32)
    };
    (0..).zip(shape).map(term).fold(0, u64::wrapping_add)
}
