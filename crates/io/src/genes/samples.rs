//! What is known of each sample, joined to the matrix by name.

use std::collections::{HashMap, HashSet};

use finecomb_core::{Error, Observer, Remedy, Result};
use finecomb_genes::Labels;

use super::classes::unify_classes;
use super::matrix::Matrix;
use super::sheet::{Sheet, all_differ, is_blank};
use super::{cls, geo};
use crate::spelling::folded;
use crate::{Array, Input, TableOptions, list_names, quote};

/// Columns about the samples, with a row for each sample of a matrix, in its order.
pub struct SampleTable {
    sheet: Sheet,
    /// The columns in the matrix's own files, which serve where `sheet` lacks a column.
    fallback: Sheet,
    samples: Vec<String>,
}

impl SampleTable {
    /// The columns about the samples that the matrix's own file holds.
    pub fn within(matrix: &Matrix) -> Self {
        let samples = matrix.expression.sample_names().to_vec();
        Self { sheet: matrix.metadata.clone(), fallback: fallback(matrix), samples }
    }

    /// Reads a table, a CLS file, a GEO series matrix or an npy array. A sample that it lacks is an
    /// error, unless `may_lack` allows that.
    pub fn read(
        input: Input,
        matrix: &Matrix,
        may_lack: bool,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let samples = matrix.expression.sample_names();
        let mut sheet = Sheet::new(input.name());
        if Array::is_in(&input) {
            sheet.push("class", Array::new(input)?.labels()?);
        } else {
            let text = input.lines();
            sheet = if cls::is_in(&input, &text) {
                cls::read(&input, &text, observer)?
            } else if geo::is_in(&text) {
                join(geo::read_samples(input.name(), &text)?, matrix, may_lack, observer)?
            } else {
                let table = Sheet::read(&input, &TableOptions::new(), observer)?;
                join(table, matrix, may_lack, observer)?
            };
        }
        check_length(&sheet, matrix, observer)?;
        Ok(Self { sheet, fallback: fallback(matrix), samples: samples.to_vec() })
    }

    /// The cells of a column; empty where there is no value.
    pub fn column(&self, key: &str, observer: &dyn Observer) -> Result<Vec<String>> {
        let is_elsewhere = self.sheet.find(key).is_none() && self.fallback.find(key).is_some();
        let sheet = if is_elsewhere { &self.fallback } else { &self.sheet };
        if sheet.columns.is_empty() {
            return Err(self.no_labels(observer));
        }
        let cells = sheet.columns[sheet.column(key)?].iter();
        Ok(cells.map(|cell| if is_blank(cell) { String::new() } else { cell.clone() }).collect())
    }

    /// The labels in the column `key` or, without one, in the only column that can hold them.
    /// Spellings that differ only in letter case or in how accents are encoded are one class.
    pub fn labels(
        &self,
        key: Option<&str>,
        besides: &[&str],
        observer: &dyn Observer,
    ) -> Result<Labels> {
        let source = &self.sheet.source;
        let mut cells =
            self.column(key.map_or_else(|| self.only_column(besides, observer), Ok)?, observer)?;
        unify_classes(source, &mut cells, observer);
        Ok(self.labels_of(source, &cells, observer))
    }

    /// `cells` as the labels of the samples, with a warning about `source` if some are empty.
    pub fn labels_of(&self, source: &str, cells: &[String], observer: &dyn Observer) -> Labels {
        let unlabelled: Vec<_> =
            self.samples.iter().zip(cells).filter(|(_, cell)| cell.is_empty()).collect();
        if !unlabelled.is_empty() {
            let names = list_names(unlabelled.iter().map(|(sample, _)| sample));
            observer.warning(&format!("{source}: samples without a label are left out: {names}"));
        }
        Labels::new(cells)
    }

