//! The files of the `genes` domain: matrices, labels, probe annotations and lists of genes.

mod classes;
mod cls;
mod gct;
mod geo;
mod grid;
#[cfg(feature = "hdf5")]
mod hdf5;
mod lists;
mod matrix;
mod probes;
mod quantified;
mod samples;
mod several;
mod sheet;
mod tenx;

pub use grid::MatrixOptions;
pub use lists::{read_gene_list, read_gene_sets, read_pairs, read_signature, rows_of};
pub use matrix::Matrix;
pub use probes::merge_probes;
pub use samples::{SampleTable, in_sample_order};
pub use several::{files_in, read_files};
pub use tenx::read as read_tenx;
