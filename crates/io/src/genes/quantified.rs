//! The file that salmon, kallisto, RSEM, STAR or HTSeq writes for one sample.

use std::path::Path;

use finecomb_core::{Observer, Remedy, Result};

use super::grid::{Grid, MatrixOptions, read_rows};
use crate::input::stem_and_extension;
use crate::spelling::columns_named;
use crate::{Decimal, Header, Input, Quiet, Table, list_names, quote};

/// A column that only one program writes, and the column of its values: salmon, kallisto, RSEM, and STAR
/// as the Genomic Data Commons publishes it.
const HEADERS: [[&str; 2]; 4] = [
    ["EffectiveLength", "TPM"],
    ["eff_length", "tpm"],
    ["effective_length", "TPM"],
    ["stranded_first", "unstranded"],
];

/// What those programs call the column of ids.
const IDS: [&str; 4] = ["Name", "target_id", "gene_id", "transcript_id"];

/// STAR's three columns of counts, for each kind of library.
const STRANDS: [&str; 3] = ["unstranded", "forward", "reverse"];

/// What programs put after a sample's name in that of its file, less the extension.
const ENDINGS: [&str; 12] = [
    "ReadsPerGene.out",
    "augmented_star_gene_counts",
    "rna_seq",
    "genes",
    "isoforms",
    "quant",
    "abundance",
    "counts",
    "count",
    "htseq",
    "matrix",
    "filtered_feature_bc",
];

/// Reads the one sample of `input`, if its `table` is such a file.
pub(super) fn read(
    input: &Input,
    table: &Table,
    options: &MatrixOptions,
    observer: &dyn Observer,
) -> Result<Option<Grid>> {
    let (header, layer) = (table.names(), options.layer.as_deref());
    let has = |name: &&str| !columns_named(header, name).is_empty();
    let numbers = header.iter().filter(|cell| Decimal::Point.parse(cell).is_some()).count();
    let is_htseq = || {
        let ends_in_number = header.last().is_some_and(|cell| cell.parse::<u64>().is_ok());
        numbers == 1
            && ends_in_number
            && header.len() <= 3
            && !header[0].is_empty()
            && memchr::memmem::rfind(input.bytes(), b"\n__no_feature").is_some()
    };
    let without_header = |column| {
        let (options, quiet) = (options.table.clone().header(Header::Absent), Quiet(observer));
        let again = Table::read(input, &options, &quiet)?;
        // Without a header, ragged rows may give the table another width.
        if again.width() != table.width() {
            return Err(table.error("its rows do not all have the same columns"));
        }
        read_rows(&again, 0, 0, &[column])
    };
    let say = |values: &str| {
        let option = observer.spell(Remedy::option("layer"));
        observer.note(&format!(
            "{}: one sample, with the values {}; {option} chooses others",
            input.name(),
            quote(values)
        ));
    };
    let grid = if let Some([_, usual]) = HEADERS.iter().find(|names| names.iter().all(has)) {
        let ids = (0..header.len())
            .find(|&at| IDS.iter().any(|id| id.eq_ignore_ascii_case(&header[at])))
            .unwrap_or(0);
        let names = options.gene_column.as_ref().map_or(Ok(ids), |name| table.column(name))?;
        let column = table.column(layer.unwrap_or(usual))?;
        say(&header[column]);
        // The rows of unassigned reads have an id, but no name in any other column.
        let mut rows = table.rows();
        let mut unnamed = 0;
        while rows
            .next_row()?
            .is_some_and(|row| row.text(ids).starts_with("N_") && row.text(names).is_empty())
        {
            unnamed += 1;
        }
        read_rows(table, unnamed, names, &[column])?
    } else if header.len() == 1 + STRANDS.len() && header[0] == "N_unmapped" {
        let strand = layer
            .map_or(Some(0), |layer| STRANDS.iter().position(|it| it.eq_ignore_ascii_case(layer)));
        let strand = strand.ok_or_else(|| {
            table.error(format_args!("the layers of STAR's counts are {}", list_names(STRANDS)))
        })?;
        say(STRANDS[strand]);
        without_header(1 + strand)?
    } else if layer.is_none() && is_htseq() {
        without_header(header.len() - 1)?
    } else {
        return Ok(None);
    };
    Ok(Some(Grid { columns: vec![sample_name(input.name().as_ref())], ..grid }))
}

/// The name of a file's sample: that of the file or, if that is only a program's usual one, of its folder.
pub(super) fn sample_name(path: &Path) -> String {
    let own = |mut name: &str| {
        let is_gap = |c: char| !c.is_alphanumeric();
        let is_ending = |rest: &&str, ending: &str| {
            rest.is_empty() || rest.ends_with(is_gap) || ending == ENDINGS[0]
        };
        while let Some(rest) = ENDINGS
            .iter()
            .find_map(|ending| name.strip_suffix(ending).filter(|rest| is_ending(rest, ending)))
        {
            name = rest.trim_end_matches(is_gap);
        }
        (!name.is_empty() && name != "outs").then(|| name.to_owned())
    };
    let (stem, whole) = (stem_and_extension(path).0, std::path::absolute(path).unwrap_or_default());
    let mut folders = whole.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str());
    own(&stem).or_else(|| folders.find_map(own)).unwrap_or(stem)
}
