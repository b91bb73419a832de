//! `series profile`, and Python's profile as an object that is saved, loaded and used again.

use std::borrow::Cow;
use std::io::{self, Write};
use std::mem::take;
use std::path::PathBuf;
use std::rc::Rc;

use finecomb_core::{Remedy, Result, Run};
use finecomb_io::series::{load_profile, profile_by_position, save_profile};
use finecomb_io::{Format, Frame, Input};
use finecomb_report::Figure;
use finecomb_series::{
    Motif, MotifOptions, Options, Profile, ProfileMethod, Side, discords, motifs,
};

use super::columns::{Columns, Subspace};
use super::comparison::Comparison;
use super::fleet::{Fleet, Ranking};
use super::inputs::{Inputs, Labels};
use super::joined::Joined;
use super::pictures::motif_groups;
use super::reading::Reading;
use super::source::Source;
use super::tables::{members, with_distances};
use crate::app::{Block, Command, Entry, Findings, Invocation, Report, Search, found};
use crate::keywords::{Array, FromValue, Keywords, Value, set_fields};

/// The number of motifs, and of discords, that the picture of a profile marks.
const HIGHLIGHTS: usize = 3;

/// The matrix profile: the distance from each subsequence to its nearest neighbours.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProfileRequest<'a> {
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
    /// The number of neighbours for each subsequence.
    pub k: usize,
    /// Whether to add the best earlier and the best later neighbour.
    pub sides: bool,
    /// The share of the diagonals to search. Below 1, the profile is a quick approximation.
    pub fraction: f64,
    /// Chooses those diagonals.
    pub seed: u64,
    /// How to compute it. Every method gives the same result.
    pub method: ProfileMethod,
}

impl<'a> ProfileRequest<'a> {
    /// The nearest neighbour of each subsequence of `source`.
    pub fn new(source: impl Into<Source<'a>>) -> Self {
        Self {
            source: source.into(),
            against: None,
            against_column: None,
            reading: Reading::default(),
            comparison: Comparison::default(),
            subspace: Subspace::default(),
            k: 1,
            sides: false,
            fraction: 1.0,
            seed: 0,
            method: ProfileMethod::default(),
        }
    }

    /// The request for `source` that Python's other keywords describe.
    pub(super) fn with_keywords(source: Source<'a>, keywords: &mut Keywords<'a>) -> Result<Self> {
        let mut request = Self::new(source);
        request.reading = Reading::from_keywords(keywords)?;
        request.comparison = Comparison::from_keywords(keywords)?;
        request.subspace = Subspace::from_keywords(keywords)?;
        request.method = keywords.parsed("method")?.unwrap_or(request.method);
        set_fields!(request, keywords; against, against_column, k, sides, fraction, seed);
        Ok(request)
    }
}

impl<'a> Command<'a> for ProfileRequest<'a> {
    const NAME: &'static str = "series profile";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        Self::with_keywords(keywords.required("x")?, keywords)
    }

    fn execute(mut self, invocation: &Invocation) -> Search<'a> {
        if self.reading.has_groups(&self.source) {
            let fleet = Fleet::take(
                &mut self.source,
                self.against.take().zip(Some(self.against_column.take())),
                &mut self.reading,
                invocation,
            )?;
            fleet.share_window(&mut self.comparison, false, invocation)?;
            return fleet.run(Ranking::ALL, invocation, |source, against| Self {
                source,
                against,
                ..self.clone()
            });
        }
        let Self { source, against, reading, comparison, subspace, k, sides, fraction, .. } = self;
        let in_full = |options: Options| {
            options.k(k).sides(sides).fraction(fraction).seed(self.seed).method(self.method)
        };
        let is_self_join = against.is_none();
        if subspace.applies(&source, &reading) {
            let options = in_full(subspace.options(comparison, invocation)?);
            let single_only = [
                (Remedy::option("against_column"), self.against_column.is_some()),
                (Remedy::text("method", "pruned"), self.method == ProfileMethod::Pruned),
            ];
            let columns = Columns::read(
                (source, against),
                &reading,
                (options, comparison),
                &subspace,
                &single_only,
                invocation,
            )?;
            let searched = columns.profile(subspace.dimensions, invocation)?;
            return Ok(searched.map(|profile| Box::new(profile) as _));
        }
        in_full(comparison.provisional_options(is_self_join)?).check(is_self_join)?;
        let second = against.map(|against| (against, self.against_column));
        let inputs = Inputs::read(source, second, &reading, invocation)?;
        let options = in_full(comparison.options_for(&inputs.series, invocation.run())?);
        let subsequences = (inputs.series.samples.len() + 1).saturating_sub(options.window);
        invocation.ensure_table_holds(subsequences.saturating_mul(k))?;
        let searched = Joined::compute(inputs, &options, comparison, invocation)?;
        Ok(searched.map(|joined| Box::new(joined) as _))
    }
}

