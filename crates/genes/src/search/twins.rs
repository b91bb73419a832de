//! Genes that rank alike in every sample, such as those that are never expressed.
//!
//! A rule scores the same with any of its genes replaced by a twin, so only the first two or three
//! of each family are searched. The rule made of a family's first members stands for the others,
//! and precedes them in the order of results.

use std::collections::{BTreeSet, HashMap};

use super::best::{Found, NO_GENE};
use super::planes::Planes;

/// A searched gene's place among its twins.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Kin {
    family: u32,
    /// The number of twins before it.
    earlier: u32,
    pub family_size: u32,
}

pub(crate) struct Twins {
    /// The genes that are searched, ascending. Kernels know a gene by its index in this list.
    pub searched: Vec<usize>,
    /// One for each searched gene.
    pub kin: Vec<Kin>,
    /// For every gene, its next twin or [`NO_GENE`].
    next: Vec<u32>,
}

impl Twins {
    /// The families among all genes of `planes`, for rules of `arity` genes.
    pub fn new(planes: &Planes, arity: usize) -> Self {
        let genes = planes.gene_count();
        let mut family_of = HashMap::with_capacity(genes);
        // The last member and the size of each family, by its first member.
        let mut families = vec![(0, 0); genes];
        let mut twins = Self { searched: Vec::new(), kin: Vec::new(), next: vec![NO_GENE; genes] };
        for gene in 0..genes {
            let family = *family_of.entry(planes.gene(gene)).or_insert(gene);
            let (last, earlier) = families[family];
            if earlier > 0 {
                twins.next[last] = gene as u32;
            }
            if (earlier as usize) < arity {
                twins.searched.push(gene);
                twins.kin.push(Kin { family: family as u32, earlier, family_size: 0 });
            }
            families[family] = (gene, earlier + 1);
        }
        for kin in &mut twins.kin {
            kin.family_size = families[kin.family as usize].1;
        }
        twins
    }

    /// The number of rules that `found` stands for; 0 if another rule stands for it.
    pub fn stands_for(&self, found: &Found) -> u64 {
        let mut count = 1;
        for (place, gene) in found.genes().enumerate() {
            let Kin { family, earlier, family_size } = self.kin[gene];
            let before =
                found.genes().take(place).filter(|&other| self.kin[other].family == family);
            if before.count() != earlier as usize {
                return 0;
            }
            count = count * u64::from(family_size - earlier) / u64::from(earlier + 1);
        }
        count
    }

    /// The best `top` of the rules that `found` stand for, best first and numbered among all genes.
    pub fn expand(&self, found: impl Iterator<Item = Found>, top: usize) -> Vec<Found> {
        let renumber = |gene: u32| self.searched.get(gene as usize).map_or(NO_GENE, |&g| g as u32);
        let mut waiting: BTreeSet<_> =
            found.map(|rule| Found { genes: rule.genes.map(renumber), ..rule }).collect();
        let mut best = Vec::new();
        while best.len() < top
            && let Some(rule) = waiting.pop_first()
        {
            best.push(rule);
            for (place, gene) in rule.genes().enumerate() {
                let twin = self.next[gene];
                if twin != NO_GENE && !rule.genes.contains(&twin) {
                    let mut successor = rule;
                    successor.genes[place] = twin;
                    successor.genes.sort_unstable();
                    waiting.insert(successor);
                }
            }
        }
        best
    }
}
