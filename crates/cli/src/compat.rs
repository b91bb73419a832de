//! `finecomb compat`: the programs that finecomb replaces. Each lives with its field.

use clap::Subcommand;
use finecomb_core::Result;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// The matrix profile with the arguments and files of STOMP
    Stomp(crate::series::Stomp),
    /// Match dataset1.bin against dataset2.bin as dice-gpu-optimized does
    Dice(crate::records::Dice),
    /// SDCP.cu: one line with the SDCP of each two-row CSV file
    Sdcp(crate::dose::Compat),
    /// The matrix profile with the arguments and files of MatrixProfileHost
    MpHost(crate::series::MpHost),
}

impl Command {
    pub fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Stomp(command) => command.run(console),
            Self::Dice(command) => command.run(console),
            Self::Sdcp(command) => command.run(console),
            Self::MpHost(command) => command.run(console),
        }
    }
}
