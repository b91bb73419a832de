//! The motifs of several columns.

use finecomb_core::{Result, Run};
use finecomb_io::Frame;
use finecomb_report::Figure;
use finecomb_report::series::Group;
use finecomb_series::{MotifOptions, MultiMotif, multi_motifs};

use super::{Columns, samples};
use crate::app::{Findings, Invocation, Ranked};
use crate::keywords::Keywords;
use crate::series::tables::{Member, members, note_shortfall};

impl<'a> Columns<'a> {
    pub fn motifs(
        self,
        wanted: &MotifOptions,
        dimensions: Option<usize>,
        invocation: &Invocation,
    ) -> Result<impl Findings + use<'a>> {
        let motifs = multi_motifs(
            &samples(&self.series),
            &self.options,
            wanted,
            dimensions,
            invocation.run(),
        );
        let motifs = motifs.map_err(|error| self.series[0].named(error))?;
        note_shortfall(motifs.len(), wanted.top, "motifs", invocation);
        Ok(Motifs {
            occurrences: members(motifs.iter().map(|it| (&it.index[..], &it.distance[..]))),
            subspaces: motifs.iter().map(|motif| self.joined(&motif.columns)).collect(),
            columns: self,
            motifs,
        })
    }
}

struct Motifs<'a> {
    columns: Columns<'a>,
    motifs: Vec<MultiMotif>,
    occurrences: Vec<Member>,
    /// The joined names of each motif's columns.
    subspaces: Vec<String>,
}

impl Findings for Motifs<'_> {
    fn table(&self) -> Frame<'_> {
        let frame = self.columns.series[0].member_table("motif", &self.occurrences, None);
        frame.text("columns", |row| &self.subspaces[self.occurrences[row].group])
    }

    fn ranked(&self) -> Option<Vec<Ranked>> {
        Some(Ranked::runs(self.motifs.iter().map(|it| (-it.distance[1], it.index.len()))))
    }

    /// A figure for each column, with the motifs that it belongs to.
    fn figures(&self, _: &Run) -> Result<Vec<Figure>> {
        let figure = |(column, name): (usize, &String)| {
            let own = self.motifs.iter().enumerate().filter(|(_, it)| it.columns.contains(&column));
            let groups =
                own.map(|(at, it)| Group::motif(at, self.columns.window(), it.index.clone()));
            self.columns.picture(column).groups(groups).figure(name)
        };
        Ok(self.columns.names.iter().enumerate().map(figure).collect())
    }

    fn attributes(&mut self) -> Keywords<'_> {
        let width = self.columns.names.len().div_ceil(8);
        let mut bits = vec![0; self.occurrences.len() * width];
        for (bits, member) in bits.chunks_mut(width).zip(&self.occurrences) {
            self.motifs[member.group].columns.iter().for_each(|it| bits[it / 8] |= 1 << (it % 8));
        }
        self.columns.describe(bits, &[self.occurrences.len()])
    }
}
