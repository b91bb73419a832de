//! Ranks as bit planes, so that one instruction compares two genes in many samples.

use rayon::prelude::*;

use crate::data::labels::Contrast;
use crate::data::ranks::Ranks;

/// The number of samples in a word, one bit each.
pub(crate) const WORD: usize = 32;
/// The number of words in a block.
pub(crate) const BLOCK: usize = 4;
/// The number of genes that are bit-sliced together, so that the loop vectorises.
const BATCH: usize = 16;

/// The bit planes of some genes. For each gene, block of samples and binary digit (lowest first),
/// they hold that digit of the gene's [level](Ranks::levels) in those samples.
///
/// The words of the first class come first, and the second class starts a word of its own. Unused
/// bits are 0 in every gene, so there no gene lies below or above another.
pub(crate) struct Planes {
    /// The number of samples in each class.
    pub sizes: [usize; 2],
    /// The number of binary digits.
    pub depth: usize,
    pub bits: Vec<[u32; BLOCK]>,
}

impl Planes {
    pub fn new(ranks: &Ranks, genes: &[usize], contrast: &Contrast) -> Self {
        let levels = contrast.samples().map(|sample| ranks.level_count(sample)).fold(2, usize::max);
        let depth = levels.next_power_of_two().ilog2() as usize;
        let mut planes = Self { sizes: contrast.sizes(), depth, bits: Vec::new() };
        let stride = planes.stride();
        planes.bits = vec![[0; BLOCK]; genes.len() * stride];
        let words: Vec<_> = contrast.classes.iter().flat_map(|class| class.chunks(WORD)).collect();
        planes.bits.par_chunks_mut(BATCH * stride).zip(genes.par_chunks(BATCH)).for_each(
            |(bits, genes)| {
                for (word, samples) in words.iter().enumerate() {
                    let digits = slice(ranks, genes, samples, depth);
                    for (lane, gene) in bits.chunks_mut(stride).enumerate() {
                        for (plane, digit) in digits[..depth].iter().enumerate() {
                            gene[word / BLOCK * depth + plane][word % BLOCK] = digit[lane];
                        }
                    }
                }
            },
        );
        planes
    }

    /// The planes of `genes` alone.
    pub fn select(&self, genes: &[usize]) -> Self {
        let bits = genes.iter().flat_map(|&gene| self.gene(gene)).copied().collect();
        Self { bits, ..*self }
    }

    /// The same words, indexed by block, binary digit and gene.
    pub fn transposed(&self) -> Vec<[u32; BLOCK]> {
        let (genes, mut words) = (self.gene_count(), vec![[0; BLOCK]; self.bits.len()]);
        for gene in 0..genes {
            for (row, &word) in self.gene(gene).iter().enumerate() {
                words[row * genes + gene] = word;
            }
        }
        words
    }

    pub fn gene_count(&self) -> usize {
        self.bits.len() / self.stride()
    }

    /// The planes of one gene, block by block.
    #[inline]
    pub fn gene(&self, gene: usize) -> &[[u32; BLOCK]] {
        &self.bits[gene * self.stride()..][..self.stride()]
    }

    /// The number of words of each class.
    #[inline]
    pub fn words(&self) -> [usize; 2] {
        [self.sizes[0].div_ceil(WORD), self.sizes[1].div_ceil(WORD)]
    }

    /// The weight of one sample of each class, chosen so that each class's weights total n1 n2.
    #[inline]
    pub fn weights(&self) -> [i32; 2] {
        [self.sizes[1] as i32, self.sizes[0] as i32]
    }

    /// The number 1 in the fixed-point units of scores and frequencies: 6 n1 n2, which is at most
    /// 6e8.
    #[inline]
    pub fn one(&self) -> i32 {
        (6 * self.sizes[0] * self.sizes[1]) as i32
    }

    /// The number of blocks that both classes fill.
    #[inline]
    pub fn blocks(&self) -> usize {
        let [first, second] = self.words();
        (first + second).div_ceil(BLOCK)
    }

    #[inline]
    fn stride(&self) -> usize {
        self.blocks() * self.depth
    }
}

/// Bit-slices `genes`: for each binary digit and each gene, one word with that digit in `samples`.
fn slice(ranks: &Ranks, genes: &[usize], samples: &[usize], depth: usize) -> [[u32; BATCH]; 32] {
    let mut digits = [[0; BATCH]; 32];
    for (bit, &sample) in samples.iter().enumerate() {
        let mut levels = [0; BATCH];
        for (level, &gene) in levels.iter_mut().zip(genes) {
            *level = ranks.levels(sample)[gene];
        }
        for (plane, words) in digits[..depth].iter_mut().enumerate() {
            for (word, level) in words.iter_mut().zip(levels) {
                *word |= (level >> plane & 1) << bit;
            }
        }
    }
    digits
}
