//! Run-time choice of vector instructions.

use fearless_simd::Level;

/// A set of vector instructions that this CPU has.
#[derive(Clone, Copy, Debug)]
pub struct CpuKernel {
    name: &'static str,
    level: Level,
}

impl CpuKernel {
    /// The names of all CPU kernels, whether or not this CPU can run them.
    pub const NAMES: [&'static str; 4] = ["avx512", "avx2", "neon", "portable"];

    /// The kernels that this CPU can run, fastest first. `portable` is always there.
    pub fn available() -> Vec<Self> {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let tuned = [
            ("avx512", Level::new().as_avx512().map(Level::Avx512)),
            ("avx2", Level::new().as_avx2().map(Level::Avx2)),
        ];
        #[cfg(target_arch = "aarch64")]
        let tuned = [("neon", Level::new().as_neon().map(Level::Neon))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let tuned: [(&str, Option<Level>); 0] = [];
        tuned
            .into_iter()
            .chain([("portable", Some(Level::baseline()))])
            .filter_map(|(name, level)| Some(Self { name, level: level? }))
            .collect()
    }

    /// The fastest kernel of this CPU.
    pub fn best() -> Self {
        Self::available()[0]
    }

    /// The name that `--kernel` takes and results report.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The level to pass to `fearless_simd::dispatch!`.
    pub fn level(self) -> Level {
        self.level
    }
}
