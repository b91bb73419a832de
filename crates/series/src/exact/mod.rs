//! Exact arithmetic: prepared subsequences, their exact distance, and the order of candidates.
//!
//! Every reported distance and every choice between neighbours comes from this layer, so results
//! depend on no kernel or device.

mod arithmetic;
mod correlation;
mod distance;
mod keys;
mod minkowski;
mod normalization;
mod paa;
mod repeats;
mod single;
mod subsequences;
mod ties;
mod top_k;

pub(crate) use self::arithmetic::{lane_sums, power_of_two, scale_for};
pub(crate) use self::correlation::{Correlation, Spectrum};
pub(crate) use self::distance::{
    ExactDistance, exact_distance, normalized_squares, raw_distance, shape_squares, write_shape,
};
pub(crate) use self::keys::{
    CONSTANT_KEY, KEYS_PER_UNIT, Key, key_of, normalized_key, raw_distance_above, raw_key,
};
pub(crate) use self::minkowski::{add_term, minkowski_distance, p_root, p_term};
pub(crate) use self::normalization::{Extremes, Normalization};
pub(crate) use self::paa::{
    BLOCKS, DEVIATION, MEAN, NORM, PER_SHAPE, Paa, SHAPE_ROUNDING, Scaling, is_gap, level_rounding,
    paa,
};
pub(crate) use self::repeats::Repeats;
pub(crate) use self::single::{Subsequence, kinds_of};
pub(crate) use self::subsequences::{Kind, Subsequences, Summary};
pub(crate) use self::ties::{Join, Query};
pub(crate) use self::top_k::{Entry, Neighbor, NeighborLists, SharedLists};
