//! The profile and the discords of several columns.

use std::collections::HashMap;
use std::sync::OnceLock;

use finecomb_core::{Result, Run, Searched};
use finecomb_io::Frame;
use finecomb_report::Figure;
use finecomb_report::series::Group;
use finecomb_series::{MultiProfile, multi_profile_or_shard, subspace_bits};

use super::{Columns, samples};
use crate::app::{Findings, Invocation, Ranked};
use crate::keywords::{Array, Keywords};
use crate::series::tables::{note_kernel, note_shortfall, ranked_discords};

impl<'a> Columns<'a> {
    /// The profile in this many dimensions, or in each number of them.
    pub fn profile(
        self,
        dimensions: Option<usize>,
        invocation: &Invocation,
    ) -> Result<Searched<Neighbors<'a>>> {
        let dimensions: Vec<_> =
            dimensions.map_or_else(|| (1..=self.names.len()).collect(), |it| vec![it]);
        let subsequences = (self.series[0].samples.len() + 1).saturating_sub(self.window());
        invocation.ensure_table_holds(subsequences * dimensions.len())?;
        self.search(dimensions, invocation)
    }

    pub fn discords(
        self,
        dimensions: usize,
        top: usize,
        invocation: &Invocation,
    ) -> Result<Neighbors<'a>> {
        let neighbors = self.search(vec![dimensions], invocation)?.whole()?;
        let positions = neighbors.profile.discords(dimensions, top)?;
        note_shortfall(positions.len(), top, "discords", invocation);
        Ok(Neighbors { positions, are_discords: true, ..neighbors })
    }

    fn search(
        self,
        dimensions: Vec<usize>,
        invocation: &Invocation,
    ) -> Result<Searched<Neighbors<'a>>> {
        let (series, against) = (samples(&self.series), samples(&self.against));
        let against = Some(&against[..]).filter(|it| !it.is_empty());
        let searched = multi_profile_or_shard(&series, against, &self.options, invocation.run());
        Ok(searched.map_err(|error| self.series[0].named(error))?.map(|profile| {
            note_kernel(&profile.kernel, invocation);
            let positions = self.series[0].row_positions(profile.windows()).collect();
            let subspaces = OnceLock::new();
            Neighbors {
                columns: self,
                profile,
                positions,
                dimensions,
                are_discords: false,
                subspaces,
            }
        }))
    }
}

/// Some subsequences with their nearest neighbours. The table has a row for each of `positions` in each
/// number of `dimensions`.
pub struct Neighbors<'a> {
    columns: Columns<'a>,
    profile: MultiProfile,
    positions: Vec<usize>,
    dimensions: Vec<usize>,
    are_discords: bool,
    /// The joined names of each distinct subspace, and for each row the number of its own.
    subspaces: OnceLock<(Vec<String>, Vec<usize>)>,
}

impl Neighbors<'_> {
    fn rows(&self) -> usize {
        self.positions.len() * self.dimensions.len()
    }

    /// The position and the number of dimensions in a row of the table.
    fn place(&self, row: usize) -> (usize, usize) {
        (self.positions[row / self.dimensions.len()], self.dimensions[row % self.dimensions.len()])
    }

    /// Where the profile's arrays hold a row of the table.
    fn entry(&self, row: usize) -> usize {
        let (position, dimensions) = self.place(row);
        position * self.profile.columns + dimensions - 1
    }

    fn subspace(&self, row: usize) -> Vec<usize> {
        let (position, dimensions) = self.place(row);
        self.profile.subspace(position, dimensions)
    }

    fn neighbor(&self, row: usize) -> i64 {
        self.profile.neighbor[self.entry(row)]
    }

    fn name_subspaces(&self) -> (Vec<String>, Vec<usize>) {
        let (mut numbers, mut names) = (HashMap::new(), Vec::new());
        let number = |row| {
            *numbers.entry(self.subspace(row)).or_insert_with_key(|subspace| {
                names.push(self.columns.joined(subspace));
                names.len() - 1
            })
        };
        let each = (0..self.rows()).map(number).collect();
        (names, each)
    }
}

impl Findings for Neighbors<'_> {
    fn table(&self) -> Frame<'_> {
        let (first, (names, numbers)) =
            (&self.columns.series[0], self.subspaces.get_or_init(|| self.name_subspaces()));
        let frame = (first.with_index(Frame::new(self.rows()), |row| self.place(row).0))
            .integer("dimensions", |row| self.place(row).1 as i64)
            .float("distance", |row| self.profile.distance[self.entry(row)]);
        self.columns.neighbors()[0]
            .with_neighbor(frame, |row| self.neighbor(row))
            .text("columns", |row| &names[numbers[row]])
    }

    fn ranked(&self) -> Option<Vec<Ranked>> {
        let distances = (0..self.rows()).map(|row| self.profile.distance[self.entry(row)]);
        self.are_discords.then(|| ranked_discords(&distances.collect::<Vec<_>>()))
    }

    /// A figure for each column, above the profile in the fewest and the most dimensions.
    fn figures(&self, _: &Run) -> Result<Vec<Figure>> {
        let mut drawn = vec![self.dimensions[0], self.dimensions[self.dimensions.len() - 1]];
        drawn.dedup();
        let figure = |(column, name): (usize, &String)| {
            let picture = drawn.iter().fold(self.columns.picture(column), |picture, count| {
                let label = format!("Distance in {count} of the columns");
                picture.curve(&label, &self.profile.distance[count - 1..], self.profile.columns)
            });
            let discords = 0..if self.are_discords { self.rows() } else { 0 };
            let groups = discords.filter(|&row| self.subspace(row).contains(&column)).map(|row| {
                let samples = &self.columns.neighbors()[column].samples;
                Group::discord(
                    self.columns.window(),
                    self.positions[row],
                    self.neighbor(row),
                    samples,
                )
            });
            picture.groups(groups).figure(name)
        };
        Ok(self.columns.names.iter().enumerate().map(figure).collect())
    }

    fn attributes(&mut self) -> Keywords<'_> {
        let (profile, neighbors) = (&self.profile, &self.columns.neighbors()[0]);
        let shape = [self.positions.len(), self.dimensions.len()];
        let shape = &shape[..if self.are_discords { 1 } else { 2 }];
        let (all_bits, width) = (subspace_bits(profile), profile.columns.div_ceil(8));
        // Usually Python gets the whole arrays, as they are.
        let is_whole = !self.are_discords
            && self.rows() == profile.distance.len()
            && neighbors.breaks.count() == 0;
        let (distance, neighbor, bits): (Vec<_>, Vec<_>, _) =
            if is_whole && neighbors.source_rows.is_none() {
                (profile.distance[..].into(), profile.neighbor[..].into(), all_bits.into())
            } else {
                let entries = || (0..self.rows()).map(|row| self.entry(row));
                (
                    entries().map(|at| profile.distance[at]).collect(),
                    entries().map(|at| neighbors.neighbor_row(profile.neighbor[at])).collect(),
                    entries().flat_map(|at| &all_bits[at * width..][..width]).copied().collect(),
                )
            };
        (self.columns.describe(bits, shape))
            .with("kernel", &*self.profile.kernel)
            .with("distance", Array::new(distance, shape))
            .with("neighbor", Array::new(neighbor, shape))
    }
}