impl Joined<'_> {
    /// The number of subsequences, counted in the source's rows.
    fn subsequences(&self) -> usize {
        self.profile.windows().saturating_sub(self.inputs.series.breaks.count())
    }

    /// The place in the profile's arrays of each row of a table that has `k` rows a subsequence.
    fn entries(&self) -> impl Fn(usize) -> usize + Copy {
        let (k, breaks) = (self.profile.options.k, &self.inputs.series.breaks);
        move |row| breaks.position(row / k) * k + row % k
    }

    /// `attributes` and what else describes how the profile was made.
    fn with_options(&self, attributes: Keywords<'static>) -> Keywords<'static> {
        let options = &self.profile.options;
        attributes
            .with("k", options.k)
            .with("exclusion", options.exclusion)
            .with("noise_floor", options.noise_floor)
            .with("fraction", options.fraction)
            .with("seed", options.seed)
            .with("fingerprint", self.profile.fingerprint.to_string())
    }

    /// The best motifs and discords, and the picture that marks them. A loaded profile has no series
    /// to mark them in, and an AB-join has no motifs.
    fn highlights(&self, run: &Run) -> Result<(Vec<Motif>, Vec<usize>, Figure)> {
        let (samples, profile) = (&self.inputs.series.samples, &self.profile);
        let (mut best, mut furthest) = (Vec::new(), Vec::new());
        if !samples.is_empty() {
            furthest = discords(profile, HIGHLIGHTS);
            if profile.is_self_join() {
                best = motifs(samples, profile, &MotifOptions::new(HIGHLIGHTS), run)?;
            }
        }
        let groups =
            motif_groups(&best, profile.options.window).chain(self.discord_groups(&furthest));
        let figure = self.picture().groups(groups).figure("The series and its profile");
        Ok((best, furthest, figure))
    }
}

impl Findings for Joined<'_> {
    fn table(&self) -> Frame<'_> {
        let (k, entry, correlation) =
            (self.profile.options.k, self.entries(), self.correlation.as_ref());
        let position = move |row| entry(row) / k;
        let frame = self.inputs.series.with_index(Frame::new(self.subsequences() * k), position);
        let frame = if k > 1 { frame.integer("rank", move |row| (row % k) as i64) } else { frame };
        self.with_sides(self.with_neighbor(frame, correlation, entry), correlation, position)
    }

    fn figures(&self, run: &Run) -> Result<Vec<Figure>> {
        Ok(vec![self.highlights(run)?.2])
    }

    fn report(&self, report: &mut Report, run: &Run) -> Result<()> {
        let (motifs, discords, figure) = self.highlights(run)?;
        if self.profile.is_self_join() {
            let members = members(motifs.iter().map(|it| (&it.index[..], &it.distance[..])));
            let (series, correlation) = (&self.inputs.series, self.correlation.as_ref());
            report.table("Motifs", &series.member_table("motif", &members[..], correlation));
        }
        report.figures([figure]).table("Discords", &self.nearest_table(&discords[..], false));
        Ok(())
    }

    fn overview(&self) -> Option<Vec<Block<'_>>> {
        let Profile { distance, options, .. } = &self.profile;
        let nearest = distance.iter().step_by(options.k).enumerate();
        let closest = nearest.filter(|(_, far)| far.is_finite()).min_by(|a, b| a.1.total_cmp(b.1));
        let table = |positions: Rc<[usize]>| Block::Table(self.nearest_table(positions, true));
        let (count, window) = (self.subsequences(), options.window);
        Some(vec![
            Block::Text(format!(
                "{count} subsequences of {window} points.\n\nNearest to its neighbour:"
            )),
            table(closest.iter().map(|&(position, _)| position).collect()),
            Block::Text("\nFurthest from their neighbours:".into()),
            table(discords(&self.profile, HIGHLIGHTS).into()),
        ])
    }

    /// An npz file is a saved profile, which always has the distances.
    fn write(&self, format: Format, writer: &mut dyn Write) -> io::Result<()> {
        if format != Format::Npz {
            return self.table().write(format, writer);
        }
        let (series, entry) = (&self.inputs.series, self.entries());
        let (by_subsequence, position) = series.places(None, self.profile.windows());
        let by_subsequence = self.with_sides(by_subsequence, None, position);
        let entries = by_subsequence.rows() * self.profile.options.k;
        let mut by_entry = self.with_neighbor(Frame::new(entries), None, entry);
        if let correlation @ Some(_) = self.correlation.as_ref() {
            let distance = move |row| self.profile.distance[entry(row)];
            by_entry = with_distances(by_entry, "", correlation, distance);
        }
        save_profile(&self.profile, &by_subsequence, &by_entry, writer)
    }

    /// It moves the arrays out. Python gets the other forms from [`RestoredProfile`].
    fn attributes(&mut self) -> Keywords<'_> {
        let (rows, described) = (self.subsequences(), self.describe());
        let described = self.with_options(described);
        // A fleet's arrays come from its table, which must stay whole.
        if self.inputs.series.is_group {
            return described;
        }
        let Self { inputs, profile, .. } = self;
        let arrays = |attributes: Keywords<'static>, prefix: &str, side: Side, k: usize| {
            let shape = &[rows, k][..if k > 1 { 2 } else { 1 }];
            let (mut neighbor, breaks) = (side.neighbor, &inputs.neighbors().breaks);
            if breaks.count() > 0 {
                neighbor.iter_mut().for_each(|position| *position = breaks.neighbor_row(*position));
            }
            let distance = Array::new(inputs.series.by_row(side.distance.into(), k), shape);
            let neighbor = Array::new(inputs.series.by_row(neighbor.into(), k), shape);
            attributes
                .with(format!("{prefix}distance"), distance)
                .with(format!("{prefix}neighbor"), neighbor)
        };
        let nearest = Side::new(take(&mut profile.distance), take(&mut profile.neighbor));
        let mut attributes = arrays(described, "", nearest, profile.options.k);
        for (prefix, side) in [("left_", profile.left.take()), ("right_", profile.right.take())] {
            attributes =
                side.into_iter().fold(attributes, |all, side| arrays(all, prefix, side, 1));
        }
        attributes
            .with("_series", inputs.series.to_value())
            .with("_against", inputs.against.as_ref().map(|against| against.to_value()))
    }
}

