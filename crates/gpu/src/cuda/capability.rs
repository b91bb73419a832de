//! The generations of NVIDIA's GPUs.

use std::fmt::{self, Display};

/// A compute capability: 90 for sm_90.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capability(pub u32);

impl Capability {
    /// The oldest GPUs that the kernels are written for.
    pub const OLDEST: Self = Self(61);

    /// The most shared memory that a block can have, in bytes, by NVIDIA's programming guide.
    pub fn shared_bytes(self) -> usize {
        1024 * match self.0 {
            ..70 => 48,
            70..75 => 96,
            75 => 64,
            80 | 87 => 163,
            90 | 100..120 => 227,
            _ => 99,
        }
    }

    /// Whether FP64 runs at half the rate of FP32. On the other GPUs it is 32 or 64 times slower.
    pub fn has_fast_fp64(self) -> bool {
        matches!(self.0, 70 | 80 | 90 | 100)
    }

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
