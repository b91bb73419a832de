//! All other genes as one pivot sees them, sorted and coded for the triplet kernel.
//!
//! A *code* is four bits that say on which side of the pivot a gene lies: in four samples if no
//! gene ever ties with the pivot, and else in two, with two bits for below and two for above.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;

use super::compare::{Batches, LANES, count};
use crate::search::bounds::{BANDS, Below, Extent, STEPS, bucket};
use crate::search::planes::{Planes, WORD};

/// The genes whose codes lie together, and that the bounds accept or reject together.
pub(super) const TILE: usize = 64;

/// How the samples are coded.
#[derive(Clone, Copy, Default)]
pub(super) struct Coding {
    pub ties: bool,
    /// The number of codes for each class.
    pub lengths: [usize; 2],
}

impl Coding {
    fn new(planes: &Planes, ties: bool) -> Self {
        let samples = Self { ties, lengths: [0; 2] }.samples_per_code();
        Self { ties, lengths: planes.sizes.map(|size| size.div_ceil(samples)) }
    }

    fn samples_per_code(self) -> usize {
        if self.ties { 2 } else { 4 }
    }

    pub fn length(self) -> usize {
        self.lengths[0] + self.lengths[1]
    }
}

/// The buffers of one thread, refilled for each pivot. A *place* is an index into `genes`.
#[derive(Default)]
pub(super) struct Pivot {
    /// Every gene but the pivot, sorted by [`bucket`].
    pub genes: Vec<u32>,
    /// By place.
    pub below: Vec<Below>,
    /// `below` again, by tile and class.
    pub shares: Vec<[[i32; TILE]; 2]>,
    /// By tile.
    pub extents: Vec<Extent>,
    pub coding: Coding,
    /// By tile, code and [`slot`].
    pub codes: Vec<[u8; TILE]>,
    /// By batch of genes and word: the samples below the pivot and those above.
    sides: Vec<[[u32; LANES]; 2]>,
    /// By gene.
    unsorted: Vec<Below>,
}

/// The byte of a tile that holds the code of a place. The first bytes of a vector's 32-bit lanes are
/// consecutive places, as are the second bytes, and so on, so that widening needs no shuffle.
#[inline(always)]
pub(super) fn slot<S: Simd>(place: usize) -> usize {
    let (bytes, lanes) = (S::u8s::LEN, S::u32s::LEN);
    place % TILE / bytes * bytes + place % lanes * 4 + place % bytes / lanes
}

