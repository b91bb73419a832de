//! Drafts a schema from one custodian's table. It holds the columns' names and shares of the bits, and no cell.

use std::collections::HashMap;

use finecomb_core::{Context, Error, Result, Run, list_names, quote};
use rayon::prelude::*;
use serde_json::json;

use super::clean::{Content, words};
use super::people::People;
use super::schema::CLEANING_VERSION;
use super::spelled_date::{self, DateOrder};

/// The length of a filter, and the share of its bits that a typical record sets.
const BITS: usize = 1024;
const FILL: f64 = 0.3;

/// The most rows that are looked at, spread evenly over the table.
const SAMPLED_ROWS: usize = 100_000;

/// With fewer cells than this, values that all differ or are all equal say nothing about a column.
const FEWEST_CELLS: usize = 20;

/// A column of text is a category if it has at most this many values, each in that many rows on average.
const MOST_CATEGORIES: usize = 100;
const ROWS_PER_CATEGORY: usize = 10;

/// A column holds dates if this share of its cells are dates.
const DATE_SHARE: f64 = 0.8;

/// Words in the header of a column of a custodian's own ids, of names, of the sex, and of dates.
const ID_WORDS: [&str; 9] =
    ["id", "key", "uuid", "guid", "mrn", "index", "row", "rowid", "unnamed"];
const NAME_WORDS: [&str; 10] =
    ["given", "family", "first", "last", "middle", "maiden", "nom", "prenom", "nombre", "apellido"];
const SEX_WORDS: [&str; 5] = ["sex", "gender", "geschlecht", "sexe", "sexo"];
const DATE_WORDS: [&str; 6] = ["date", "dob", "born", "birthdate", "birthday", "geburtsdatum"];

/// Words in the header of an id that other custodians have too.
const SHARED_WORDS: [&str; 10] = [
    "ssn",
    "soc",
    "social",
    "national",
    "nhs",
    "medicare",
    "passport",
    "tax",
    "insurance",
    "citizen",
];

/// HKDF gives this many bytes, and each column takes two keys of a size in this range.
const KEY_BYTES: usize = 255 * 32;
const KEY_SIZES: std::ops::RangeInclusive<usize> = 16..=64;

/// What to do with some columns, and which programs must read the schema.
#[derive(Clone, Debug, Default)]
pub struct DraftOptions {
    /// The columns to leave out.
    pub ignore: Vec<usize>,
    /// The columns to encode even if they look like ids.
    pub keep: Vec<usize>,
    /// Whether to keep to what clkhash reads, which cleans nothing.
    pub portable: bool,
}

/// How one column is encoded, and why.
#[derive(Clone, Debug)]
pub struct Choice {
    /// The column's name.
    pub column: String,
    /// What it is taken to hold, or `ignored`.
    pub kind: &'static str,
    /// The number of bits that a cell sets.
    pub bits: usize,
    /// The reason, in words that quote no cell.
    pub reason: String,
    content: Option<Content>,
    /// The entropy of the cleaned values, and the share of the rows that have one.
    entropy: f64,
    presence: f64,
}

/// A schema, and what was chosen for each column.
#[derive(Clone, Debug)]
pub struct Draft {
    /// The schema.
    pub json: String,
    /// A choice for each column.
    pub choices: Vec<Choice>,
}

