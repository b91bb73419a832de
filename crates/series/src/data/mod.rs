//! Data types: options, results, and the geometry of the matrix of subsequence pairs.

mod anytime;
mod events;
mod marked;
mod matrix;
mod multi;
mod options;
mod positions;
mod profile;

pub(crate) use self::anytime::DiagonalSample;
pub use self::events::{Event, EventKind, STANDS_OUT};
pub use self::marked::Marked;
pub(crate) use self::matrix::{Banding, Region, halves, split_range};
pub use self::multi::{MultiOptions, MultiProfile, check_dimensions, subspace_bits};
pub use self::options::{ExtraOptions, Options, ProfileMethod};
pub(crate) use self::positions::{PADDING, by_position, chunks, quantile, scattered};
pub use self::profile::{Fingerprint, Profile, Side};
pub(crate) use self::profile::{Neighbors, nearest_pairs};
