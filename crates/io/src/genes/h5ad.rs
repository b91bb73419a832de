//! AnnData's h5ad: the matrix `X` of samples by genes, and the tables `obs` and `var`.

use finecomb_core::{Error, Result, ensure_memory};
use hdf5_pure::{DType, Dataset, File, Group};

use super::matrix::Grid;
use super::sheet::Sheet;
use crate::Input;

/// What went wrong inside the file.
type Fault = Box<dyn std::error::Error>;

/// The bytes of a value as it is read and then turned to lie gene by gene.
const BYTES_PER_VALUE: u64 = 16;

pub(super) fn is_in(input: &Input) -> bool {
    input.bytes().starts_with(b"\x89HDF\r\n\x1a\n")
}

/// Reads the values with a row for each sample, and adds the columns of `obs` to `notes`.
pub(super) fn read(input: Input, gene_column: Option<&str>, notes: &mut Sheet) -> Result<Grid> {
    let source = input.name().to_owned();
    let unreadable = |fault: Fault| {
        Error::Data(format!(
            "{source}: this is not an h5ad file as anndata 0.8 and later write it ({fault})"
        ))
    };
    let file = File::from_bytes(input.into_bytes()).map_err(|fault| unreadable(fault.into()))?;
    let mut gene_notes = Sheet::new(&source);
    let samples = read_table(&file, "obs", notes).map_err(unreadable)?;
    let mut genes = read_table(&file, "var", &mut gene_notes).map_err(unreadable)?;
    if let Some(name) = gene_column {
        genes = gene_notes.remove(gene_notes.column(name)?);
    }
    let bytes = (samples.len() as u64).saturating_mul(genes.len() as u64 * BYTES_PER_VALUE);
    ensure_memory(bytes, &source, "save fewer samples or genes")?;
    let values = read_values(&file, [samples.len(), genes.len()]).map_err(unreadable)?;
    Ok(Grid { values, rows: samples, columns: genes })
}

fn text_attribute(group: &Group, name: &str) -> Result<String, Fault> {
    let text = group.attrs()?.get(name).and_then(|value| value.as_str().map(String::from));
    Ok(text.ok_or_else(|| format!("the attribute {name} is missing"))?)
}

/// Adds the columns of a data frame that can be read as text to `sheet`, and returns its index.
fn read_table(file: &File, name: &str, sheet: &mut Sheet) -> Result<Vec<String>, Fault> {
    let table = file.group(name)?;
    let index_name = text_attribute(&table, "_index")?;
    let index = read_column(&table, &index_name)?;
    let mut names = [table.datasets()?, table.groups()?].concat();
    names.sort();
    for name in names.iter().filter(|&name| *name != index_name) {
        if let Some(cells) =
            read_column(&table, name).ok().filter(|cells| cells.len() == index.len())
        {
            sheet.push(name, cells);
        }
    }
    Ok(index)
}

/// A plain, categorical or nullable column. A missing value is empty.
fn read_column(table: &Group, name: &str) -> Result<Vec<String>, Fault> {
    if let Ok(plain) = table.dataset(name) {
        return read_cells(&plain);
    }
    let column = table.group(name)?;
    if text_attribute(&column, "encoding-type")? == "categorical" {
        let categories = read_column(&column, "categories")?;
        let category = |code| categories.get(usize::try_from(code).ok()?).cloned();
        let codes = column.dataset("codes")?.read_i64()?;
        return Ok(codes.into_iter().map(|code| category(code).unwrap_or_default()).collect());
    }
    let cells = read_cells(&column.dataset("values")?)?.into_iter();
    let masked = column.dataset("mask")?.read_raw()?;
    Ok(cells
        .zip(masked)
        .map(|(cell, masked)| if masked == 0 { cell } else { String::new() })
        .collect())
}

fn read_cells(dataset: &Dataset) -> Result<Vec<String>, Fault> {
    Ok(match dataset.dtype()? {
        DType::String | DType::VariableLengthString => dataset.read_string()?,
        // h5py stores a boolean as an enumeration of one byte.
        DType::Enum(_) => {
            let flags = dataset.read_raw()?.into_iter();
            flags.map(|flag| if flag == 0 { "False" } else { "True" }.into()).collect()
        }
        _ => dataset.read_f64()?.iter().map(f64::to_string).collect(),
    })
}

fn read_values(file: &File, [samples, genes]: [usize; 2]) -> Result<Vec<f64>, Fault> {
    let mismatch = || "X does not have the size of obs and var".into();
    if let Ok(dense) = file.dataset("X") {
        let fits = dense.shape()? == [samples as u64, genes as u64];
        return if fits { Ok(dense.read_f64()?) } else { Err(mismatch()) };
    }
    let sparse = file.group("X")?;
    let by_sample = text_attribute(&sparse, "encoding-type")? == "csr_matrix";
    let (starts, indices) =
        (sparse.dataset("indptr")?.read_u64()?, sparse.dataset("indices")?.read_u64()?);
    let (data, mut values) = (sparse.dataset("data")?.read_f64()?, vec![0.0; samples * genes]);
    for (line, ends) in starts.windows(2).enumerate() {
        let stored = ends[0] as usize..ends[1] as usize;
        let (indices, data) =
            indices.get(stored.clone()).zip(data.get(stored)).ok_or_else(mismatch)?;
        for (&index, value) in indices.iter().zip(data) {
            let (sample, gene) =
                if by_sample { (line, index as usize) } else { (index as usize, line) };
            if sample >= samples || gene >= genes {
                return Err(mismatch());
            }
            values[sample * genes + gene] += value;
        }
    }
    Ok(values)
}
