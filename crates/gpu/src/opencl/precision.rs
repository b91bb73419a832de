//! The variants of a domain's OpenCL kernel.

/// The floating-point types that a job may use on a device. Each is a kernel with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Whichever is faster. A domain without variants has only this kernel.
    Mixed,
    /// No FP64 at all.
    Fp32,
    /// Only FP64.
    Fp64,
}

impl Precision {
    /// The name by which a run chooses the kernel, and which results report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mixed => "opencl",
            Self::Fp32 => "opencl-fp32",
            Self::Fp64 => "opencl-fp64",
        }
    }
}
