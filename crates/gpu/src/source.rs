//! The source text and options that a kernel compiler is given.

use std::fmt::Display;

use crate::cuda::Capability;

/// CUDA C++17 or OpenCL C 1.2 that needs no header, specialised by constants.
///
/// CUDA is compiled with `--fmad=false`, so only an explicit `fma` fuses, as in Rust. Its macro
/// `CAPABILITY` is the GPU's compute capability, such as 75, and `MOST_SHARED_BYTES` a block's limit.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) name: &'static str,
    pub(crate) text: String,
    pub(crate) options: Vec<String>,
}

impl Source {
    /// The source made of `files`, in this order. `name` appears in the compiler's messages.
    pub fn new(name: &'static str, files: &[&str]) -> Self {
        Self { name, text: files.join("\n"), options: Vec::new() }
    }

    /// Passes an option to the compiler.
    #[must_use]
    pub fn option(mut self, option: &str) -> Self {
        self.options.push(option.into());
        self
    }

    /// This CUDA source as it is for a GPU of this capability.
    pub(crate) fn written_for(&self, gpu: Capability) -> Self {
        self.clone().define("CAPABILITY", gpu.0).define("MOST_SHARED_BYTES", gpu.shared_bytes())
    }

    /// Defines a macro.
    #[must_use]
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        self.options.push(format!("-D{name}={value}"));
        self
    }
}