impl Pivot {
    /// The most memory that the buffers take.
    pub fn bytes(planes: &Planes) -> u64 {
        let words: usize = planes.words().iter().sum();
        (planes.gene_count() * (36 + 8 * words + Coding::new(planes, true).length())) as u64
    }

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, batches: &Batches, pivot: usize) {
        let ties = self.compare(simd, batches, pivot);
        self.sort(pivot, batches.planes.one());
        self.coding = Coding::new(batches.planes, ties);
        self.encode(simd, batches.planes);
    }

    /// Fills `sides` and `unsorted`, and says whether any gene ties with the pivot.
    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, batches: &Batches, pivot: usize) -> bool {
        let planes = batches.planes;
        let (words, weights, half) = (planes.words(), planes.weights(), planes.one() / 2);
        let (genes, samples) = (planes.gene_count(), (planes.sizes[0] + planes.sizes[1]) as i32);
        self.sides.clear();
        self.unsorted.clear();
        let mut ties = false;
        for batch in 0..batches.count() {
            let mut shares = [i32x16::splat(simd, half); 2];
            let mut untied = i32x16::splat(simd, 0);
            for (class, words) in
                [0..words[0], words[0]..words[0] + words[1]].into_iter().enumerate()
            {
                for word in words {
                    let [below, above] = batches.sides(simd, batch, word, planes.gene(pivot));
                    self.sides.push([below.to_array(), above.to_array()]);
                    let (below, above) = (count(below), count(above));
                    shares[class] += (below - above) * (3 * weights[class]);
                    untied += below + above;
                }
            }
            for (lane, gene) in (batch * LANES..genes).take(LANES).enumerate() {
                self.unsorted.push([shares[0][lane], shares[1][lane]]);
                ties |= gene != pivot && untied[lane] != samples;
            }
        }
        ties
    }

    /// Fills `genes` by a counting sort, and then `below`, `shares` and `extents`.
    #[inline(always)]
    fn sort(&mut self, pivot: usize, one: i32) {
        let others = || self.unsorted.iter().enumerate().filter(|&(gene, _)| gene != pivot);
        let mut starts = [0u32; BANDS * STEPS];
        others().for_each(|(_, &below)| starts[bucket(below, one)] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        self.genes.resize(total as usize, 0);
        self.below.resize(total as usize, [0; 2]);
        for (gene, &below) in others() {
            let place = &mut starts[bucket(below, one)];
            (self.genes[*place as usize], self.below[*place as usize]) = (gene as u32, below);
            *place += 1;
        }
        self.shares.resize(self.genes.len().div_ceil(TILE), [[0; TILE]; 2]);
        for (shares, tile) in self.shares.iter_mut().zip(self.below.chunks(TILE)) {
            for (place, &[first, second]) in tile.iter().enumerate() {
                (shares[0][place], shares[1][place]) = (first, second);
            }
        }
        self.extents.clear();
        self.extents.extend(self.below.chunks(TILE).map(|tile| Extent::of(tile, one)));
    }

    /// Fills `codes`. A sample past the end of its class is coded as both below and above.
    #[inline(always)]
    fn encode<S: Simd>(&mut self, simd: S, planes: &Planes) {
        let (coding, words) = (self.coding, planes.words());
        self.codes.resize(self.extents.len() * coding.length(), [0; TILE]);
        let mut codes = self.codes.iter_mut();
        for genes in self.genes.chunks(TILE) {
            for word in 0..words[0] + words[1] {
                let (class, index) = if word < words[0] { (0, word) } else { (1, word - words[0]) };
                let samples = (planes.sizes[class] - index * WORD).min(WORD);
                let unused = u32::MAX.unbounded_shl(samples as u32);
                let mut sides = [[0; TILE]; 2];
                for (place, &gene) in genes.iter().enumerate() {
                    let (batch, lane) = (gene as usize / LANES, gene as usize % LANES);
                    let [below, above] = &self.sides[batch * (words[0] + words[1]) + word];
                    (sides[0][place], sides[1][place]) =
                        (below[lane] | unused, above[lane] | unused);
                }
                let firsts = (0..samples as u32).step_by(coding.samples_per_code());
                for (first, code) in firsts.zip(&mut codes) {
                    encode_tile(simd, &sides, first, coding.ties, code);
                }
            }
        }
    }
}

/// One code of a tile's genes, for the samples from bit `first` of their `sides`.
#[inline(always)]
fn encode_tile<S: Simd>(
    simd: S,
    sides: &[[u32; TILE]; 2],
    first: u32,
    ties: bool,
    code: &mut [u8; TILE],
) {
    let (bytes, lanes) = (S::u8s::LEN, S::u32s::LEN);
    for start in (0..TILE).step_by(bytes) {
        let mut packed = S::u32s::splat(simd, 0);
        for byte in 0..4 {
            let places = start + byte * lanes..start + (byte + 1) * lanes;
            let below = S::u32s::from_slice(simd, &sides[0][places.clone()]) >> first;
            let above = S::u32s::from_slice(simd, &sides[1][places]) >> first;
            let bits = if ties { (below & 3) | ((above & 3) << 2) } else { below & 15 };
            packed |= bits << (8 * byte as u32);
        }
        packed.bitcast::<S::u8s>().store_slice(&mut code[start..start + bytes]);
    }
}
