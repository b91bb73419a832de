//! What the commands of every domain share: a request runs in an invocation and gives an outcome.

mod findings;
mod invocation;
mod outcome;
mod parts;
mod report;
mod request;
mod table_format;

pub use findings::{Block, Findings, Ranked};
pub use invocation::Invocation;
pub use outcome::Outcome;
pub use parts::{Part, in_parts};
pub use report::{Report, readable_cell, readable_number};
pub use request::{Answer, Command, Entry, Prepared, Request, Search, execute, found};
pub use table_format::TableFormat;

use finecomb_core::Error;

/// `error`, starting with the name of `file` if it is about that file's data.
pub fn naming(file: &str, error: Error) -> Error {
    match error {
        Error::Data(message) => Error::Data(format!("{file}: {message}")),
        other => other,
    }
}
