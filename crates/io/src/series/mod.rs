//! The files of the series field: the series itself, with its times, and saved profiles.

mod columns;
mod gaps;
mod read;
mod results;
mod saved;
mod table;
mod times;

pub use gaps::Breaks;
pub use read::{ReadOptions, Series, doubles};
pub use results::{Occurrence, Results};
pub use saved::{Request, load_profile};
pub use times::Times;