    /// The name of the only column other than `besides`, or else of the only one whose cells sort
    /// the samples into groups.
    fn only_column(&self, besides: &[&str], observer: &dyn Observer) -> Result<&str> {
        let Sheet { source, names, columns } = &self.sheet;
        let excluded: Vec<_> = besides.iter().filter_map(|name| self.sheet.find(name)).collect();
        let all: Vec<_> = (0..names.len()).filter(|column| !excluded.contains(column)).collect();
        let has_groups = |&&column: &&usize| {
            let filled: Vec<_> =
                columns[column].iter().filter(|cell| !is_blank(cell)).cloned().collect();
            !all_differ(&filled) && filled.iter().any(|cell| *cell != filled[0])
        };
        match (&all[..], &all.iter().filter(has_groups).collect::<Vec<_>>()[..]) {
            ([], _) => Err(self.no_labels(observer)),
            (&[only], _) => Ok(&names[only]),
            (_, &[&only]) => {
                observer.note(&format!(
                    "{source}: the classes are in the column {}",
                    quote(&names[only])
                ));
                Ok(&names[only])
            }
            _ => Err(self.sheet.error(format_args!(
                "say with {} which column holds the classes: {}",
                observer.spell(Remedy::option("label")),
                list_names(all.iter().map(|&column| &names[column]))
            ))),
        }
    }

    fn no_labels(&self, observer: &dyn Observer) -> Error {
        let source = &self.sheet.source;
        Error::Usage(format!(
            "{source} holds no labels; give a table of samples and classes with {}",
            observer.spell(Remedy::option("labels"))
        ))
    }
}

/// The matrix's own columns and, if it had several files, the column `file`.
fn fallback(matrix: &Matrix) -> Sheet {
    let mut sheet = matrix.metadata.clone();
    if !matrix.files.is_empty() {
        sheet.push("file", matrix.files.clone());
    }
    sheet
}

/// A caller's `cells`, one for each sample, in the order of the matrix. They are joined to it by
/// `names` as a table's rows are, or else go by position. Messages call them `source`.
pub fn in_sample_order(
    source: &str,
    (names, cells): (Option<Vec<String>>, Vec<String>),
    matrix: &Matrix,
    may_lack: bool,
    observer: &dyn Observer,
) -> Result<Vec<String>> {
    let mut sheet = Sheet::new(source);
    names.into_iter().for_each(|names| sheet.push("sample name", names));
    sheet.push(source, cells);
    if sheet.columns.len() > 1 {
        sheet = join(sheet, matrix, may_lack, observer)?;
    }
    check_length(&sheet, matrix, observer)?;
    Ok(sheet.columns.pop().unwrap_or_default())
}

/// Fails unless `sheet` has a row for each sample.
fn check_length(sheet: &Sheet, matrix: &Matrix, observer: &dyn Observer) -> Result<()> {
    let (labels, samples) = (sheet.rows(), matrix.expression.sample_names().len());
    if labels == samples {
        return Ok(());
    }
    let hint = transpose_hint(labels == matrix.expression.gene_names().len(), matrix, observer);
    Err(sheet.error(format_args!("it has {labels} labels for {samples} samples{hint}")))
}

/// The advice to transpose the matrix, if the labels fit its genes rather than its samples.
fn transpose_hint(fit_genes: bool, matrix: &Matrix, observer: &dyn Observer) -> String {
    let option = observer.spell(Remedy::switch("samples_in_rows", true));
    match (fit_genes, matrix.is_file) {
        (false, _) => String::new(),
        (true, true) => format!("; if the matrix has samples in rows, pass {option}"),
        (true, false) => "; the labels fit the genes, so transpose the matrix".into(),
    }
}

/// A sample's name for loose matching. It ignores the folder and extension that featureCounts
/// keeps, STAR's ending, the punctuation that R replaces, the `X` that R puts before a digit, and letter case.
fn plain_name(name: &str) -> String {
    let file = [".bam", ".sam", ".cram"].iter().find_map(|extension| name.strip_suffix(extension));
    let name = file.and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or(name);
    let name = name
        .rsplit_once("Aligned.")
        .map_or(name, |(sample, _)| sample.trim_end_matches(['.', '_', '-']));
    let number =
        name.strip_prefix('X').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    folded(number.unwrap_or(name)).replace(|c: char| !c.is_alphanumeric(), ".")
}

