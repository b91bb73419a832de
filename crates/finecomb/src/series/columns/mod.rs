//! `profile`, `motifs` and `discords` of several columns that share their rows.

mod motifs;
mod neighbors;

use finecomb_core::{Error, Observer, Remedy, Result, list_names, quote};
use finecomb_io::series::ReadOptions;
use finecomb_report::series::Picture;
use finecomb_series::{MultiOptions, Options, check_dimensions};

use super::comparison::{Comparison, refuse};
use super::inputs::Series;
use super::reading::{Reading, second_options};
use super::source::{Source, ensure_apart};
use crate::app::Invocation;
use crate::keywords::{Array, Keywords, Value, set_fields};

const SINGLE_ONLY: &str = "is for a single column";

/// Which of several columns count when two subsequences are compared.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Subspace {
    /// The number of columns that count. By default a profile has each number, a motif the number that
    /// describes it best, and a discord 1.
    pub dimensions: Option<usize>,
    /// The names of columns that always count first.
    pub include: Vec<String>,
    /// Whether the other columns count from the most distant on, as they always do for discords.
    pub furthest_first: bool,
    /// Whether the caller needs the result of several columns, whatever the other options.
    pub(super) is_required: bool,
}

impl Subspace {
    pub(super) fn from_keywords(keywords: &mut Keywords) -> Result<Self> {
        let mut subspace = Self::default();
        set_fields!(subspace, keywords; dimensions, include, furthest_first);
        keywords.set("several_columns", &mut subspace.is_required)?;
        Ok(subspace)
    }

    /// Whether a request is about several columns.
    pub(super) fn applies(&self, source: &Source, reading: &Reading) -> bool {
        let has_options =
            self.dimensions.is_some() || !self.include.is_empty() || self.furthest_first;
        self.is_required || has_options || reading.column.len() > 1 || source.names().is_some()
    }

    /// The engine's options for each column. No window is suggested for several columns.
    pub(super) fn options(
        &self,
        comparison: Comparison,
        invocation: &Invocation,
    ) -> Result<Options> {
        let run = invocation.run();
        refuse(comparison.correlation, Remedy::switch("correlation", true), SINGLE_ONLY, run)?;
        let missing = || {
            let window = run.spell(Remedy::option("window"));
            Error::Usage(format!(
                "give the window with {window}: none is suggested for several columns"
            ))
        };
        Ok(comparison
            .options(comparison.window.ok_or_else(missing)?.points().unwrap_or(usize::MAX)))
    }

    /// The number among `names` of each column to include.
    fn included(
        &self,
        names: &[String],
        is_file: bool,
        observer: &dyn Observer,
    ) -> Result<Vec<usize>> {
        let number = |name: &String| {
            let exact = names.iter().position(|it| it == name);
            exact.or(names.iter().position(|it| it.eq_ignore_ascii_case(name))).ok_or_else(|| {
                let (name, column) = (quote(name), observer.spell(Remedy::option("column")));
                Error::Usage(match is_file {
                    true => format!("to include {name}, name it with {column} too"),
                    false => {
                        format!("there is no column {name} to include among {}", list_names(names))
                    }
                })
            })
        };
        self.include.iter().map(number).collect()
    }
}

/// Several columns that have been read, with the engine's options for them.
pub(super) struct Columns<'a> {
    names: Vec<String>,
    /// The first has the times of all.
    series: Vec<Series<'a>>,
    /// The same columns of the second series, or none.
    against: Vec<Series<'a>>,
    options: MultiOptions,
}

