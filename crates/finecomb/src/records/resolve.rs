//! `records resolve`.

use std::collections::HashMap;

use finecomb_core::{Error, Observer, Remedy, Result};
use finecomb_io::Frame;
use finecomb_io::records::Sheet;

use super::inputs::Source;
use crate::app::{Command, Findings, Invocation, Search, found};
use crate::keywords::{Keywords, set_fields};

/// The columns of a map that are added to the result.
const ADDED: [&str; 2] = ["row", "id"];

/// A result with a custodian's own rows and ids, from the map that `encode` wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct ResolveRequest {
    /// A table of links, of groups, or of pairs to review.
    pub result: Source<Sheet>,
    /// The custodian's map.
    pub map: Source<Sheet>,
    /// Which set is the custodian's: `a`, `b`, or its number from 0. By default it is the first.
    pub side: Option<String>,
}

impl ResolveRequest {
    /// Resolves the records of the first set.
    pub fn new(result: impl Into<Source<Sheet>>, map: impl Into<Source<Sheet>>) -> Self {
        Self { result: result.into(), map: map.into(), side: None }
    }
}

impl<'a> Command<'a> for ResolveRequest {
    const NAME: &'static str = "records resolve";

    fn from_keywords(keywords: &mut Keywords<'a>) -> Result<Self> {
        let [result, map]: [Source<Sheet>; 2] =
            [keywords.required("result")?, keywords.required("map")?];
        let mut request = Self::new(result, map);
        set_fields!(request, keywords; side);
        Ok(request)
    }

    fn execute(self, invocation: &Invocation) -> Search<'a> {
        let (run, option) = (invocation.run(), invocation.run().spell(Remedy::option("side")));
        let side = match self.side.as_deref().map(str::to_lowercase).as_deref() {
            None | Some("a") => 0,
            Some("b") => 1,
            Some(other) => other
                .parse()
                .map_err(|_| Error::Usage(format!("{option} must be a, b or a set's number")))?,
        };
        let mut result = self.result.read(&["a", "b", "group", "record"], invocation)?;
        let map = self.map.read(&["record", "row"], invocation)?;
        let map_rows: HashMap<_, _> = map.numbers("record")?.into_iter().zip(0..).collect();
        map.numbers("row")?;
        // Each column of records, the prefix of the columns about it, and its set unless a column says.
        let columns = match result.find("record") {
            Some(_) => &[("record", "", 0)][..],
            None => &[("a", "a_", 0), ("b", "b_", 1)],
        };
        let (mut resolved, mut has_others) = (false, false);
        for &(name, prefix, set) in columns {
            let (records, of_sets) = (result.numbers(name)?, format!("{prefix}dataset"));
            let sets = result.find(&of_sets).map(|_| result.numbers(&of_sets)).transpose()?;
            has_others |= sets.is_some() || set != side;
            if sets.is_none() && set != side {
                continue;
            }
            let own = (0..records.len())
                .filter(|&row| sets.as_ref().is_none_or(|sets| sets[row] == side));
            let lacking = |row| {
                result.row_error(
                    row,
                    format_args!("the map lacks the record; check the map and {option}"),
                )
            };
            let own =
                own.map(|row| Ok((row, *map_rows.get(&records[row]).ok_or_else(|| lacking(row))?)));
            let own: Vec<(usize, usize)> = own.collect::<Result<_>>()?;
            for (added, from) in ADDED.into_iter().filter_map(|name| Some((name, map.find(name)?)))
            {
                let cells = column_named(&mut result, format!("{prefix}{added}"));
                own.iter()
                    .for_each(|&(row, source)| cells[row].clone_from(&map.columns[from][source]));
            }
            resolved = true;
        }
        if !resolved {
            return Err(result.error(format_args!("it has no set {side}; check {option}")));
        }
        if self.side.is_none() && has_others {
            run.note(&format!("the map is taken for the first set's; {option} names another"));
        }
        found(Resolved(result))
    }
}

/// The cells of the column of this name, which is added empty if the table lacks it.
fn column_named(sheet: &mut Sheet, name: String) -> &mut Vec<String> {
    let column = sheet.find(&name).unwrap_or_else(|| {
        sheet.columns.push(vec![String::new(); sheet.rows()]);
        sheet.names.push(name);
        sheet.names.len() - 1
    });
    &mut sheet.columns[column]
}

/// No score reaches 1,000, so a comma in one is a decimal mark.
fn score(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok()
}

/// A whole number in its plain spelling, to which a data frame may have added `.0`.
fn whole_number(cell: &str) -> Option<i64> {
    let digits = cell.strip_suffix(".0").unwrap_or(cell);
    digits.parse().ok().filter(|number: &i64| number.to_string() == digits)
}

struct Resolved(Sheet);

impl Findings for Resolved {
    fn table(&self) -> Frame<'_> {
        let mut frame = Frame::new(self.0.rows());
        for (name, cells) in self.0.names.iter().zip(&self.0.columns) {
            // An id stays text, or it would lose its leading zeros.
            let is_id = name == "id" || name.ends_with("_id");
            let are = |test: fn(&str) -> bool| !is_id && cells.iter().all(|cell| test(cell));
            let is_score =
                ["dice", "score", "probability"].contains(&&**name) || name.ends_with("runner_up");
            frame = if is_score && are(|cell| cell.is_empty() || score(cell).is_some()) {
                frame.float(name, |row| score(&cells[row]).unwrap_or(f64::NAN))
            } else if are(|cell| whole_number(cell).is_some()) {
                frame.integer(name, |row| whole_number(&cells[row]).unwrap_or(-1))
            } else {
                frame.text(name, |row| &cells[row])
            };
        }
        frame
    }

    fn as_owned(&self) -> Option<&(dyn Findings + 'static)> {
        Some(self)
    }
}
