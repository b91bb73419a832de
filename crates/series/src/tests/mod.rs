//! Every kernel of this machine against the reference.

mod anomalies;
pub(crate) mod check;
mod direct;
mod discovery;
mod edges;
mod monitor;
mod multi;
mod paa;
mod pitfalls;
mod pruned;
pub(crate) mod signals;

use proptest::test_runner::{Config, RngSeed};

/// The same few cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every run of the searches that have no kernel for OpenCL.
pub(crate) fn cuda_and_cpu_runs() -> Vec<finecomb_core::Run> {
    let mut runs = finecomb_gpu::testing::every_run(crate::ROW_KERNELS);
    runs.retain(|run| !format!("{run:?}").contains("opencl"));
    runs
}
