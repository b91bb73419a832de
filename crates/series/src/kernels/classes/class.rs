//! The classes of one search, and which columns they stand for.

pub(super) const NO_CLASS: u16 = u16::MAX;

/// The subsequences near one shape.
pub(super) struct NearClass {
    pub(super) centre: Vec<f64>,
    /// The positions, rising. They include every neighbour that a member which is left out can have.
    pub(super) members: Vec<u32>,
    /// No member that is left out is further from the centre than this.
    pub(super) radius: f64,
}

/// The classes among the columns of a search.
#[derive(Default)]
pub(crate) struct NearClasses {
    pub(super) classes: Vec<NearClass>,
    /// The class of each position that kernels leave out; empty if there is no class.
    pub(super) class_of: Vec<u16>,
}

impl NearClasses {
    /// Whether the kernels' lists are complete as they are.
    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }

    /// The positions of the columns that kernels leave out.
    pub fn left_out(&self) -> impl Iterator<Item = usize> {
        (0..self.class_of.len()).filter(|&position| self.class_of[position] != NO_CLASS)
    }
}
