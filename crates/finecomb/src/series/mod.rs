//! The exact matrix profile: repeats and anomalies in a time series.
//!
//! ```
//! use finecomb::Run;
//! use finecomb::series::{self, MotifOptions, Options};
//!
//! // A wave that repeats every 20 points, with one fault.
//! let mut values: Vec<f64> = (0..400).map(|i| f64::from(i % 20).sin()).collect();
//! values[200] = 5.0;
//!
//! let profile = series::profile(&values, None, &Options::new(20), &Run::new())?;
//! assert_eq!((profile.distance[0], profile.neighbor[0]), (0.0, 20));
//!
//! let discords = series::discords(&profile, 1);
//! assert!((181..=200).contains(&discords[0]));
//!
//! let motifs = series::motifs(&values, &profile, &MotifOptions::new(1), &Run::new())?;
//! assert_eq!(motifs[0].index[..3], [0, 20, 40]);
//! # Ok::<(), finecomb::Error>(())
//! ```

pub use finecomb_series::{
    Arrival, Boundary, Chain, Consensus, Finding, Fingerprint, Length, Matches, Method, Motif,
    MotifOptions, MultiMotif, MultiOptions, MultiProfile, Options, Pair, Profile, ProfileMethod,
    Rank, SearchOptions, SegmentOptions, Segments, Side, Snippet, SnippetOptions, Snippets, Stream,
    StreamOptions, Suggestion, chains, consensus, discords, lengths, motifs, mpdist, multi_motifs,
    multi_profile, profile, search, segment, snippets, suggest_window,
};

mod anomalies;
mod chains;
mod columns;
mod comparison;
mod compat;
mod consensus;
mod discords;
mod fleet;
mod inputs;
mod joined;
mod lengths;
mod motifs;
mod mpdist;
mod pictures;
mod profile;
mod profiles;
mod reading;
mod search;
mod segment;
mod several;
mod snippets;
mod source;
mod stream;
mod stumpy;
mod tables;
mod watch;

pub use anomalies::{AnomaliesRequest, Place};
pub use chains::ChainsRequest;
pub use columns::Subspace;
pub use comparison::{Comparison, SavedProfile};
pub use consensus::ConsensusRequest;
pub use discords::DiscordsRequest;
pub use finecomb_io::series::{Resample, Span};
pub use lengths::{LengthsRequest, WindowRange};
pub use motifs::MotifsRequest;
pub use mpdist::MpdistRequest;
pub use profile::ProfileRequest;
pub use reading::Reading;
pub use search::SearchRequest;
pub use segment::SegmentRequest;
pub use snippets::SnippetsRequest;
pub use source::Source;
pub use stream::StreamRequest;
pub use watch::WatchRequest;

use crate::app::Entry;

/// What the command and the Python package need beyond the documented interface.
#[doc(hidden)]
pub mod frontend {
    pub use finecomb_io::series::is_pipe;
    pub use finecomb_series::ExtraStream;

    pub use super::compat::{MpHost, Stomp, save_program_binary};
    pub use super::stream::{held_figure, held_table, open_stream};
    pub use super::watch::EventSink;
}

/// What Python calls by name.
pub(crate) fn entries<'a>() -> Vec<Entry<'a>> {
    let commands = [
        Entry::command::<AnomaliesRequest>(),
        Entry::command::<WatchRequest>(),
        Entry::command::<ProfileRequest>(),
        Entry::command::<profiles::ProfilesRequest>(),
        Entry::command::<MotifsRequest>(),
        Entry::command::<DiscordsRequest>(),
        Entry::command::<StreamRequest>(),
        Entry::command::<SearchRequest>(),
        Entry::command::<SegmentRequest>(),
        Entry::command::<ChainsRequest>(),
        Entry::command::<SnippetsRequest>(),
        Entry::command::<LengthsRequest>(),
        Entry::command::<ConsensusRequest>(),
        Entry::command::<MpdistRequest>(),
    ];
    let functions = comparison::entries().into_iter().chain(profile::entries());
    commands.into_iter().chain(functions).chain(stumpy::entries()).collect()
}
