//! What the compiler is given.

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

/// CUDA C++17 that needs no header, specialised by constants.
///
/// It is compiled with `--fmad=false`, so only an explicit `fma` fuses, as in Rust.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: &'static str,
    pub(crate) text: String,
    pub(crate) defines: Vec<String>,
}

impl Source {
    /// The source made of `files`, in this order. `name` appears in the compiler's messages.
    pub fn new(name: &'static str, files: &[&str]) -> Self {
        Self { name, text: files.join("\n"), defines: Vec::new() }
    }

    /// Defines a macro.
    #[must_use]
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        self.defines.push(format!("-D{name}={value}"));
        self
    }
}
