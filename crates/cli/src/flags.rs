//! Flags that commands share. A command takes those it needs with `#[command(flatten)]`.

use std::path::{Path, PathBuf};

use clap::Args;
use finecomb_core::{Context, Devices, Result, Run};
use finecomb_io::{Decimal, Format, OutputFile, Separator, TableOptions};

use crate::console::Console;
use crate::destination::Destination;

// clap would show a doc comment on these structs as the description of a command.
#[derive(Args)]
pub struct RunFlags {
    /// auto, cpu, cuda[:0,1] or opencl[:0,1], joined by + for several [default: auto]
    #[arg(long, help_heading = "Devices")]
    device: Option<String>,
    /// CPU threads [default: all cores]
    #[arg(long, value_name = "N", help_heading = "Devices")]
    threads: Option<usize>,
    /// Force a kernel that `finecomb devices` lists
    #[arg(long, value_name = "NAME", help_heading = "Devices")]
    kernel: Option<String>,
    /// Print the time of each stage
    #[arg(long, help_heading = "Devices")]
    timings: bool,
}

impl RunFlags {
    /// The run that these flags ask for. Bad ones fail here, before any input is read.
    pub fn run(&self, console: &Console) -> Result<Run> {
        let run = self.device.iter().fold(console.run(), Run::device);
        let run = self.kernel.iter().fold(run, Run::kernel);
        let run = self.threads.into_iter().fold(run, Run::threads);
        Context::new(&run)?;
        if self.timings {
            console.time_stages();
        }
        Ok(run)
    }

    /// The devices that it names, unless `run` is going to refuse them.
    pub(crate) fn devices(&self) -> Option<Devices> {
        self.device.as_ref()?.parse().ok()
    }
}

#[derive(Args)]
pub struct OutputFlags {
    /// Write the result to a .csv, .tsv, .json, .npz, .parquet or .xlsx file [default: standard
    /// output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputFlags {
    pub(crate) fn to(output: Option<PathBuf>) -> Self {
        Self { output }
    }

    /// The path given, for something other than the result. That then goes to standard output.
    pub(crate) fn take_path(&mut self) -> Option<PathBuf> {
        self.output.take()
    }

    /// Checks, before the work, that the result can be written and replaces none of `inputs`.
    pub fn check<P: AsRef<Path>>(
        &self,
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<Destination> {
        Ok(match &self.output {
            None => Destination::Standard,
            Some(path) if path == Path::new("-") => Destination::Pipe,
            Some(path) => Destination::File(Format::of(path)?, OutputFile::new(path, inputs)?),
        })
    }
}

#[derive(Args)]
pub struct TableFlags {
    /// comma, semicolon, tab, bar, space or none [default: found from the file]
    #[arg(long, value_name = "NAME", help_heading = "Reading tables")]
    separator: Option<Separator>,
    /// The decimal mark, point or comma [default: found from the file]
    #[arg(long, value_name = "MARK", help_heading = "Reading tables")]
    decimal: Option<Decimal>,
    /// The number of lines above the table [default: found from the file]
    #[arg(long, value_name = "N", help_heading = "Reading tables")]
    skip_lines: Option<usize>,
}

impl TableFlags {
    /// What the user has said about the table.
    pub fn options(&self) -> TableOptions {
        TableOptions::new().separator(self.separator).decimal(self.decimal).skip(self.skip_lines)
    }
}
