//! The shape of the vectors, for which all kernels of the tensor bound are compiled.

use finecomb_gpu::{Source, mirror};

use crate::kernels::cuda::arguments;

/// The bytes of a vector, and the kind of subsequence that it stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub dimensions: usize,
    pub normalized: bool,
}

impl Layout {
    /// The bytes that hold the length term. Raw vectors have any length, and so need more.
    pub fn length_bytes(self) -> usize {
        if self.normalized { 2 } else { 4 }
    }

    pub fn coordinates(self) -> usize {
        self.dimensions - self.length_bytes()
    }

    /// The source made of `lists.cuh`, `layout.cuh` and then `files`.
    pub fn source_with(self, name: &'static str, files: &[&str]) -> Source {
        arguments::source_with(name, &[&[include_str!("layout.cuh")], files].concat())
            .mirrors::<RowTerms>()
            .mirrors::<TileSummary>()
            .define("DIMENSIONS", self.dimensions)
            .define("LENGTH_BYTES", self.length_bytes())
    }
}

mirror! {
    /// What a row's products are tested against. The host needs only its size.
    pub(super) struct RowTerms = "Terms" {
        product_threshold: i32,
        length: i32,
    }
}

mirror! {
    /// A summary of one tile of slots. The host needs only its size.
    pub(super) struct TileSummary = "Tile" {
        product_threshold: i32,
        shortfall: i32,
        radius: f32,
        low: u32,
        high: u32,
    }
}
