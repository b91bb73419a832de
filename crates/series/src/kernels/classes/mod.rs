//! Large classes of subsequences with nearly the same shape, such as those of a ramp.
//!
//! No kernel's bound can tell their members apart, so each member would cost every nearby row an exact
//! distance. Kernels therefore leave them out, and the host completes the lists afterwards.
//! `docs/series-bounds.md` has the argument.

mod centres;
mod class;
mod complete;
mod find;
mod shapes;
#[cfg(test)]
mod tests;
mod variants;

pub(crate) use self::class::NearClasses;
