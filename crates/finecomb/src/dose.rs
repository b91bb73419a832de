//! Subclinical disease control probability (SDCP) and other figures from dose-volume histograms.
//! It is for research, and is not a medical device.
//!
//! ```
//! use finecomb::Run;
//! use finecomb::dose::{self, Histogram, Kind, Model, Parameter};
//!
//! let histogram = Histogram::new(Kind::Differential, &[40.0, 50.0], &[1.0, 9.0])?;
//! let model = Model::new().with(Parameter::Fractions, 25.0);
//! let result = dose::sdcp(&[histogram], &model, &Run::new())?;
//! assert!(result.values[0] > 0.7 && result.values[0] < 0.8);
//! # Ok::<(), finecomb::Error>(())
//! ```
//!
//! Planning systems' exports are read through a [`Cohort`]:
//!
//! ```no_run
//! use finecomb::Run;
//! use finecomb::dose::{self, Cohort, Compare, Model, Parameter, ReadOptions};
//!
//! let (run, model) = (Run::new(), Model::new().with(Parameter::Fractions, 34.0));
//! let entries = Cohort::of_table("cohort.csv")?.read(&ReadOptions::new().structure("CTV2"), &run)?;
//! let options = Compare::new("Baseline", &["sdcp".parse()?, "D95".parse()?]);
//! for row in dose::compare(&entries, &options, &model, &run)?.differences {
//!     println!("{} {}: {:+.3} (p = {:.3})", row.plan, row.metric, row.mean, row.p_holm);
//! }
//! # Ok::<(), finecomb::Error>(())
//! ```

pub use finecomb_dose::{
    Compare, Comparison, Difference, Entry, Histogram, Interval, Kind, Metric, Metrics, Model,
    Norm, Parameter, PlanSeries, Sdcp, Sweep, SweepResult, Test, Variation, compare, metrics, sdcp,
    solve_dose, solve_sf2, sweep,
};
pub use finecomb_io::dose::{Cohort, DoseAt, DoseUnit, ReadOptions, VolumeUnit};
