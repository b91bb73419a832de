//! `series motifs`.

use finecomb_core::{Remedy, Result, Run};
use finecomb_io::Frame;
use finecomb_report::Figure;
use finecomb_series::{Method, MotifOptions, Motifs, Options, find_motifs, motifs};

use super::columns::{Columns, Subspace};
use super::comparison::{Comparison, SavedProfile, refuse};
use super::fleet::{Fleet, Ranking};
use super::inputs::Inputs;
use super::joined::{Join, Joined};
use super::pictures::motif_groups;
use super::reading::Reading;
use super::source::Source;
use super::tables::{Member, describe, members, note_kernel, note_shortfall};
use crate::app::{Command, Findings, Invocation, Ranked, Search, found};
use crate::keywords::{Keywords, set_fields};

/// The shapes that repeat most closely, with their occurrences.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MotifsRequest<'a> {
    /// The series.
    pub source: Source<'a>,
    /// How to read it.
    pub reading: Reading,
    /// How subsequences are compared.
    pub comparison: Comparison,
    /// Which of several columns count.
    pub subspace: Subspace,
    /// An earlier profile of the series.
    pub profile: Option<SavedProfile>,
    /// The number of motifs.
    pub top: usize,
    /// The least correlation of an occurrence with its motif. By default, occurrences lie within twice
    /// the distance of the closest pair.
    pub min_correlation: Option<f64>,
    /// The most occurrences of one motif.
    pub matches: usize,
    /// How to find them. Every method gives the same result.
    pub method: Method,
}

impl<'a> MotifsRequest<'a> {
    /// The three best motifs of `source`, with up to ten occurrences each.
    pub fn new(source: impl Into<Source<'a>>) -> Self {
        Self {
            source: source.into(),
            reading: Reading::default(),
            comparison: Comparison::default(),
            subspace: Subspace::default(),
            profile: None,
            top: 3,
            min_correlation: None,
            matches: 10,
            method: Method::default(),
        }
    }
}

impl<'a> Command<'a> for MotifsRequest<'a> {
    const NAME: &'static str = "series motifs";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        let mut request = Self::new(keywords.required::<Source>("x")?);
        request.reading = Reading::from_keywords(keywords)?;
        request.comparison = Comparison::from_keywords(keywords)?;
        request.subspace = Subspace::from_keywords(keywords)?;
        request.method = keywords.parsed("method")?.unwrap_or(request.method);
        set_fields!(request, keywords; profile, top, min_correlation, matches);
        Ok(request)
    }

    fn execute(mut self, invocation: &Invocation) -> Search<'a> {
        if self.reading.has_groups(&self.source) {
            let fleet = Fleet::take(&mut self.source, None, &mut self.reading, invocation)?;
            fleet.share_window(&mut self.comparison, self.profile.is_some(), invocation)?;
            return fleet.run(Ranking::top(self.top), invocation, |source, _| Self {
                source,
                ..self.clone()
            });
        }
        let Self { source, reading, comparison, subspace, profile: saved, top, .. } = self;
        let mut wanted = MotifOptions::new(top).matches(self.matches);
        wanted.min_correlation = self.min_correlation;
        let (direct, is_direct) = (Remedy::text("method", "direct"), self.method == Method::Direct);
        if subspace.applies(&source, &reading) {
            let options = subspace.options(comparison, invocation)?;
            let single_only = [(Remedy::option("profile"), saved.is_some()), (direct, is_direct)];
            let columns = Columns::read(
                (source, None),
                &reading,
                (options, comparison),
                &subspace,
                &single_only,
                invocation,
            )?;
            return found(columns.motifs(&wanted, subspace.dimensions, invocation)?);
        }
        let run = invocation.run();
        refuse(is_direct && saved.is_some(), direct, "uses no saved profile", run)?;
        let (inputs, options, motifs) = if saved.is_some() {
            let join = Join { source, second: None, reading, comparison, sides: false, saved };
            let Joined { inputs, profile, .. } = join.run(invocation)?;
            let motifs = motifs(&inputs.series.samples, &profile, &wanted, run)?;
            let distances = profile.distance.iter().step_by(profile.options.k).copied().collect();
            (inputs, profile.options, Motifs { motifs, distances, kernel: profile.kernel })
        } else {
            wanted.check(&comparison.provisional_options(true)?)?;
            let inputs = Inputs::read(source, None, &reading, invocation)?;
            let options = comparison.options_for(&inputs.series, run)?;
            let motifs = find_motifs(&inputs.series.samples, &options, &wanted, self.method, run);
            let motifs = motifs.map_err(|error| inputs.named(error))?;
            note_kernel(&motifs.kernel, invocation);
            (inputs, options, motifs)
        };
        note_shortfall(motifs.motifs.len(), top, "motifs", invocation);
        let occurrences = members(motifs.motifs.iter().map(|it| (&it.index[..], &it.distance[..])));
        found(Found { inputs, options, motifs, occurrences, correlation: comparison.correlation })
    }
}

struct Found<'a> {
    inputs: Inputs<'a>,
    options: Options,
    motifs: Motifs,
    occurrences: Vec<Member>,
    correlation: bool,
}

impl Findings for Found<'_> {
    fn table(&self) -> Frame<'_> {
        let correlation = self.correlation.then_some(&self.options);
        self.inputs.series.member_table("motif", &self.occurrences, correlation)
    }

    fn ranked(&self) -> Option<Vec<Ranked>> {
        Some(Ranked::runs(self.motifs.motifs.iter().map(|it| (-it.distance[1], it.index.len()))))
    }

    fn figures(&self, _: &Run) -> Result<Vec<Figure>> {
        let (Motifs { motifs, distances, .. }, options) = (&self.motifs, &self.options);
        let groups = motif_groups(motifs, options.window);
        Ok(vec![self.inputs.series.findings_figure(options, distances, groups, "motifs")])
    }

    fn attributes(&mut self) -> Keywords<'_> {
        describe(&self.options, &self.motifs.kernel)
    }
}
