//! `finecomb compat sdcp`: the range of clonogens and the output of SDCP.cu.

use std::path::PathBuf;

use clap::Args;
use finecomb_core::{Error, Result};
use finecomb_dose::{Model, Parameter};
use finecomb_io::dose::{Cohort, ReadOptions};

use crate::console::Console;
use crate::destination;

#[derive(Args)]
pub struct Compat {
    /// CSV files with a row of doses in Gy and a row of volumes
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Compat {
    pub fn run(self, console: &Console) -> Result<()> {
        let run = console.run();
        let entries = Cohort::of_files(&self.files)?.read(&ReadOptions::new(), &run)?;
        if let Some(export) = entries.iter().find(|entry| entry.needs_fractions) {
            let file = &export.file;
            return Err(Error::Data(format!("{file}: this is not a two-row CSV; use `dose sdcp`")));
        }
        let histograms: Vec<_> = entries.into_iter().map(|entry| entry.histogram).collect();
        let model = Model::new().with(Parameter::NMin, 2.0).with(Parameter::NMax, 1e8);
        let values = finecomb_dose::sdcp(&histograms, &model, &run)?.values;
        let values: Vec<_> = values.into_iter().map(scientific).collect();
        destination::print(|writer| writeln!(writer, "Results: [ {} ]", values.join(" ")))
    }
}

/// As C's `%e` prints it, with a sign and two digits in the exponent.
fn scientific(value: f64) -> String {
    let text = format!("{value:.6e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{digits}e{:+03}", exponent.parse().unwrap_or(0))
}
