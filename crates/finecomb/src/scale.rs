//! Checkpoints and shards, for searches that take long or outgrow one machine.
//!
//! ```
//! use finecomb::series::{Options, profile};
//! use finecomb::{Run, scale};
//!
//! let values: Vec<_> = (0..500).map(|t| f64::from(t * t % 89)).collect();
//! let search = |run: &Run| profile(&values, None, &Options::new(16), run);
//!
//! let folder = tempfile::tempdir()?;
//! let paths = ["0.part", "1.part"].map(|name| folder.path().join(name));
//! for (index, path) in (0..).zip(&paths) {
//!     scale::shard(Run::new(), scale::Shard::new(index, 2)?, path, search)?;
//! }
//! let merged = search(&scale::merge(Run::new(), &paths)?)?;
//! assert_eq!(merged.neighbor, search(&Run::new())?.neighbor);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use finecomb_core::Shard;
pub use finecomb_io::parts::{checkpoint, merge, shard};
