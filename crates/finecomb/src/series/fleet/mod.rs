//! Fleets: a command runs on each group of a long table, and the findings of all make one table.

mod findings;
mod messages;

use std::collections::HashMap;

use finecomb_core::{Error, Observer, Remedy, Result, quote};
use finecomb_io::Quiet;
use finecomb_io::series::{ReadOptions, Recording};
use finecomb_series::Suggestion;

pub(super) use self::findings::Ranking;
use self::findings::{FleetFindings, Member};
use self::messages::Messages;
use super::comparison::{Comparison, refuse, suggest};
use super::inputs::{Second, Series};
use super::reading::{Reading, second_options};
use super::source::{Arrays, Source, ensure_apart};
use crate::app::{Command, Invocation, Part, Search, found, in_parts};

/// The groups of a long table.
pub(super) struct Fleet<'a> {
    name: String,
    rows: usize,
    groups: Vec<(String, Arrays<'static>)>,
    seconds: Option<Seconds<'a>>,
    options: ReadOptions,
}

/// What each group is compared with.
pub(super) enum Seconds<'a> {
    Shared(Box<Arrays<'a>>),
    ByGroup(HashMap<String, Arrays<'static>>),
}

impl<'a> Seconds<'a> {
    /// Each group's own rows of `arrays`, or all of them if they have no groups.
    pub fn of(arrays: Arrays<'a>) -> Self {
        match arrays.recording.groups {
            Some(_) => Self::ByGroup(arrays.split().into_iter().collect()),
            None => Self::Shared(arrays.into()),
        }
    }

    pub fn for_group(&self, group: &str) -> Option<&Arrays<'a>> {
        match self {
            Self::Shared(arrays) => Some(arrays),
            Self::ByGroup(each) => each.get(group),
        }
    }
}

impl<'a> Fleet<'a> {
    /// Reads the groups, and leaves `source` and `reading` ready for a single one.
    pub fn take(
        source: &mut Source<'a>,
        second: Second<'a>,
        reading: &mut Reading,
        invocation: &Invocation,
    ) -> Result<Self> {
        Self::take_with(reading.options(), source, second, reading, invocation)
    }

    /// Like [`take`](Self::take), with these `options` for the reader.
    pub fn take_with(
        options: ReadOptions,
        source: &mut Source<'a>,
        second: Second<'a>,
        reading: &mut Reading,
        invocation: &Invocation,
    ) -> Result<Self> {
        let storage = invocation.storage();
        let is_stored = storage.shard.is_some() || storage.checkpoint.is_some();
        refuse(
            is_stored,
            Remedy::option("by"),
            "takes no shards or checkpoints",
            invocation.run(),
        )?;
        ensure_apart(source, second.as_ref().map(|(second, _)| second))?;
        let arrays = std::mem::take(source).load("the series", &options, invocation)?;
        let (Recording { name, names, .. }, groups) = (&arrays.recording, arrays.split());
        let load = |(second, column): (Source<'a>, _)| {
            let first = ReadOptions {
                columns: if names.len() > 1 { names } else { &options.columns }.clone(),
                ..options.clone()
            };
            second
                .load("the second series", &second_options(&first, column), invocation)
                .map(Seconds::of)
        };
        let seconds = second.map(load).transpose()?;
        if groups.is_empty() {
            return Err(arrays.recording.error("there are no rows"));
        }
        invocation.run().note(&format!("{name}: groups: {}", groups.len()));
        reading.by.clear();
        Ok(Self { name: name.clone(), rows: arrays.recording.rows(), groups, seconds, options })
    }

    pub fn has_second(&self) -> bool {
        self.seconds.is_some()
    }

    /// Compares every group with these `values`.
    pub fn set_second(&mut self, values: Vec<f64>) {
        self.seconds =
            Some(Seconds::of(Arrays { recording: Recording::of([values]), ..Arrays::default() }));
    }

