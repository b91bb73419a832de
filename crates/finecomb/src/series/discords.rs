//! `series discords`.

use finecomb_core::{Observer, Remedy, Result, Run};
use finecomb_io::Frame;
use finecomb_report::Figure;
use finecomb_report::series::Group;
use finecomb_series::{
    DiscordOptions, Discords, Method, Options, Profile, RIVALS, Side, find_discords,
};

use super::columns::{Columns, Subspace};
use super::comparison::{Comparison, SavedProfile, refuse};
use super::fleet::{Fleet, Ranking};
use super::inputs::Inputs;
use super::joined::{Join, Joined};
use super::reading::Reading;
use super::source::Source;
use super::tables::{describe, note_kernel, note_shortfall, ranked_discords, with_distances};
use crate::app::{Command, Findings, Invocation, Ranked, Search, found};
use crate::keywords::{Keywords, set_fields};

/// The time series discords: the subsequences that are least like any other. No two overlap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DiscordsRequest<'a> {
    /// The series.
    pub source: Source<'a>,
    /// A second series to take the neighbours from.
    pub against: Option<Source<'a>>,
    /// Its column of values. By default, the first series' column.
    pub against_column: Option<String>,
    /// How to read both.
    pub reading: Reading,
    /// How subsequences are compared.
    pub comparison: Comparison,
    /// Which of several columns count.
    pub subspace: Subspace,
    /// An earlier profile of the series.
    pub profile: Option<SavedProfile>,
    /// The number of discords.
    pub top: usize,
    /// Subsequences are ranked by this neighbour among those that overlap no nearer one, counted from 1.
    pub k: usize,
    /// Whether to add the best earlier and the best later neighbour.
    pub sides: bool,
    /// Whether only earlier subsequences count as neighbours, as in DAMP.
    pub left: bool,
    /// How to find them. Every method gives the same result.
    pub method: Method,
}

impl<'a> DiscordsRequest<'a> {
    /// The three furthest discords of `source`.
    pub fn new(source: impl Into<Source<'a>>) -> Self {
        Self {
            source: source.into(),
            against: None,
            against_column: None,
            reading: Reading::default(),
            comparison: Comparison::default(),
            subspace: Subspace::default(),
            profile: None,
            top: 3,
            k: 1,
            sides: false,
            left: false,
            method: Method::default(),
        }
    }
}

