//! The triplet kernel: for one pivot, how often it lies between any two other genes.
//!
//! ```text
//! sort and code the other genes                            pivot.rs
//! for each strip of rows, and each tile of columns from there on
//!     skip the tile if the bounds rule it out              search/bounds.rs
//!     between = the sum over codes of table[row's code][column's code]
//!     score exactly the few that still pass the bounds     exact.rs
//! ```
//!
//! A row's code picks a table of 16 bytes, so one byte shuffle and one addition cover two or four
//! samples of a whole vector of columns. All sums are exact integers.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use finecomb_core::{Progress, Result};

use super::compare::Batches;
use super::exact;
use super::pivot::{Pivot, TILE, slot};
use crate::search::Search;
use crate::search::best::Best;
use crate::search::bounds::{Extent, Needs};

/// The rows that share one load of the columns' codes.
const ROWS: usize = 4;
/// The rows whose tables stay in the first-level cache while the columns pass by.
const STRIP: usize = 16;

type Table = [u8; 16];

/// How often the pivot lies between two genes, for each pair of their codes.
struct Lookup {
    tables: [Table; 16],
    /// The sixths of a sample that 1 in a table stands for.
    sixths: i32,
    /// The number of entries whose sum is sure to fit in a byte.
    run: usize,
}

impl Lookup {
    const WITHOUT_TIES: Self = Self::new(false);
    const WITH_TIES: Self = Self::new(true);

    const fn new(ties: bool) -> Self {
        // In sixths, by the side of each gene: tied, below, above, or no such sample.
        const BETWEEN: [[u8; 4]; 4] = [[2, 3, 3, 0], [3, 0, 6, 0], [3, 6, 0, 0], [0; 4]];
        const fn side(code: usize, sample: usize) -> usize {
            (code >> sample & 1) | (code >> (sample + 1) & 2)
        }
        let mut tables = [[0; 16]; 16];
        let mut both = 0;
        while both < 256 {
            let (a, c) = (both / 16, both % 16);
            tables[a][c] = if ties {
                BETWEEN[side(a, 0)][side(c, 0)] + BETWEEN[side(a, 1)][side(c, 1)]
            } else {
                (a ^ c).count_ones() as u8
            };
            both += 1;
        }
        let (sixths, largest) = if ties { (1, 12) } else { (6, 4) };
        Self { tables, sixths, run: 255 / largest }
    }
}

