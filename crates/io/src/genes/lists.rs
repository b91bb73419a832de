//! The genes and rules that a user lists: genes, pairs, gene sets, and a published signature.

use std::collections::BTreeSet;

use finecomb_core::{Observer, Remedy, Result};
use finecomb_genes::{Expression, GeneIndex, Model};

use super::classes::unify_classes;
use super::sheet::Sheet;
use crate::{Input, Table, TableOptions, list_names};

/// A gene set's line starts with its name and a description.
const BEFORE_GENES: usize = 2;

/// The rows of `data` that a list names, one on each line or in a column of a table.
pub fn read_gene_list(
    data: &Expression,
    list: &Input,
    observer: &dyn Observer,
) -> Result<Vec<usize>> {
    let refusal = |what: &str| {
        let [pairs, sets] = ["pairs", "gene_sets"].map(|name| observer.spell(Remedy::option(name)));
        list.error(format_args!(
            "{what}; give pairs with {pairs}, gene sets with {sets}, or list one gene on each line"
        ))
    };
    if list.extension() == "gmt" {
        return Err(refusal("it holds gene sets"));
    }
    let index = GeneIndex::new(data);
    let mut sheet = Sheet::read(list, &TableOptions::new().ragged(), observer)?;
    let names = take_genes(&mut sheet, &index, data)?;
    // A column of numbers, such as ranks, is no list of genes, even where genes are named by numbers.
    let listed: BTreeSet<_> = names.iter().filter_map(|name| index.rows(name)).collect();
    let is_unread = |cell: &&String| {
        cell.parse::<f64>().is_err()
            && index
                .rows(cell)
                .is_some_and(|rows| data.gene_names()[rows[0]] == **cell && !listed.contains(rows))
    };
    let unread: Vec<_> = sheet.columns.iter().flatten().filter(is_unread).collect();
    if !unread.is_empty() {
        return Err(refusal(&format!(
            "it has genes in several columns, such as {}",
            list_names(unread)
        )));
    }
    Ok(rows_of(&[names], &index, list.name(), observer).remove(0))
}

/// The rows of each pair in a table that has two columns of genes.
pub fn read_pairs(
    data: &Expression,
    table: &Input,
    observer: &dyn Observer,
) -> Result<Vec<Vec<usize>>> {
    let (index, mut sheet) =
        (GeneIndex::new(data), Sheet::read(table, &TableOptions::new(), observer)?);
    if sheet.names.iter().any(|name| index.rows(name).is_some()) {
        sheet.demote_header();
    }
    sheet.drop_row_numbers();
    let [first, second] = match ["gene1", "gene2"].map(|name| sheet.find(name)) {
        [Some(first), Some(second)] => [first, second].map(|column| sheet.columns[column].clone()),
        _ => {
            sheet.names.fill(String::new());
            let first = take_genes(&mut sheet, &index, data)?;
            [
                first,
                take_genes(&mut sheet, &index, data)
                    .map_err(|_| table.error("pairs need two columns of the matrix's genes"))?,
            ]
        }
    };
    Ok(rows_of(
        &Vec::from_iter(first.into_iter().zip(second).map(|pair| <[_; 2]>::from(pair).into())),
        &index,
        table.name(),
        observer,
    ))
}

/// The rows of each set in a GMT file.
pub fn read_gene_sets(
    data: &Expression,
    gmt: &Input,
    observer: &dyn Observer,
) -> Result<Vec<Vec<usize>>> {
    let mut sets = Vec::new();
    for (number, line) in (1..).zip(gmt.lines().lines()).filter(|(_, line)| !line.trim().is_empty())
    {
        let cells: Vec<_> =
            line.split('\t').map(|cell| cell.trim().trim_matches('"').to_owned()).collect();
        if cells.len() <= BEFORE_GENES {
            return Err(gmt.error(format_args!("line {number} must hold a set's name, a description and its genes, with tabs between them")));
        }
        sets.push(cells[BEFORE_GENES..].to_vec());
    }
    if sets.is_empty() {
        return Err(gmt.error("the file has no gene set"));
    }
    Ok(rows_of(&sets, &GeneIndex::new(data), gmt.name(), observer))
}

/// The model of a table with the columns `gene1`, `gene2`, `class` and perhaps `weight`.
pub fn read_signature(input: &Input, observer: &dyn Observer) -> Result<Model> {
    let table = Table::read(
        input,
        &TableOptions::new().expect(["gene1", "gene2", "class", "weight"]),
        observer,
    )?;
    let (columns, weight) = (
        [table.column("gene1")?, table.column("gene2")?, table.column("class")?],
        table.find_column("weight")?,
    );
    let rows = table.map_rows(|row| {
        if let Some(&empty) = columns.iter().find(|&&column| row.text(column).is_empty()) {
            return Err(row.cell_error(empty, "should have a name"));
        }
        let [first, second, class] = columns.map(|column| row.text(column).to_owned());
        if first == second {
            return Err(row.error("a pair needs two different genes"));
        }
        let weight = weight.map(|column| match row.required_number(column)? {
            weight if weight.is_finite() => Ok(weight),
            _ => Err(row.cell_error(column, "should be finite")),
        });
        Ok((([first, second], class), weight.transpose()?))
    })?;
    if rows.is_empty() {
        return Err(table.error("the table has a header and no rows"));
    }
    let ((genes, mut classes), weights): ((Vec<_>, Vec<_>), Vec<_>) = rows.into_iter().unzip();
    unify_classes(table.name(), &mut classes, observer);
    let pairs: Vec<_> = genes.into_iter().zip(classes).collect();
    Model::from_pairs(&pairs, weights.into_iter().collect::<Option<Vec<_>>>().as_deref())
        .map_err(|cause| table.error(cause))
}

/// Removes the column that has the most of the matrix's genes.
fn take_genes(sheet: &mut Sheet, index: &GeneIndex, data: &Expression) -> Result<Vec<String>> {
    let genes = sheet.take_key(|gene| index.rows(gene).is_some());
    genes.ok_or_else(|| {
        sheet.error(format_args!(
            "it names none of the matrix's genes, {}",
            list_names(data.gene_names())
        ))
    })
}

/// The rows of each list of names, with a warning about those that the matrix lacks.
pub fn rows_of(
    lists: &[Vec<String>],
    index: &GeneIndex,
    source: &str,
    observer: &dyn Observer,
) -> Vec<Vec<usize>> {
    let mut seen = BTreeSet::new();
    let absent: Vec<_> = lists
        .iter()
        .flatten()
        .filter(|name| !name.is_empty() && index.rows(name).is_none() && seen.insert(*name))
        .collect();
    if !absent.is_empty() {
        observer.warning(&format!("{source}: the matrix lacks {}", list_names(absent)));
    }
    lists
        .iter()
        .map(|names| names.iter().filter_map(|name| index.rows(name)).flatten().copied().collect())
        .collect()
}
