//! The kernel for several columns: `columns` defines the exact distances, `sweep` bounds them for
//! all pairs, and `lists` keeps the nearest.

mod columns;
mod lists;
mod sweep;

pub(crate) use self::columns::{Columns, Term};
pub(crate) use self::lists::{MultiLists, NO_NEIGHBOR};
pub(crate) use self::sweep::{network, sweep_columns};