/// The rows of `sheet` in the order of the matrix's samples, without the column of their names.
fn join(
    mut sheet: Sheet,
    matrix: &Matrix,
    may_lack: bool,
    observer: &dyn Observer,
) -> Result<Sheet> {
    let samples = matrix.expression.sample_names();
    if sheet.columns.len() > 2 {
        sheet.drop_row_numbers();
    }
    let holds_every_sample = |cells: &Vec<String>| {
        let cells: HashSet<_> = cells.iter().collect();
        samples.iter().all(|sample| cells.contains(sample))
    };
    if sheet.columns.len() == 1 || !(matrix.named || sheet.columns.iter().any(holds_every_sample)) {
        return Ok(by_position(sheet, samples.len(), observer));
    }
    let mut by_name = HashMap::new();
    let mut by_plain_name = HashMap::<_, Vec<_>>::new();
    for (sample, name) in samples.iter().enumerate() {
        by_plain_name.entry(plain_name(name)).or_default().push(sample);
        if by_name.insert(name.as_str(), sample).is_some() {
            return Err(matrix.metadata.error(format_args!(
                "several samples are named {}, so labels cannot be joined to them; rename them",
                quote(name)
            )));
        }
    }
    let sample_of = |name: &str| {
        let alike = || by_plain_name.get(&plain_name(name)).filter(|alike| alike.len() == 1);
        by_name.get(name).or_else(|| alike()?.first()).copied()
    };
    let Some(keys) = sheet.take_key(|name| sample_of(name).is_some()) else {
        let genes: HashSet<_> = matrix.expression.gene_names().iter().collect();
        let first = sheet.columns.first().map_or(&[][..], Vec::as_slice);
        let hint = transpose_hint(first.iter().any(|name| genes.contains(name)), matrix, observer);
        let (ours, theirs) = (list_names(first), list_names(samples));
        return Err(sheet.error(format_args!(
            "no sample name matches: it has {ours}, and the matrix has {theirs}{hint}"
        )));
    };
    let (mut row_of, mut extra) = (vec![None; samples.len()], Vec::new());
    for (row, key) in keys.iter().enumerate() {
        let Some(sample) = sample_of(key) else {
            extra.push(key);
            continue;
        };
        let first = *row_of[sample].get_or_insert(row);
        if sheet.columns.iter().any(|cells| cells[first] != cells[row]) {
            return Err(sheet
                .error(format_args!("the sample {} has rows that differ; keep one", quote(key))));
        }
    }
    let lacking: Vec<_> = samples
        .iter()
        .zip(&row_of)
        .filter(|(_, row)| row.is_none())
        .map(|(name, _)| name)
        .collect();
    let extra =
        (!extra.is_empty()).then(|| format!("the matrix has no sample {}", list_names(extra)));
    if !lacking.is_empty() && !may_lack {
        return Err(sheet.error(format_args!(
            "there is no row for the matrix's {}{}; correct the names, or pass {}",
            list_names(lacking),
            extra.map(|extra| format!(", and {extra}")).unwrap_or_default(),
            observer.spell(Remedy::switch("skip_unlabelled", true))
        )));
    }
    extra.into_iter().for_each(|extra| observer.warning(&format!("{}: {extra}", sheet.source)));
    if let Some((name, row)) = samples
        .iter()
        .zip(&row_of)
        .find_map(|(name, &row)| Some((name, row.filter(|&row| keys[row] != *name)?)))
    {
        let (key, name) = (quote(&keys[row]), quote(name));
        observer
            .note(&format!("{}: names are matched loosely, such as {key} to {name}", sheet.source));
    }
    for cells in &mut sheet.columns {
        *cells = row_of
            .iter()
            .map(|row| row.map(|row| cells[row].clone()).unwrap_or_default())
            .collect();
    }
    Ok(sheet)
}

/// A sheet whose rows are taken to be the samples in their order.
fn by_position(mut sheet: Sheet, samples: usize, observer: &dyn Observer) -> Sheet {
    observer
        .note(&format!("{}: without sample names to join by, labels go by position", sheet.source));
    let recurs = sheet.names.iter().zip(&sheet.columns).any(|(name, cells)| cells.contains(name));
    if recurs && sheet.rows() + 1 == samples {
        sheet.demote_header();
    }
    // A column that differs in every row names the samples, and is no label.
    if sheet.columns.len() > 1 && all_differ(&sheet.columns[0]) {
        sheet.remove(0);
    }
    sheet
}
