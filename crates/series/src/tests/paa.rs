//! The PAA kernels against the reference.

use std::ops::Range;

use finecomb_core::{Context, Run};
use finecomb_gpu::testing::{assert_compiles, every_run};
use proptest::prelude::*;

use super::seeded;
use super::signals::{mixture, noisy_sine, periodic, walk, with};
use crate::exact::{BLOCKS, DEVIATION, MEAN, PER_SHAPE, Paa, SHAPE_ROUNDING, Scaling, is_gap, paa};
use crate::kernels::{GROUP, PAA_KERNELS, PaaMatcher, Second, TILE_ROWS, Tile, paa_source};
use crate::reference::anomalies::{distances, second_neighbor};

fn found(subsequences: &[Paa], tiles: &[Tile], run: &Run) -> Vec<Second> {
    let context = Context::new(run).unwrap();
    PaaMatcher::new(0, &context).unwrap().find(subsequences, tiles, &context.progress(0)).unwrap()
}

/// Every kernel gives the same bytes, and those are the reference's distances to within their rounding.
fn check(values: &[f64], columns: Range<usize>, skipped: Range<isize>) {
    let scaling = Scaling::of(values);
    let means: Vec<_> = values.iter().map(|&value| scaling.apply(value)).collect();
    let subsequences: Vec<_> =
        means.windows(BLOCKS).map(|it| paa(it, scaling.resolution)).collect();
    let tiles: Vec<_> =
        Tile::cover(0..subsequences.len(), skipped.clone(), |_| columns.clone()).collect();
    let rows = || (0..subsequences.len()).filter(|&row| !is_gap(&subsequences[row]));
    let runs = every_run(PAA_KERNELS);
    let first = found(&subsequences, &tiles, &runs[0]);
    for run in &runs[1..] {
        let other = found(&subsequences, &tiles, run);
        rows().for_each(|row| assert_eq!(other[row], first[row], "row {row} of {run:?}"));
    }
    for row in rows() {
        let window = |at: usize| (&means[at..][..BLOCKS], subsequences[at][DEVIATION] == 0.0);
        let counts = |column: usize| {
            !is_gap(&subsequences[column]) && !skipped.contains(&(column as isize - row as isize))
        };
        let both = |column| {
            if counts(column) { distances(window(row), window(column)) } else { [f64::INFINITY; 2] }
        };
        let each: Vec<_> = columns.clone().map(both).collect();
        for way in 0..2 {
            let (squared, group) = (first[row].squared[way], first[row].group[way]);
            let own: Vec<_> = each.iter().map(|it| it[way]).collect();
            let Some((expected, _)) = second_neighbor(&own, GROUP) else {
                // Only if rounding ties the nearest groups can the kernel have another than the reference.
                assert!(
                    squared.is_infinite()
                        || own.len() <= 3 * GROUP
                        || own.iter().any(|it| it.is_infinite())
                );
                continue;
            };
            let size = f64::from(
                SHAPE_ROUNDING * subsequences[row][DEVIATION]
                    + 1e-6 * subsequences[row][MEAN].abs(),
            );
            let rounding =
                [SHAPE_ROUNDING.into(), size + 3e-3 * expected + scaling.resolution * 20.0][way];
            let distance = f64::from(squared * [PER_SHAPE, 1.0][way]).sqrt();
            // The second neighbour depends on which group is the nearest, and rounding may settle that.
            let least: Vec<_> = own
                .chunks(GROUP)
                .map(|it| it.iter().copied().fold(f64::INFINITY, f64::min))
                .collect();
            let nearest = least.iter().copied().fold(f64::INFINITY, f64::min);
            if least.iter().filter(|&&it| it <= nearest + 2.0 * rounding).count() == 1 {
                assert!(
                    (distance - expected).abs() <= rounding,
                    "row {row}: {distance} for {expected}"
                );
            }
            if distance.is_finite() {
                assert!(
                    (distance - least[group as usize]).abs() <= rounding + 3e-3 * distance,
                    "row {row}"
                );
            }
        }
    }
}

#[test]
fn the_kernel_compiles() {
    assert_compiles(&PAA_KERNELS.cuda[0], &paa_source(), TILE_ROWS, 0);
}

#[test]
fn sizes_around_each_lane_group_and_tile() {
    for count in [
        1,
        3,
        4,
        5,
        9,
        15,
        16,
        17,
        31,
        32,
        33,
        TILE_ROWS - 1,
        TILE_ROWS,
        TILE_ROWS + 1,
        2 * TILE_ROWS + 3,
    ] {
        let values = noisy_sine(count + BLOCKS - 1, count as u64);
        for skipped in [Tile::NEARBY, Tile::NOT_EARLIER, Tile::NONE] {
            check(&values, 0..count, skipped);
        }
        check(&values, count / 3..count - count / 4, Tile::NEARBY);
    }
}

#[test]
fn ties_gaps_and_constant_stretches() {
    check(&periodic(300, 7, 1), 0..285, Tile::NEARBY);
    check(&with(&with(&walk(300, 2), [40, 200], f64::NAN), 90..150, 1.0), 0..285, Tile::NEARBY);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn mixtures(values in mixture()) {
        if values.len() >= BLOCKS {
            check(&values, 0..values.len() + 1 - BLOCKS, Tile::NEARBY);
        }
    }
}
