//! A short trial of an OpenCL device against the CPU. It runs once in a process.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::Mutex;
use std::time::Instant;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use finecomb_core::{Context, CpuKernel, Result, lock};

use super::accelerator::Accelerator;
use crate::Source;

/// The number of independent sums, which hide an instruction's latency.
const CHAINS: usize = 12;

const THREADS: usize = 256;
const GROUPS_PER_UNIT: usize = 16;

/// A loop is lengthened until it takes this many seconds.
const LONG_ENOUGH: f64 = 0.004;

/// A core counts the bits of a 32-bit word in the time of this many multiply-adds.
const MULTIPLY_ADDS_PER_WORD: f64 = 4.0;

/// For each device that has been tried, by its number: how many of the CPU's cores it is worth.
static CORES: Mutex<BTreeMap<usize, f64>> = Mutex::new(BTreeMap::new());

/// How many times as fast as the run's threads the device is, in the loop that suits it less.
pub(crate) fn speedup(device: &Accelerator, context: &Context) -> Result<f64> {
    let mut tried = lock(&CORES);
    let cores = match tried.get(&device.info().ordinal) {
        Some(&cores) => cores,
        None => {
            let words = device_rate(device, "count_bits")?;
            let multiply_adds = device_rate(device, "multiply_add")?;
            multiply_adds.min(words * MULTIPLY_ADDS_PER_WORD) / core_rate()?
        }
    };
    tried.insert(device.info().ordinal, cores);
    Ok(cores / context.threads() as f64)
}

/// The greatest [`speedup`] among the devices that have been tried and are `wanted`, or 0.
pub(crate) fn known_speedup(context: &Context, wanted: impl Fn(usize) -> bool) -> f64 {
    let tried = lock(&CORES);
    let cores = tried.iter().filter(|(ordinal, _)| wanted(**ordinal)).map(|(_, &cores)| cores);
    cores.fold(0.0, f64::max) / context.threads() as f64
}

/// The rounds that `run` makes in a second. It is the best of a few, since a device takes a while to
/// reach its clock, and other programs may interrupt.
fn rounds_per_second(mut run: impl FnMut(u32) -> Result<()>) -> Result<f64> {
    let (mut rounds, mut best, mut long_runs) = (8u32, 0f64, 0);
    while long_runs < 4 {
        let start = Instant::now();
        run(rounds)?;
        let seconds = start.elapsed().as_secs_f64();
        best = best.max(f64::from(rounds) / seconds);
        match rounds.checked_mul(2) {
            Some(more) if f64::from(rounds) / best < LONG_ENOUGH => rounds = more,
            _ => long_runs += 1,
        }
    }
    Ok(best)
}

/// The operations in a second of one of the kernels in `trial.cl`.
fn device_rate(device: &Accelerator, name: &str) -> Result<f64> {
    let source = Source::new("trial.cl", &[include_str!("trial.cl")]).define("CHAINS", CHAINS);
    let kernel = device.kernel(&source, name, THREADS)?;
    let items = device.info().units.max(1) * GROUPS_PER_UNIT * THREADS;
    let results = device.zeros::<u32>(items)?;
    let run = |rounds| {
        // SAFETY: these are the kernel's parameters, and each work-item has its place in `results`.
        unsafe { kernel.launch_threads(items, &[&results, &rounds]) }?;
        device.read(&results, 0, &mut [0])
    };
    // Some drivers compile a kernel at its first launch.
    run(1)?;
    Ok(rounds_per_second(run)? * (items * CHAINS) as f64)
}

/// The multiply-adds in a second of one core.
fn core_rate() -> Result<f64> {
    let (level, mut lanes) = (CpuKernel::best().level(), 0);
    let rounds = rounds_per_second(|rounds| {
        lanes = dispatch!(level, simd => multiply_add(simd, rounds));
        Ok(())
    })?;
    Ok(rounds * (lanes * CHAINS) as f64)
}

/// The CPU's version of the kernel `multiply_add`. Returns the number of lanes in a vector.
#[simd]
fn multiply_add<S: Simd>(simd: S, rounds: u32) -> usize {
    let factor = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([factor; CHAINS]);
    for _ in 0..rounds {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, factor);
        }
    }
    black_box(sums);
    S::f32s::LEN
}
