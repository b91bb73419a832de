//! `--timings`: where a command's time goes.

use std::time::{Duration, Instant};

/// The time of each stage, in the order of their first starts.
pub(crate) struct Timings {
    pub wanted: bool,
    stages: Vec<(String, Duration)>,
    current: usize,
    since: Instant,
}

impl Timings {
    pub fn new() -> Self {
        Self {
            wanted: false,
            stages: vec![("read".into(), Duration::ZERO)],
            current: 0,
            since: Instant::now(),
        }
    }

    /// Ends the current stage, and starts or continues the one called `name`.
    pub fn start(&mut self, name: &str) {
        self.charge();
        self.current =
            self.stages.iter().position(|(stage, _)| stage == name).unwrap_or_else(|| {
                self.stages.push((name.into(), Duration::ZERO));
                self.stages.len() - 1
            });
    }

    /// A line a stage, and the total.
    pub fn lines(&mut self) -> Vec<String> {
        self.charge();
        let total = ("total".into(), self.stages.iter().map(|(_, time)| time).sum());
        let stages = self.stages.iter().chain([&total]);
        stages.map(|(name, time)| format!("{name:<14}{:9.3} s", time.as_secs_f64())).collect()
    }

    fn charge(&mut self) {
        let now = Instant::now();
        self.stages[self.current].1 += now - std::mem::replace(&mut self.since, now);
    }
}