/// The attributes of Python's `Profile`, whose indices are rows.
impl<'a> FromValue<'a> for Profile {
    fn from_value(value: Value<'a>, name: &str) -> Result<Self> {
        let mut record = Keywords::from_value(value, name)?;
        let mut side = |prefix: &str| -> Result<Option<Side>> {
            let distance: Option<Cow<[f64]>> = record.optional(&format!("{prefix}distance"))?;
            let neighbor: Option<Cow<[i64]>> = record.optional(&format!("{prefix}neighbor"))?;
            Ok(distance.zip(neighbor).map(|(far, at)| Side::new(far.into_owned(), at.into_owned())))
        };
        let sides = side("left_")?.zip(side("right_")?);
        let Side { distance, neighbor, .. } =
            side("")?.unwrap_or(Side::new(Vec::new(), Vec::new()));
        let mut options = Options::new(record.required("window")?).sides(sides.is_some());
        set_fields!(options, record; k, exclusion, normalize, noise_floor, fraction, seed);
        let fingerprint = record.required::<String>("fingerprint")?.parse()?;
        Self::restore(options, distance, neighbor, sides, record.required("kernel")?, fingerprint)
    }
}

/// Makes Python's `Profile` an outcome again, for its table and its picture.
struct RestoredProfile<'a>(Joined<'a>);

impl<'a> Command<'a> for RestoredProfile<'a> {
    const NAME: &'static str = "series restore profile";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        let series = keywords.optional("series")?.unwrap_or_default();
        let inputs = Inputs { series, against: keywords.optional("against")? };
        let (rows, neighbors) = (&inputs.series.breaks, &inputs.neighbors().breaks);
        let profile = profile_by_position(keywords.required("profile")?, rows, neighbors)?;
        Ok(Self(Joined { inputs, profile, correlation: None }))
    }

    fn execute(self, _: &Invocation) -> Search<'a> {
        found(self)
    }
}

impl Findings for RestoredProfile<'_> {
    fn table(&self) -> Frame<'_> {
        self.0.table()
    }

    fn figures(&self, run: &Run) -> Result<Vec<Figure>> {
        self.0.figures(run)
    }
}

/// Python's `Profile.load`.
struct LoadProfile(PathBuf);

impl<'a> Command<'a> for LoadProfile {
    const NAME: &'static str = "series load profile";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        keywords.required("path").map(Self)
    }

    fn execute(self, _: &Invocation) -> Search<'a> {
        let profile = load_profile(&Input::open(self.0)?)?;
        found(Joined { inputs: Inputs::default(), profile, correlation: None })
    }
}

/// Python's `Profile.save`. The file gets a file's times, but not labels that only Python has.
fn save<'a>(keywords: &mut Keywords<'a>, invocation: &Invocation) -> Result<Value<'a>> {
    let RestoredProfile(mut joined) = RestoredProfile::from_keywords(keywords)?;
    for series in [&mut joined.inputs.series].into_iter().chain(&mut joined.inputs.against) {
        if matches!(series.labels, Labels::Caller(_)) {
            series.labels = Labels::None;
        }
    }
    let file = invocation.output(&keywords.required::<PathBuf>("path")?)?;
    file.write(|writer| joined.write(Format::Npz, writer)).map(|()| Value::None)
}

pub(super) fn entries<'a>() -> [Entry<'a>; 3] {
    [
        Entry::command::<RestoredProfile>(),
        Entry::command::<LoadProfile>(),
        Entry::function("series save profile", save),
    ]
}
