//! The stand-ins for two older programs, STOMP and MatrixProfileHost, with their files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use finecomb_core::{Error, Observer, Result, Run};
use finecomb_gpu::cuda;
use finecomb_gpu::opencl::{self, Accelerator, Prebuilt};
use finecomb_io::series::{ReadOptions, doubles};
use finecomb_io::{Input, OutputFile};
use finecomb_series::{Options, Profile, opencl_program, profile};

use super::inputs::Series;
use super::tables::note_kernel;
use crate::app::Invocation;

/// STOMP: numbers in a text file give a file of distances and one of neighbours, counted from 1.
pub struct Stomp {
    /// The number of points in a subsequence.
    pub window: usize,
    /// The series.
    pub input: PathBuf,
    /// The files for the distances and for the neighbours.
    pub outputs: [PathBuf; 2],
    /// The CUDA GPUs to use. Without any, it takes all that are usable, or else the CPU.
    pub gpus: Vec<usize>,
}

impl Stomp {
    /// Computes the profile and writes both files.
    pub fn run(self, invocation: &Invocation) -> Result<()> {
        let options = original_options(self.window)?;
        let outputs = [invocation.output(&self.outputs[0])?, invocation.output(&self.outputs[1])?];
        let reading = ReadOptions { flatten: true, ..ReadOptions::default() };
        let series = Series::read(self.input.as_path().into(), "", &reading, invocation)?;
        let run = invocation.run().clone().device(device(self.gpus, invocation.run()));
        let found =
            profile(&series.samples, None, &options, &run).map_err(|error| series.named(error))?;
        note_kernel(&found.kernel, invocation);
        write_both(
            &found,
            &outputs,
            |file, distance| writeln!(file, "{distance:.6}"),
            |file, neighbor| writeln!(file, "{}", neighbor + 1),
        )
    }
}

fn device(mut gpus: Vec<usize>, run: &Run) -> String {
    if gpus.is_empty() {
        let warn = |error| run.warning(&format!("a GPU is left out: {error}"));
        for gpu in cuda::discover().map_err(warn).unwrap_or_default() {
            gpus.extend(gpu.check_usable().map(|()| gpu.ordinal).map_err(warn));
        }
    }
    let numbers: Vec<_> = gpus.iter().map(usize::to_string).collect();
    if gpus.is_empty() { "cpu".into() } else { format!("cuda:{}", numbers.join(",")) }
}

/// MatrixProfileHost: raw doubles give `STEM.mpb` with the distances and `STEM.mpib` with the neighbours.
pub struct MpHost {
    /// The number of points in a subsequence.
    pub window: usize,
    /// The series.
    pub input: PathBuf,
    /// The outputs' path without its extension.
    pub stem: PathBuf,
    /// A program binary from [`save_program_binary`], whose OpenCL device then runs the search.
    pub binary: Option<PathBuf>,
    /// The number of command queues on that device.
    pub queues: usize,
}

impl MpHost {
    /// Computes the profile and writes both files.
    pub fn run(self, invocation: &Invocation) -> Result<()> {
        let options = original_options(self.window)?;
        let output = |extension| {
            let mut name = self.stem.clone().into_os_string();
            name.push(extension);
            invocation.output(name.as_ref())
        };
        let (outputs, input) =
            ([output(".mpb")?, output(".mpib")?], invocation.input(&self.input)?);
        let mut run = invocation.run().clone();
        if let Some(binary) = &self.binary {
            let binary = Input::open(invocation.input(binary)?)?;
            let source = |device: &_| opencl_program(device).1;
            let device = Prebuilt::install(binary.name(), binary.bytes(), source, &run)?;
            let queues = vec![device.ordinal.to_string(); self.queues].join(",");
            run = run.device(format!("opencl:{queues}")).kernel(opencl_program(&device).0.name());
        }
        let found = profile(&doubles(&Input::open(input)?)?, None, &options, &run)?;
        note_kernel(&found.kernel, invocation);
        write_both(
            &found,
            &outputs,
            |file, distance| file.write_all(&distance.to_le_bytes()),
            |file, neighbor| file.write_all(&(neighbor as i32).to_le_bytes()),
        )
    }
}

/// Builds the profile's kernel for the OpenCL device of this number, and writes its binary to `path`.
pub fn save_program_binary(device: usize, path: &Path, invocation: &Invocation) -> Result<()> {
    let (file, devices) = (invocation.output(path)?, opencl::discover()?);
    let missing =
        || Error::Device(format!("there is no opencl:{device}; finecomb devices lists those here"));
    let accelerator = Accelerator::open(devices.get(device).ok_or_else(missing)?)?;
    let binary = Prebuilt::save(&accelerator, &opencl_program(accelerator.info()).1)?;
    file.write(|writer| writer.write_all(&binary))
}

/// The options of both programs, whose exclusion zone is narrower than our default.
fn original_options(window: usize) -> Result<Options> {
    let options = Options::new(window).exclusion((window / 4).saturating_sub(1));
    options.check(true).map(|()| options)
}

/// Writes the distances and the neighbours, so that neither file appears unless both are whole.
fn write_both(
    found: &Profile,
    [distances, neighbors]: &[OutputFile; 2],
    distance: fn(&mut dyn Write, f64) -> io::Result<()>,
    neighbor: fn(&mut dyn Write, i64) -> io::Result<()>,
) -> Result<()> {
    let distances =
        distances.stage(|file| found.distance.iter().try_for_each(|&it| distance(file, it)))?;
    let neighbors =
        neighbors.stage(|file| found.neighbor.iter().try_for_each(|&it| neighbor(file, it)))?;
    distances.commit()?;
    neighbors.commit()
}
