//! Runs a search as tasks that any device can take, in any order.

mod definition;
mod encoding;
mod queue;
mod schedule;
mod snapshot;
mod stored;
#[cfg(test)]
mod tests;
mod validator;
mod worker;

pub use definition::Job;
pub use encoding::{Decoder, Identity};
pub use schedule::execute;
pub use snapshot::{CheckpointSender, LAST_SAVE};
pub use stored::{Searched, Start, Storable, execute_stored};
pub use validator::ShardValidator;
pub use worker::{Worker, Workers};
