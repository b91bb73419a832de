//! `finecomb compat`: the programs that finecomb replaces. Each lives with its field.

use clap::Subcommand;
use finecomb_core::Result;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _console: &Console) -> Result<()> {
        match self {}
    }
}
