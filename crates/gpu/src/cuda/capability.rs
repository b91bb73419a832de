//! The generations of NVIDIA's GPUs.

use std::fmt::{self, Display};

/// A compute capability: 90 for sm_90.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capability(pub u32);

impl Capability {
    /// The oldest GPUs that the kernels are written for.
    pub const OLDEST: Self = Self(70);

    /// The compiler's name for the target. Hopper's own instructions need `sm_90a`.
    pub(crate) fn target(self) -> String {
        if self.0 == 90 { "sm_90a".into() } else { self.to_string() }
    }
}

impl Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}
