//! `finecomb compat dice`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use finecomb_core::Result;
use finecomb_io::OutputFile;
use finecomb_io::records::{ReadOptions, read_filters};
use finecomb_records::{LinkOptions, Mode, Threshold, link};

use crate::console::Console;
use crate::destination::print;
use crate::flags::RunFlags;

const INPUTS: [&str; 2] = ["dataset1.bin", "dataset2.bin"];
const BITS: usize = 4096;

#[derive(Args)]
pub struct Dice {
    /// The lowest Dice score that passes
    #[arg(default_value = "0.9", allow_negative_numbers = true)]
    threshold: Threshold,
    /// Gets a line i,j for each record i of dataset1.bin: its best match in dataset2.bin, or -1
    #[arg(default_value = "matches.csv")]
    output: PathBuf,
    #[command(flatten)]
    run: RunFlags,
}

impl Dice {
    pub fn run(self, console: &Console) -> Result<()> {
        let (run, start) = (self.run.run(console)?, Instant::now());
        let output = OutputFile::new(&self.output, INPUTS)?;
        let raw = ReadOptions { bits: Some(BITS), ..ReadOptions::default() };
        let read = |name| read_filters(Path::new(name), &raw, console).map(|set| set.filters);
        let (a, b) = (read(INPUTS[0])?, read(INPUTS[1])?);
        let links = link(&a, &b, &LinkOptions::new(self.threshold).mode(Mode::Best), &run)?;
        let mut partners = vec![-1; a.len()];
        links.a.iter().zip(&links.b).for_each(|(&i, &j)| partners[i] = j as i64);
        output.write(|writer| {
            partners.iter().enumerate().try_for_each(|(i, j)| writeln!(writer, "{i},{j}"))
        })?;
        let (matched, seconds) = (links.a.len(), start.elapsed().as_secs_f64());
        print(|writer| {
            writeln!(writer, "{matched} of {} records matched in {seconds:.3} s", a.len())
        })
    }
}