/// Drafts a schema for `people`, whose columns have these `names`.
pub fn draft(
    names: &[String],
    people: &People,
    options: &DraftOptions,
    run: &Run,
) -> Result<Draft> {
    let (context, table) = (Context::new(run)?, people.name());
    let key_size = (KEY_BYTES / (2 * names.len().max(1))).min(*KEY_SIZES.end());
    if !KEY_SIZES.contains(&key_size) {
        let most = KEY_BYTES / (2 * KEY_SIZES.start());
        return Err(Error::Limit(format!("{table}: a schema can have {most} columns at most")));
    }
    let mut sorted: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
    sorted.sort_unstable();
    if let Some(twice) = sorted.windows(2).find(|it| it[0] == it[1] && !it[0].is_empty()) {
        return Err(Error::Data(format!(
            "{table}: two columns are named {}; rename one",
            quote(&twice[0])
        )));
    }
    people.check_width(names.len())?;
    let rows = (0..people.len()).step_by(people.len().div_ceil(SAMPLED_ROWS).max(1));
    let choose = |(column, name): (usize, &String)| {
        let cells: Vec<_> = rows.clone().map(|row| people.cell(row, column)).collect();
        if options.ignore.contains(&column) {
            return Choice::ignored(name, "it was asked to be left out");
        }
        if are_day_numbers(name, &cells) {
            context.warn(&format!(
                "{table}: {} seems to hold a spreadsheet's numbers for dates, which match no written \
                 date; format the column as dates, and save it again",
                quote(name)
            ));
        }
        Choice::of(name, &cells, options.keep.contains(&column), people.len())
    };
    let mut choices: Vec<_> =
        context.install(|| names.par_iter().enumerate().map(choose).collect());
    let entropy: f64 = choices.iter().map(|it| it.entropy * it.presence).sum();
    if entropy == 0.0 {
        let columns = list_names(names);
        return Err(Error::Data(format!(
            "{table}: none of the columns {columns} has anything to encode"
        )));
    }
    let insertions = -libm::log(1.0 - FILL) * BITS as f64;
    for choice in choices.iter_mut().filter(|it| it.content.is_some()) {
        choice.bits = ((insertions * choice.entropy / entropy).round() as usize).clamp(1, BITS / 2);
    }
    let features: Vec<_> = choices.iter().map(|it| it.feature(options.portable)).collect();
    let own = if options.portable {
        String::new()
    } else {
        format!("  \"finecomb\": {{\"version\": {CLEANING_VERSION}}},\n")
    };
    let json = format!(
        "{{\n  \"version\": 3,\n{own}  \"clkConfig\": {{\"l\": {BITS}, \"kdf\": {{\"type\": \"HKDF\", \"keySize\": {key_size}}}}},\n  \"features\": [\n{}\n  ]\n}}\n",
        features.join(",\n")
    );
    Ok(Draft { json, choices })
}

impl Choice {
    fn ignored(name: &str, reason: &str) -> Self {
        let (column, reason) = (name.into(), reason.into());
        Self {
            column,
            kind: "ignored",
            bits: 0,
            reason,
            content: None,
            entropy: 0.0,
            presence: 0.0,
        }
    }

    /// The choice for a column with a sample of `cells` from so many `rows`.
    fn of(name: &str, cells: &[&str], is_kept: bool, rows: usize) -> Self {
        let as_text =
            cells.iter().filter_map(|cell| Content::Text.clean(cell, DateOrder::YearFirst));
        let texts: Vec<_> = as_text.filter(|text| !text.is_empty()).collect();
        let (header, order) = (header_words(name), DateOrder::of(texts.iter().cloned()));
        let order = order.unwrap_or(DateOrder::DayFirst);
        let content = content_of(&header, &texts, order);
        let mut counts = HashMap::new();
        for value in
            cells.iter().filter_map(|cell| content.clean(cell, order)).filter(|it| !it.is_empty())
        {
            *counts.entry(value).or_insert(0usize) += 1;
        }
        let mut counts: Vec<_> = counts.into_values().collect();
        counts.sort_unstable();
        let (filled, values) = (counts.iter().sum::<usize>(), counts.len());
        let is_named_id = (header.is_empty() || has_word(&header, &ID_WORDS))
            && !has_word(&header, &SHARED_WORDS);
        let (all_differ, is_telling) = (values == filled, filled >= FEWEST_CELLS);
        let counts_rows = content != Content::Date
            && is_running_number(&texts, values * rows / cells.len().max(1));
        match () {
            () if is_kept => {}
            () if filled == 0 => return Self::ignored(name, "it is empty"),
            () if values == 1 && is_telling => return Self::ignored(name, "it has only one value"),
            () if is_named_id && (all_differ || counts_rows)
                || all_differ && counts_rows && is_telling =>
            {
                return Self::ignored(name, "it looks like this custodian's own id");
            }
            () => {}
        }
        let shares = counts.iter().map(|&count| count as f64 / filled as f64);
        // Even a column that has shown only one value tells people apart a little.
        let entropy = shares.map(|share| -share * libm::log2(share)).sum::<f64>().max(0.1);
        let is_category =
            content == Content::Text && values <= MOST_CATEGORIES.min(filled / ROWS_PER_CATEGORY);
        let (kind, how) = match content {
            Content::Name => ("name", "pairs of letters, shared with the other names"),
            Content::Text if is_category => ("category", "whole values"),
            Content::Text => ("text", "pairs of letters"),
            Content::Sex => ("sex", "whole values"),
            Content::Code | Content::Date => {
                (content.word(), "pairs of characters, in their places")
            }
        };
        let presence = filled as f64 / cells.len().max(1) as f64;
        let reason =
            format!("{how}; {entropy:.1} bits of entropy; {:.0}% filled", 100.0 * presence);
        Self {
            column: name.into(),
            kind,
            bits: 0,
            reason,
            content: Some(content),
            entropy,
            presence,
        }
    }

