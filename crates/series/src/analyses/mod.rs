//! Analyses built on the search: motifs, discords, matches, regimes, chains and summaries.
//!
//! They get whole profiles from the search, and the distances of one query from the kernel
//! `distance_profile`.

pub(crate) mod anomalies;
mod chains;
mod common;
mod consensus;
mod direct_discords;
mod direct_motifs;
mod discords;
mod floss;
mod lengths;
mod matches;
mod method;
mod monitor;
mod motif_finder;
mod motifs;
mod mpdist;
mod mpdist_profile;
mod multi_motifs;
mod period;
pub mod pieces;
mod segment;
mod snippets;
#[cfg(test)]
mod tests;

pub use self::anomalies::{
    Anomalies, AnomalyOptions, LEAST_POINTS, anomalies, expected_offset, longest_block,
    reference_gap,
};
pub use self::chains::{Chain, chains};
pub use self::consensus::{Consensus, consensus};
pub use self::direct_discords::{DiscordOptions, Discords, find_discords};
pub use self::direct_motifs::{Motifs, find_motifs};
pub use self::discords::discords;
pub use self::floss::Boundary;
pub use self::lengths::{Finding, Length, Pair, lengths, lengths_of};
pub use self::matches::{Matches, SearchOptions, search};
pub use self::method::Method;
pub use self::monitor::{Monitor, monitor_kernel};
pub use self::motif_finder::{Motif, MotifOptions};
pub use self::motifs::motifs;
pub use self::mpdist::{Rank, mpdist};
pub use self::multi_motifs::{MultiMotif, multi_motifs};
pub use self::period::{Suggestion, suggest_window};
pub use self::segment::{SegmentOptions, Segments, segment};
pub use self::snippets::{Snippet, SnippetOptions, Snippets, snippets};