/// Offers `best` the triplets that `pivot` owns and that reach its floor's score.
#[simd]
pub(super) fn scan<S: Simd>(
    simd: S,
    search: &Search,
    batches: &Batches,
    (pivot, others): (u32, &mut Pivot),
    best: &mut Best,
    progress: &Progress,
) -> Result<()> {
    others.fill(simd, batches, pivot as usize);
    let (others, one) = (&*others, search.planes.one());
    let lookup = if others.coding.ties { &Lookup::WITH_TIES } else { &Lookup::WITHOUT_TIES };
    let weights = search.planes.weights().map(|weight| weight * lookup.sixths);
    let (length, [first_length, _]) = (others.coding.length(), others.coding.lengths);
    let mut tables = vec![[[0; 16]; ROWS]; STRIP / ROWS * length];
    for (strip, rows) in others.below.chunks(STRIP).enumerate() {
        progress.advance(0)?;
        let (strip, extent) = (strip * STRIP, Extent::of(rows, one));
        for row in 0..STRIP {
            let codes = &others.codes[strip / TILE * length..][..length];
            for (tables, code) in tables[row / ROWS * length..].iter_mut().zip(codes) {
                tables[row % ROWS] = lookup.tables[usize::from(code[slot::<S>(strip + row)] & 15)];
            }
        }
        for (tile, columns) in others.extents.iter().enumerate().skip(strip / TILE) {
            let needs = Needs::new(best.floor().score, one);
            if !needs.met_within(&extent, columns) {
                continue;
            }
            let gaps = needs.gap_within(&extent, columns);
            let codes = others.codes[tile * length..][..length].split_at(first_length);
            for start in (0..TILE).step_by(S::u8s::LEN) {
                for (group, tables) in tables.chunks_exact(length).enumerate() {
                    let tables = tables.split_at(first_length);
                    let first = product(simd, tables.0, codes.0, start, lookup.run);
                    let second = product(simd, tables.1, codes.1, start, lookup.run);
                    for row in 0..ROWS {
                        let between = [
                            widen::<S>(first[row], weights[0]),
                            widen::<S>(second[row], weights[1]),
                        ];
                        let (row, column) = (strip + group * ROWS + row, tile * TILE + start);
                        let passed =
                            large_terms(simd, others, (row, column), &between, needs, gaps);
                        if passed != 0 {
                            let mut stored = [[0; TILE]; 2];
                            for (stored, between) in stored.iter_mut().zip(&between) {
                                for (lanes, vector) in stored.chunks_mut(S::i32s::LEN).zip(between)
                                {
                                    vector.store_slice(lanes);
                                }
                            }
                            let places = Places { row, column, passed, between: &stored };
                            decide(simd, search, (pivot, others), places, best);
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

/// One class's sums for each row and a vector of columns, as 16-bit numbers: those of the even
/// bytes, and those of the odd.
#[inline(always)]
fn product<S: Simd>(
    simd: S,
    tables: &[[Table; ROWS]],
    codes: &[[u8; TILE]],
    start: usize,
    run: usize,
) -> [[S::u32s; 2]; ROWS] {
    let mut sums = [[S::u32s::splat(simd, 0); 2]; ROWS];
    let mut done = 0;
    while done < codes.len() {
        let end = (done + run).min(codes.len());
        let mut bytes = [S::u8s::splat(simd, 0); ROWS];
        for (tables, code) in tables[done..end].iter().zip(&codes[done..end]) {
            let code = S::u8s::from_slice(simd, &code[start..start + S::u8s::LEN]);
            for row in 0..ROWS {
                let table = S::u8s::block_splat(SimdBase::from_slice(simd, &tables[row]));
                bytes[row] += table.swizzle_dyn_within_blocks(code);
            }
        }
        for row in 0..ROWS {
            let words: S::u32s = bytes[row].bitcast();
            sums[row][0] += words & 0x00ff_00ff;
            sums[row][1] += (words >> 8) & 0x00ff_00ff;
        }
        done = end;
    }
    sums
}

/// The sums of [`product`] as shares, in the order of their columns.
#[inline(always)]
fn widen<S: Simd>([even, odd]: [S::u32s; 2], weight: i32) -> [S::i32s; 4] {
    [
        (even & 0xffff).bitcast::<S::i32s>() * weight,
        (odd & 0xffff).bitcast::<S::i32s>() * weight,
        (even >> 16).bitcast::<S::i32s>() * weight,
        (odd >> 16).bitcast::<S::i32s>() * weight,
    ]
}

/// A bit for each column whose term is large enough. Without `gaps`, no gap is.
#[inline(always)]
fn large_terms<S: Simd>(
    simd: S,
    others: &Pivot,
    (row, column): (usize, usize),
    between: &[[S::i32s; 4]; 2],
    needs: Needs,
    gaps: bool,
) -> u64 {
    let lanes = S::i32s::LEN;
    let mut terms = between[0];
    for (quarter, term) in terms.iter_mut().enumerate() {
        *term = (*term - between[1][quarter]).abs();
        if gaps {
            let shifts =
                S::i32s::from_slice(simd, &others.shifts[column + quarter * lanes..][..lanes]);
            *term = term.max((shifts - others.shifts[row]).abs());
        }
    }
    let mut passed = 0;
    if terms[0].max(terms[1]).max(terms[2].max(terms[3])).simd_ge(needs.term).any_true() {
        for (quarter, term) in terms.iter().enumerate() {
            passed |= term.simd_ge(needs.term).to_bitmask() << (quarter * lanes);
        }
    }
    passed
}

/// One row with some of the columns from `column` on.
struct Places<'a> {
    row: usize,
    column: usize,
    /// A bit for each column.
    passed: u64,
    between: &'a [[i32; TILE]; 2],
}

#[simd]
#[inline(never)]
fn decide<S: Simd>(
    simd: S,
    search: &Search,
    (pivot, others): (u32, &Pivot),
    Places { row, column, mut passed, between }: Places,
    best: &mut Best,
) {
    let needs = Needs::new(best.floor().score, search.planes.one());
    while passed != 0 {
        let lane = passed.trailing_zeros() as usize;
        passed &= passed - 1;
        let (column, between) = (column + lane, [between[0][lane], between[1][lane]]);
        if row < column
            && column < others.genes.len()
            && needs.met_by(others.below[row], others.below[column], between)
        {
            let (a, c) = (others.genes[row], others.genes[column]);
            let (low, high) = (a.min(c), a.max(c));
            let genes = [low.min(pivot), pivot.clamp(low, high), high.max(pivot)];
            let (found, owner) = exact::score(simd, &search.planes, genes);
            if owner == pivot && found.score >= best.floor().score {
                search.offer(best, found);
            }
        }
    }
}
