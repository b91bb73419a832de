//! Counting, folding and listing the bits of filters.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// A *step* is the 256 bits of a filter that a GPU compares at a time.
pub(crate) const STEP_WORDS: usize = 4;
pub(crate) const STEP_BYTES: usize = 8 * STEP_WORDS;

/// Counts the bits that are set in both filters, with VPOPCNTDQ, nibble tables or NEON's `cnt`, as
/// `S` allows.
#[inline(always)]
pub(crate) fn common<S: Simd>(simd: S, x: &[u8], y: &[u8]) -> u32 {
    let (xs, ys) = (x.chunks_exact(S::u8s::LEN), y.chunks_exact(S::u8s::LEN));
    let tail = xs.remainder().iter().zip(ys.remainder());
    let mut sums = S::u64s::splat(simd, 0);
    for (x, y) in xs.zip(ys) {
        let both = S::u8s::from_slice(simd, x) & S::u8s::from_slice(simd, y);
        sums += both.bitcast::<S::u64s>().count_ones();
    }
    let tail: u32 = tail.map(|(x, y)| (x & y).count_ones()).sum();
    sums.as_slice().iter().sum::<u64>() as u32 + tail
}

/// Calls [`common`] from code that is not compiled for one instruction set.
pub(crate) fn common_at(level: Level, x: &[u8], y: &[u8]) -> u32 {
    dispatch!(level, simd => common(simd, x, y))
}

/// The 64-bit word `index` of a filter, as if the filter went on with zeros.
#[inline(always)]
pub(crate) fn word(filter: &[u8], index: usize) -> u64 {
    let rest = filter.get(8 * index..).unwrap_or_default();
    match rest.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

/// One `step` of a filter that is folded to a length of `steps`: cut into parts of that length,
/// which are combined by exclusive or.
#[inline(always)]
pub(crate) fn folded(filter: &[u8], steps: usize, step: usize) -> [u64; STEP_WORDS] {
    let mut words = [0; STEP_WORDS];
    let mut add = |part: &[u8]| (0..STEP_WORDS).for_each(|index| words[index] ^= word(part, index));
    for start in (step * STEP_BYTES..filter.len()).step_by(steps * STEP_BYTES) {
        // A whole step has a known length, so its loop needs no checks.
        match filter[start..].first_chunk::<STEP_BYTES>() {
            Some(whole) => add(whole),
            None => add(&filter[start..]),
        }
    }
    words
}

/// The positions of the bits set in `word`, in ascending order.
#[inline(always)]
pub(crate) fn positions(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let position = word.trailing_zeros() as usize;
        word &= word - 1;
        position
    })
}