impl<'a> Command<'a> for DiscordsRequest<'a> {
    const NAME: &'static str = "series discords";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        let mut request = Self::new(keywords.required::<Source>("x")?);
        request.reading = Reading::from_keywords(keywords)?;
        request.comparison = Comparison::from_keywords(keywords)?;
        request.subspace = Subspace::from_keywords(keywords)?;
        request.method = keywords.parsed("method")?.unwrap_or(request.method);
        set_fields!(request, keywords; against, against_column, profile, top, k, sides, left);
        Ok(request)
    }

    fn execute(mut self, invocation: &Invocation) -> Search<'a> {
        if self.reading.has_groups(&self.source) {
            let fleet = Fleet::take(
                &mut self.source,
                self.against.take().zip(Some(self.against_column.take())),
                &mut self.reading,
                invocation,
            )?;
            fleet.share_window(&mut self.comparison, self.profile.is_some(), invocation)?;
            return fleet.run(
                Ranking::top(self.top).showing("score"),
                invocation,
                |source, against| Self {
                    source,
                    against,
                    top: self.top.max(RIVALS),
                    ..self.clone()
                },
            );
        }
        let Self { source, against, reading, comparison, profile: saved, top, k, sides, .. } = self;
        let (wanted, run) =
            (DiscordOptions { top, left: self.left, method: self.method }, invocation.run());
        let (direct, left) = (Remedy::text("method", "direct"), Remedy::switch("left", true));
        if self.subspace.applies(&source, &reading) {
            let subspace = Subspace { furthest_first: true, ..self.subspace };
            let options = subspace.options(comparison, invocation)?.sides(sides);
            let single_only = [
                (Remedy::option("against_column"), self.against_column.is_some()),
                (Remedy::option("profile"), saved.is_some()),
                (direct, wanted.method == Method::Direct),
                (left, wanted.left),
                (Remedy::option("k"), k != 1),
            ];
            let columns = Columns::read(
                (source, against),
                &reading,
                (options, comparison),
                &subspace,
                &single_only,
                invocation,
            )?;
            return found(columns.discords(subspace.dimensions.unwrap_or(1), top, invocation)?);
        }
        refuse(
            wanted.left && against.is_some(),
            left,
            "is for a self-join: a second series has no earlier side",
            run,
        )?;
        refuse(
            wanted.method == Method::Direct && saved.is_some(),
            direct,
            "uses no saved profile",
            run,
        )?;
        let overlap = "needs the series itself, since the neighbours in a profile overlap";
        let reads_profile = saved.is_some() || wanted.method == Method::Profile;
        refuse(k != 1 && reads_profile, Remedy::option("k"), overlap, run)?;
        let second = against.map(|against| (against, self.against_column));
        let (inputs, options, discords) = if saved.is_some() {
            let join =
                Join { source, second, reading, comparison, sides: sides || wanted.left, saved };
            let Joined { inputs, profile, .. } = join.run(invocation)?;
            let Profile { options, distance, neighbor, left, right, kernel, .. } = profile;
            let options = options.sides(sides);
            let discords =
                wanted.read(&options, Side::new(distance, neighbor), left.zip(right), kernel);
            (inputs, options, discords)
        } else {
            comparison
                .provisional_options(second.is_none())?
                .sides(sides)
                .k(k)
                .check(second.is_none())?;
            let inputs = Inputs::read(source, second, &reading, invocation)?;
            let options = comparison.options_for(&inputs.series, run)?.sides(sides).k(k);
            let discords = find_discords(
                &inputs.series.samples,
                inputs.second_samples(),
                &options,
                &wanted,
                run,
            );
            let discords = discords.map_err(|error| inputs.named(error))?;
            note_kernel(&discords.kernel, invocation);
            (inputs, options, discords)
        };
        note_shortfall(discords.index.len(), top, "discords", invocation);
        if !discords.stands_out && !inputs.series.is_group {
            run.warning(
                "no discord stands out: the next few are nearly as far from their neighbours as the \
                 first. `anomalies` also checks levels, spikes and other windows",
            );
        }
        found(Found { inputs, options, discords, correlation: comparison.correlation })
    }
}

struct Found<'a> {
    inputs: Inputs<'a>,
    options: Options,
    discords: Discords,
    correlation: bool,
}

impl Findings for Found<'_> {
    fn table(&self) -> Frame<'_> {
        let (Discords { index, nearest, sides, .. }, series) =
            (&self.discords, &self.inputs.series);
        let correlation = self.correlation.then_some(&self.options);
        let frame = series.with_index(Frame::new(index.len()), |row| index[row]);
        let frame = with_distances(frame, "", correlation, |row| nearest.distance[row]);
        let frame = self.inputs.neighbors().with_neighbor(frame, |row| nearest.neighbor[row]);
        series.with_sides(
            frame,
            sides.as_ref().map(|(left, right)| [left, right]),
            correlation,
            |row| row,
        )
    }

    fn ranked(&self) -> Option<Vec<Ranked>> {
        Some(ranked_discords(&self.discords.nearest.distance))
    }

    fn keep(&mut self, findings: usize) {
        self.discords.index.truncate(findings);
    }

    fn figures(&self, _: &Run) -> Result<Vec<Figure>> {
        let (Discords { index, nearest, distances, .. }, options) = (&self.discords, &self.options);
        let against = &self.inputs.neighbors().samples;
        let groups = (index.iter().zip(&nearest.neighbor))
            .map(|(&at, &neighbor)| Group::discord(options.window, at, neighbor, against));
        Ok(vec![self.inputs.series.findings_figure(options, distances, groups, "discords")])
    }

    fn attributes(&mut self) -> Keywords<'_> {
        describe(&self.options, &self.discords.kernel)
    }
}
