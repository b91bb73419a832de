//! Runs that do the parts of one job side by side, such as the groups of a long table.

use std::any::Any;
use std::sync::{Arc, Mutex};

use crate::{Result, lock};

/// What such runs know of each other.
pub struct Siblings {
    turns: usize,
    shared: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

impl Siblings {
    pub(crate) fn new(turns: usize) -> Self {
        Self { turns, shared: Mutex::default() }
    }

    /// How many times as long as one of them the whole job takes.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// The value that they share. If there is none yet, `make` may give one.
    pub fn shared<T: Any + Send + Sync>(
        &self,
        make: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<Arc<T>>> {
        let mut shared = lock(&self.shared);
        if shared.is_none() {
            *shared = make()?.map(|value| Arc::new(value) as _);
        }
        Ok(shared.clone().and_then(|value| value.downcast().ok()))
    }
}
