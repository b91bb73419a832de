//! Comparing genes in many samples at once, one binary digit of their levels at a time.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};

use crate::search::planes::{BLOCK, Planes};

/// The genes that are compared with a pivot together.
pub(super) const LANES: usize = 16;

/// The samples in which one gene lies below another, and those in which the two differ.
#[derive(Clone, Copy)]
pub(super) struct Comparison<V> {
    pub below: V,
    pub differ: V,
}

impl<V> Comparison<V> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S) -> Self
    where
        V: SimdInt<S, Element = u32>,
    {
        Self { below: V::splat(simd, 0), differ: V::splat(simd, 0) }
    }

    /// Takes in the next higher digit of both genes, which overrules the lower ones if it differs.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, gene: V, other: V)
    where
        V: SimdInt<S>,
    {
        let differ = gene ^ other;
        self.below = (self.below & !differ) | (other & differ);
        self.differ |= differ;
    }
}

/// The planes again, with [`LANES`] genes side by side: by batch of genes, word and digit.
pub(super) struct Batches<'a> {
    pub planes: &'a Planes,
    words: usize,
    bits: Vec<[u32; LANES]>,
}

impl<'a> Batches<'a> {
    pub fn new(planes: &'a Planes) -> Self {
        let (words, depth) = (planes.words().iter().sum::<usize>(), planes.depth);
        let mut bits = vec![[0; LANES]; planes.gene_count().div_ceil(LANES) * words * depth];
        for gene in 0..planes.gene_count() {
            for word in 0..words {
                let source = &planes.gene(gene)[word / BLOCK * depth..][..depth];
                let target = &mut bits[(gene / LANES * words + word) * depth..];
                for (lanes, block) in target.iter_mut().zip(source) {
                    lanes[gene % LANES] = block[word % BLOCK];
                }
            }
        }
        Self { planes, words, bits }
    }

    pub fn count(&self) -> usize {
        self.planes.gene_count().div_ceil(LANES)
    }

    /// The samples of `word` in which each gene of `batch` lies below a pivot, and those in which
    /// it lies above. `pivot` holds that gene's planes.
    #[inline(always)]
    pub fn sides<S: Simd>(
        &self,
        simd: S,
        batch: usize,
        word: usize,
        pivot: &[[u32; BLOCK]],
    ) -> [u32x16<S>; 2] {
        let depth = self.planes.depth;
        let genes = &self.bits[(batch * self.words + word) * depth..][..depth];
        let mut comparison = Comparison::new(simd);
        for (genes, pivot) in genes.iter().zip(&pivot[word / BLOCK * depth..][..depth]) {
            comparison
                .push(u32x16::from_slice(simd, genes), u32x16::splat(simd, pivot[word % BLOCK]));
        }
        [comparison.below, comparison.differ ^ comparison.below]
    }
}

/// For each lane, the number of samples in `mask`.
#[inline(always)]
pub(super) fn count<S: Simd>(mask: u32x16<S>) -> i32x16<S> {
    mask.count_ones().cast_signed()
}
