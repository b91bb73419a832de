//! `finecomb compat stomp`.

use std::path::PathBuf;

use clap::Args;
use finecomb_core::{Observer, Result};
use finecomb_gpu::cuda;
use finecomb_io::OutputFile;
use finecomb_io::series::ReadOptions;

use super::inputs::Inputs;
use super::original_options;
use crate::console::Console;

#[derive(Args)]
pub struct Stomp {
    /// The number of points in a window
    m: usize,
    /// Numbers separated by white space
    input: PathBuf,
    /// Gets a distance a line, to six decimals
    profile_out: PathBuf,
    /// Gets a neighbour a line, counted from 1
    index_out: PathBuf,
    /// The GPUs to use [default: all, or the CPU if there is none]
    gpu: Vec<usize>,
}

impl Stomp {
    pub fn run(self, console: &Console) -> Result<()> {
        let options = original_options(self.m)?;
        let distances = OutputFile::new(&self.profile_out, [&self.input])?;
        let indices = OutputFile::new(&self.index_out, [&self.input])?;
        distances.ensure_distinct(&indices)?;
        let reading = ReadOptions { flatten: true, ..ReadOptions::default() };
        let inputs = Inputs::open(&self.input, &reading, console)?;
        let run = console.run().device(self.device(console));
        let profile = inputs.compute(&options, &run, console)?;
        let distances = distances.stage(|file| {
            profile.distance.iter().try_for_each(|distance| writeln!(file, "{distance:.6}"))
        })?;
        let indices = indices.stage(|file| {
            profile.neighbor.iter().try_for_each(|neighbor| writeln!(file, "{}", neighbor + 1))
        })?;
        distances.commit()?;
        indices.commit()
    }

    fn device(&self, console: &Console) -> String {
        let mut gpus = self.gpu.clone();
        if gpus.is_empty() {
            let warn = |error| console.warning(&format!("a GPU is left out: {error}"));
            for gpu in cuda::discover().map_err(warn).unwrap_or_default() {
                gpus.extend(gpu.check_usable().map(|()| gpu.ordinal).map_err(warn));
            }
        }
        let numbers: Vec<_> = gpus.iter().map(usize::to_string).collect();
        if gpus.is_empty() { "cpu".into() } else { format!("cuda:{}", numbers.join(",")) }
    }
}
