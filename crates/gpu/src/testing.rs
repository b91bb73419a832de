//! Helpers for the domains' tests: every way to run on this machine, and reports of skipped checks.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Once;

use finecomb_core::Run;

use crate::cuda::{self, Capability, Nvrtc};
use crate::{CudaKernel, Kernels, Source, cache, opencl};

/// Prints that a check was skipped, bypassing the test runner's capture of output.
fn say_skipped(what: &str) {
    let _ = writeln!(std::io::stderr(), "skipped: {what}");
}

/// Prints that a check was skipped because something is missing that CI must have.
///
/// # Panics
/// In CI, where only GPU tests may skip.
pub fn skip(what: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI may not skip {what}");
    say_skipped(what);
}

/// The folder `domain` of the public test data: under `FINECOMB_DATA`, or else `../shared/data`
/// beside the checkout. Without it the test is [skipped](skip).
pub fn public_data(domain: &str) -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    let folder = std::env::var_os("FINECOMB_DATA").map_or_else(beside, PathBuf::from).join(domain);
    if !folder.is_dir() {
        skip(&format!("the tests on public data, since {} is missing", folder.display()));
        return None;
    }
    Some(folder)
}

/// A run for each kernel that this machine has, one with a single thread, and one that feeds two
/// devices from one queue. With a GPU, there are also the GPU twice and the GPU beside the CPU.
/// The last runs are on the first OpenCL device.
pub fn every_run(kernels: Kernels) -> Vec<Run> {
    let cpu = kernels.cpu().into_iter();
    let mut runs: Vec<_> = cpu.map(|kernel| Run::new().kernel(kernel.name()).threads(3)).collect();
    runs.push(Run::new().device("cpu").threads(1));
    runs.push(Run::new().device("cpu+cpu").threads(2));
    let gpu = cuda::discover().expect("the driver works").into_iter().next();
    let (usable, missing): (Vec<_>, Vec<_>) = kernels
        .cuda
        .iter()
        .partition(|kernel| gpu.as_ref().is_some_and(|gpu| kernel.runs_on(gpu.capability)));
    runs.extend(usable.iter().map(|kernel| Run::new().device("cuda:0").kernel(kernel.name)));
    if !usable.is_empty() {
        runs.push(Run::new().device("cuda:0,0"));
        runs.push(Run::new().device("cuda:0+cpu").threads(2));
    }
    let device = opencl::discover().expect("the drivers work").into_iter().next();
    let variants = device.iter().flat_map(|device| kernels.opencl(device));
    runs.extend(variants.map(|it| Run::new().device("opencl:0").kernel(it.name()).threads(2)));
    static SAID: Once = Once::new();
    SAID.call_once(|| {
        if device.is_none() {
            skip("the OpenCL kernels, since there is no OpenCL device (PoCL is one)");
        }
        for kernel in missing {
            say_skipped(&format!("the kernel {}, since no GPU here runs it", kernel.name));
        }
    });
    runs
}

/// One GPU of each generation.
pub const GENERATIONS: [u32; 8] = [61, 70, 75, 80, 89, 90, 100, 120];

/// The registers of a multiprocessor, and so the most that a block can have.
const REGISTERS: usize = 1 << 16;

/// A thread may keep this many bytes in memory for want of registers, which rare paths account for.
const MOST_SPILLED_BYTES: usize = 128;

/// Compiles `source` for each generation that `kernel` runs on. A block of `threads` with `shared_bytes`
/// of dynamic shared memory must fit. Where the kernel may be chosen, it must also keep its values in
/// registers and have no emulated matrix product. It needs no GPU, and without NVRTC the test is
/// [skipped](skip).
///
/// # Panics
/// With the compiler's messages, if a check fails.
pub fn assert_compiles(kernel: &CudaKernel, source: &Source, threads: usize, shared_bytes: usize) {
    let Ok(nvrtc) = Nvrtc::get() else {
        return skip(&format!("compiling {}, since NVRTC is missing", kernel.name));
    };
    let is_wanted = |gpu: &Capability| kernel.runs_on(*gpu) && nvrtc.targets().contains(gpu);
    for gpu in GENERATIONS.map(Capability).into_iter().filter(is_wanted) {
        let verbose = source.written_for(gpu).option("--ptxas-options=-v");
        let (binary, log) = nvrtc.compile(&verbose, gpu).unwrap_or_else(|error| panic!("{error}"));
        let most = |unit: &str| {
            let words = log.split([',', '\n']).filter_map(|part| part.trim().strip_suffix(unit));
            words.filter_map(|it| it.rsplit(' ').next()?.parse().ok()).max().unwrap_or(0usize)
        };
        let require = |holds: bool, fault: &str| {
            assert!(holds, "{} of {} {fault} on {gpu}:\n{log}", source.name, kernel.name);
        };
        require(binary.starts_with(b"\x7fELF") && most(" registers") > 0, "has no machine code");
        require(most(" registers") * threads <= REGISTERS, "needs too many registers");
        let shared_bytes = shared_bytes + most(" bytes smem");
        require(shared_bytes <= gpu.shared_bytes(), "needs too much shared memory");
        if kernel.suits(gpu) {
            require(most(" bytes spill stores") <= MOST_SPILLED_BYTES, "spills registers");
            // The assembler links a routine with a name like this for an instruction that the GPU lacks.
            let is_emulated = String::from_utf8_lossy(&binary).contains("_mma_");
            require(!is_emulated, "emulates a matrix product");
        }
    }
}

/// The SHA-256 of the options and the text that an OpenCL compiler is given for `source`.
pub fn opencl_digest(source: &Source) -> String {
    cache::digest(&opencl::compiler_input(source))
}
