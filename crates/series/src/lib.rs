//! The exact matrix profile of a time series, and what is built on it.
//!
//! A *subsequence* is a run of consecutive points, and the *window* is its length. A search *filters*
//! all pairs of subsequences by a cheap bound, and *refines* the few that pass by their exact
//! distance. The crate has six layers, and each imports only from those listed before it:
//!
//! | Layer | Holds |
//! |---|---|
//! | `data` | Options, results, positions, and regions of the matrix of pairs |
//! | `exact` | Prepared subsequences, the exact distance, the tie rule and the top-k list |
//! | `bounds` | The recurrence that estimates distances, and its error bound |
//! | `kernels` | The filters for CPUs, CUDA and OpenCL, several columns, streams and single queries |
//! | `search` | Checks, devices, tasks and stored partial results: from arrays to a profile |
//! | `analyses` | Motifs, discords, matches, regimes, chains, snippets and the like |
//!
//! `reference` defines each result in plain loops, and `tests` holds every kernel against it.
//!
//! This crate is internal. Programs depend on `finecomb`, which re-exports the stable part.

mod analyses;
mod bounds;
mod data;
mod exact;
mod kernels;
#[cfg(test)]
mod reference;
mod search;
#[cfg(test)]
mod tests;

pub use analyses::*;
pub use data::{
    Event, EventKind, ExtraOptions, Fingerprint, MultiOptions, MultiProfile, Options, Profile,
    ProfileMethod, STANDS_OUT, Side, check_dimensions, subspace_bits,
};
pub use kernels::{KERNELS, PAA_KERNELS, ROW_KERNELS, opencl_program};
pub use search::{
    Arrival, ExtraStream, RIVALS, Stream, StreamOptions, multi_profile, multi_profile_or_shard,
    profile, profile_or_shard,
};