impl<'a> Columns<'a> {
    /// Checks the options, and reads the columns. `single_only` lists the command's options that need a
    /// single column, each with whether it was given.
    pub fn read(
        (source, against): (Source<'a>, Option<Source<'a>>),
        reading: &Reading,
        (options, comparison): (Options, Comparison),
        subspace: &Subspace,
        single_only: &[(Remedy, bool)],
        invocation: &Invocation,
    ) -> Result<Self> {
        let (run, is_file) = (invocation.run(), source.names().is_none());
        ensure_apart(&source, against.as_ref())?;
        let names = source.names().unwrap_or(&reading.column).to_vec();
        if is_file {
            check_named_columns(&names, run)?;
        }
        for &(option, is_given) in single_only {
            refuse(is_given, option, SINGLE_ONLY, run)?;
        }
        let mut options = MultiOptions::new(options)
            .include(subspace.included(&names, is_file, run)?)
            .furthest_first(subspace.furthest_first);
        options.check(names.len())?;
        options.profile.check(against.is_none())?;
        subspace
            .dimensions
            .into_iter()
            .try_for_each(|count| check_dimensions(count, names.len()))?;
        let read = reading.options();
        let series = Series::of_arrays(source.load("the series", &read, invocation)?, &read, run)?;
        let Options { window, exclusion, .. } = comparison.options_for(&series[0], run)?;
        (options.profile.window, options.profile.exclusion) = (window, exclusion);
        if series.len() != names.len() {
            return Err(Error::Usage("several columns need a table, not a single series".into()));
        }
        let read_second = |source| same_columns(source, &names, &read, invocation);
        let against = against.map(read_second).transpose()?.unwrap_or_default();
        Ok(Self { names, series, against, options })
    }

    /// The columns that neighbours come from: the same ones in a self-join.
    fn neighbors(&self) -> &[Series<'a>] {
        if self.against.is_empty() { &self.series } else { &self.against }
    }

    fn window(&self) -> usize {
        self.options.profile.window
    }

    /// The picture of the column of this number.
    fn picture(&self, column: usize) -> Picture<'_> {
        self.series[0].picture_of(&self.series[column].samples, self.options.profile.normalize)
    }

    /// The names of the columns of a subspace, as a table shows them.
    fn joined(&self, subspace: &[usize]) -> String {
        subspace.iter().map(|&column| &*self.names[column]).collect::<Vec<_>>().join("+")
    }

    /// The attributes that all of Python's results for several columns have. `bits` has whole bytes with a
    /// bit for each column, for each of some subspaces of this `shape`.
    fn describe(&self, bits: Vec<u8>, shape: &[usize]) -> Keywords<'_> {
        let width = self.names.len().div_ceil(8);
        Keywords::new()
            .with("window", self.window())
            .with("normalize", self.options.profile.normalize)
            .with("names", Value::list(self.names.iter().map(String::as_str)))
            .with("_bits", Array::new(bits, &[shape, &[width]].concat()))
    }
}

fn samples<'s>(columns: &'s [Series]) -> Vec<&'s [f64]> {
    columns.iter().map(|series| &*series.samples).collect()
}

/// Reads the columns of the second series that have these `names`. Arrays with other names are taken in
/// their order.
fn same_columns<'a>(
    source: Source<'a>,
    names: &[String],
    read: &ReadOptions,
    invocation: &Invocation,
) -> Result<Vec<Series<'a>>> {
    let own = source.names().unwrap_or(names);
    let places: Option<Vec<_>> =
        names.iter().map(|name| own.iter().position(|it| it == name)).collect();
    let read = second_options(&ReadOptions { columns: names.to_vec(), ..read.clone() }, None);
    let arrays = source.load("the second series", &read, invocation)?;
    let mut all = Series::of_arrays(arrays, &read, invocation.run())?;
    let Some(places) = places.filter(|places| places.iter().all(|&place| place < all.len())) else {
        return Ok(all);
    };
    // The first keeps the times, so only the samples change places.
    let mut samples: Vec<_> = all.iter_mut().map(|it| std::mem::take(&mut it.samples)).collect();
    all.resize_with(places.len(), Series::default);
    for (series, place) in all.iter_mut().zip(places) {
        series.samples = std::mem::take(&mut samples[place]);
    }
    Ok(all)
}

/// Fails unless `names` are two or more different columns of a file.
fn check_named_columns(names: &[String], observer: &dyn Observer) -> Result<()> {
    if names.len() < 2 {
        let column = observer.spell(Remedy::option("column"));
        return Err(Error::Usage(format!(
            "comparing several columns needs {column} twice or more"
        )));
    }
    match (1..names.len()).find(|&at| names[..at].contains(&names[at])) {
        Some(at) => Err(Error::Usage(format!("the column {} is named twice", quote(&names[at])))),
        None => Ok(()),
    }
}