    /// The column as a feature of the schema.
    fn feature(&self, portable: bool) -> String {
        let identifier = json!(self.column);
        let Some(content) = self.content else {
            return format!(r#"    {{"identifier": {identifier}, "ignored": true}}"#);
        };
        let format = match portable {
            true => r#""type": "string""#.into(),
            false => format!(r#""type": "cleaned", "as": "{}""#, content.word()),
        };
        let comparison = match self.kind {
            "category" | "sex" => r#""type": "exact""#,
            "code" | "date" => r#""type": "ngram", "n": 2, "positional": true"#,
            _ => r#""type": "ngram", "n": 2"#,
        };
        let strategy = format!(r#""strategy": {{"bitsPerFeature": {}}}"#, self.bits);
        format!(
            "    {{\"identifier\": {identifier}, \"format\": {{{format}}},\n     \"hashing\": {{\"comparison\": {{{comparison}}}, {strategy}}}}}"
        )
    }
}

/// The words of a column's name, which may be joined as in `patientId`.
fn header_words(name: &str) -> Vec<String> {
    let letters: Vec<_> = name.chars().collect();
    let parts = letters.chunk_by(|x, y| !x.is_lowercase() || y.is_lowercase());
    let spaced = parts.map(String::from_iter).collect::<Vec<_>>().join(" ");
    words(&spaced).split_whitespace().map(String::from).collect()
}

fn has_word(header: &[String], words: &[&str]) -> bool {
    header.iter().any(|word| words.contains(&&**word))
}

/// Whether a column that is named as dates has five digits in its cells, as a spreadsheet counts the
/// days since 1927.
fn are_day_numbers(name: &str, cells: &[&str]) -> bool {
    let is_day = |cell: &&&str| cell.len() == 5 && cell.bytes().all(|byte| byte.is_ascii_digit());
    let filled = cells.iter().filter(|cell| !cell.is_empty()).count();
    has_word(&header_words(name), &DATE_WORDS)
        && cells.iter().filter(is_day).count() as f64 > DATE_SHARE * filled as f64
}

fn content_of(header: &[String], texts: &[String], order: DateOrder) -> Content {
    // A year alone could as well be a postcode.
    let is_date = |text: &&String| spelled_date::read(text, order).is_some_and(|it| it.len() > 4);
    let characters = || texts.iter().flat_map(|text| text.chars()).filter(|it| *it != ' ');
    if texts.iter().filter(is_date).count() as f64 > DATE_SHARE * texts.len() as f64 {
        Content::Date
    } else if has_word(header, &SEX_WORDS) {
        Content::Sex
    } else if 2 * characters().filter(char::is_ascii_digit).count() > characters().count() {
        Content::Code
    } else if has_word(header, &NAME_WORDS) || header.iter().any(|word| word.contains("name")) {
        Content::Name
    } else {
        Content::Text
    }
}

/// Whether the first numbers in `texts` fill at least half of their range, as running numbers do. The
/// whole column has about this many `values`.
fn is_running_number(texts: &[String], values: usize) -> bool {
    let number = |text: &String| {
        text.split(|it: char| !it.is_ascii_digit()).find_map(|it| it.parse::<u64>().ok())
    };
    let numbers: Vec<_> = texts.iter().map(number).collect::<Option<_>>().unwrap_or_default();
    let range = numbers.iter().max().zip(numbers.iter().min());
    range.is_some_and(|(most, least)| most - least < 2 * values as u64)
}
