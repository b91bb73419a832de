//! finecomb checks every pair, every triplet and every term, exactly, at the speed of the hardware.
//!
//! Each field is a module. Its functions take the data, the field's options, and a [`Run`] that
//! says where to compute. A search gives the same bytes whatever the `Run`.

pub mod dose;
pub mod genes;
pub mod records;
pub mod scale;
pub mod series;

pub use finecomb_core::{Cancel, Error, Observer, Result, Run};
