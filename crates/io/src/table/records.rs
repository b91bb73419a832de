//! Splits text into records of cells, and knows the line of each.

use std::str::FromStr;

use csv::StringRecord;
use finecomb_core::{Error, Result};

/// What stands between the cells of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// A tab.
    Tab,
    /// `|`
    Bar,
    /// Any run of spaces and tabs.
    Space,
    /// Nothing: each line is one cell.
    None,
}

impl Separator {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Comma => b',',
            Self::Semicolon => b';',
            Self::Tab => b'\t',
            Self::Bar => b'|',
            Self::Space => b' ',
            Self::None => 0x1f,
        }
    }
}

impl FromStr for Separator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match &*text.to_lowercase() {
            "," | "comma" => Ok(Self::Comma),
            ";" | "semicolon" => Ok(Self::Semicolon),
            "\t" | "\\t" | "tab" => Ok(Self::Tab),
            "|" | "bar" => Ok(Self::Bar),
            " " | "space" => Ok(Self::Space),
            "none" => Ok(Self::None),
            _ => Err(Error::Usage(
                "the separator must be comma, semicolon, tab, bar, space or none".into(),
            )),
        }
    }
}

/// A cell without the white space around it, and without quotes that such space hid.
pub(super) fn trimmed(cell: &str) -> &str {
    let inner = cell.trim();
    if inner.len() == cell.len() {
        return cell;
    }
    inner.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(inner)
}

/// A cursor over the records that hold something.
pub(super) struct Records<'a> {
    text: &'a str,
    separator: Separator,
    reader: csv::Reader<&'a [u8]>,
    spare: StringRecord,
    /// The current record.
    pub cells: StringRecord,
    /// The line ends in the text before the current record.
    pub lines_before: usize,
    /// Where the current record starts in the text.
    pub start: usize,
}

impl<'a> Records<'a> {
    /// With [`Separator::Space`], the tabs of `text` must have been turned into spaces.
    pub fn new(text: &'a str, separator: Separator) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator.byte())
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let (cells, spare) = Default::default();
        Self { text, separator, reader, spare, cells, lines_before: 0, start: 0 }
    }

    /// Moves to the next record, if there is one.
    pub fn advance(&mut self) -> bool {
        // Valid text in memory gives a flexible reader nothing to fail on.
        while self.reader.read_record(&mut self.cells).unwrap_or(false) {
            let position = self.cells.position().expect("a record that was read has a position");
            self.start = position.byte() as usize;
            self.lines_before = position.line() as usize - 1;
            while let Some(&end @ (b'\r' | b'\n')) = self.text.as_bytes().get(self.start) {
                self.start += 1;
                self.lines_before += usize::from(end == b'\n');
            }
            if self.separator == Separator::Space {
                self.drop_padding();
            }
            // A lone pair of quotes is how pandas writes a missing value in a single column.
            if self.cells.iter().any(|cell| !cell.trim().is_empty())
                || (self.separator == Separator::None && self.source().starts_with('"'))
            {
                return true;
            }
        }
        false
    }

    /// The text of the current record.
    pub fn source(&self) -> &'a str {
        self.text.get(self.start..self.reader.position().byte() as usize).unwrap_or_default()
    }

    /// Whether the current record has a quote that swallowed the rest of the text.
    pub fn has_open_quote(&self) -> bool {
        self.reader.position().byte() as usize == self.text.len()
            && self.source().matches('"').count() % 2 == 1
            && self.source().trim_end().contains('\n')
    }

    fn drop_padding(&mut self) {
        self.spare.clear();
        // Runs of spaces make empty cells; those written as "" are real.
        let padded = self.source().trim_end_matches(['\r', '\n']);
        let is_padded = padded.contains("  ") || padded.starts_with(' ') || padded.ends_with(' ');
        if is_padded {
            self.spare.extend(self.cells.iter().filter(|cell| !cell.is_empty()));
            std::mem::swap(&mut self.cells, &mut self.spare);
        }
    }
}