    fn series_of(
        &self,
        arrays: &Arrays<'static>,
        invocation: &Invocation,
    ) -> Result<Series<'static>> {
        Ok(Series::of_arrays(arrays.clone(), &self.options, &Quiet(invocation.run()))?.remove(0))
    }

    /// The series of the group that has the table's `row`, and the place of that row in it.
    pub fn series_with_row(
        &self,
        row: usize,
        invocation: &Invocation,
    ) -> Result<(Series<'static>, usize)> {
        let why = "leaves no rows to take a query from; give the query as a series of its own";
        refuse(self.options.resample.is_some(), Remedy::option("resample"), why, invocation.run())?;
        let place =
            |arrays: &Arrays| arrays.recording.source_rows.as_ref()?.binary_search(&row).ok();
        let found = self.groups.iter().find_map(|(_, arrays)| Some((arrays, place(arrays)?)));
        let missing =
            || Error::Data(format!("{}: there is no row {row} among {}", self.name, self.rows));
        let (arrays, place) = found.ok_or_else(missing)?;
        Ok((self.series_of(arrays, invocation)?, place))
    }

    /// The window that the longest group suggests.
    pub fn suggest(&self, invocation: &Invocation) -> Result<Suggestion> {
        let longest = self.groups.iter().rev().max_by_key(|(_, arrays)| arrays.recording.rows());
        suggest(
            &self.series_of(&longest.expect("there is a group").1, invocation)?,
            invocation.run(),
        )
    }

    /// Gives `comparison` one window for all groups, so that their distances can be compared.
    pub fn share_window(
        &self,
        comparison: &mut Comparison,
        has_saved: bool,
        invocation: &Invocation,
    ) -> Result<()> {
        refuse(has_saved, Remedy::option("by"), "takes no saved profile", invocation.run())?;
        if comparison.window.is_none() && self.groups[0].1.recording.columns.len() == 1 {
            comparison.window = Some(self.suggest(invocation)?.window.into());
        }
        Ok(())
    }

    /// Runs the `request` for each group and its second series, several at a time. A group whose data
    /// are refused is left out.
    pub fn run<C: Command<'a>>(
        self,
        ranking: Ranking,
        invocation: &Invocation,
        request: impl Fn(Source<'a>, Option<Source<'a>>) -> C + Sync,
    ) -> Search<'a> {
        let Self { name, rows, groups, seconds, .. } = self;
        let run_one = |group: &str, arrays: Arrays<'static>, part: &Invocation| {
            let missing = || Error::Data("the second series has no such group".into());
            let second = seconds
                .as_ref()
                .map(|it| it.for_group(group).cloned().ok_or_else(missing))
                .transpose()?;
            let source_rows = arrays.recording.source_rows.clone().unwrap_or_default();
            let findings =
                request(arrays.into(), second.map(Source::from)).execute(part)?.whole()?;
            Ok(Member { name: group.into(), source_rows, findings })
        };
        let (names, groups): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
        let items = names.iter().zip(groups).map(|it| (it.1.recording.rows(), it)).collect();
        let parts =
            in_parts(items, invocation, |(group, arrays), part| run_one(group, arrays, part))?;
        let (mut members, mut messages, mut refusal) = (Vec::new(), Messages::new(&name), None);
        for (group, Part { outcome, notes, warnings }) in names.into_iter().zip(parts) {
            match outcome {
                Ok(member) => {
                    messages.add(&group, notes, warnings);
                    members.push(member);
                }
                Err(error) => {
                    messages.add_refusal(&group, &error);
                    refusal.get_or_insert((group, error));
                }
            }
        }
        match refusal.filter(|_| members.is_empty()) {
            Some((group, Error::Data(message))) => {
                Err(Error::Data(format!("{message} (in the group {})", quote(&group))))
            }
            Some((_, error)) => Err(error),
            None => {
                messages.tell(members.len(), invocation.run());
                found(FleetFindings::new(members, rows, ranking))
            }
        }
    }
}
