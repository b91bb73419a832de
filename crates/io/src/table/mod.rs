//! The one reader of tables in text. It keeps only the text, and splits a row when it is visited.

mod layout;
mod number;
mod records;
mod row;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt::Display;

use finecomb_core::{Error, Observer, Result};
pub use number::{Decimal, is_missing};
use records::Records;
pub use records::Separator;
pub use row::{Row, Rows};

use crate::{Input, list_names, quote};

/// The decimal mark is settled by a vote of this many cells that prove one.
const DECIMAL_VOTES: usize = 100;

/// Whether the first row of a table names its columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Header {
    /// It does, even if the names are numbers.
    #[default]
    Present,
    /// It is data.
    Absent,
    /// It does unless it is like the data below it. A table of text alone has a header.
    Detect,
}

/// What the caller knows about a table. The reader works out the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TableOptions {
    header: Header,
    separator: Option<Separator>,
    decimal: Option<Decimal>,
    skip: Option<usize>,
    expected: Vec<String>,
    ragged: bool,
    private: bool,
}

impl TableOptions {
    /// A table with a header, and nothing else known.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says whether there is a header.
    #[must_use]
    pub fn header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Sets the separator.
    #[must_use]
    pub fn separator(self, separator: impl Into<Option<Separator>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// Sets the decimal mark.
    #[must_use]
    pub fn decimal(self, decimal: impl Into<Option<Decimal>>) -> Self {
        Self { decimal: decimal.into(), ..self }
    }

    /// Starts the table after exactly this many lines, with no search for titles.
    #[must_use]
    pub fn skip(self, lines: impl Into<Option<usize>>) -> Self {
        Self { skip: lines.into(), ..self }
    }

    /// Takes the row with the most of these column names, in any letter case, for the header.
    #[must_use]
    pub fn expect<T: AsRef<str>>(self, names: impl IntoIterator<Item = T>) -> Self {
        let expected = names.into_iter().map(|name| name.as_ref().trim().to_lowercase());
        Self { expected: expected.filter(|name| !name.is_empty()).collect(), ..self }
    }

    /// Allows rows of any length. Cells past the end of a row are empty.
    #[must_use]
    pub fn ragged(self) -> Self {
        Self { ragged: true, ..self }
    }

    /// Keeps the file's content, its header too, out of every message.
    #[must_use]
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }
}

/// A table whose layout is known.
///
/// ```
/// use finecomb_io::{Input, Silent, Table, TableOptions};
///
/// let input = Input::from_bytes("doses.csv", "Export\n\nCase;Dose\nP1;1,5\nP2;NA\n");
/// let table = Table::read(&input, &TableOptions::new(), &Silent)?;
/// let dose = table.column("dose")?;
/// let cells = table.map_rows(|row| Ok((row.line(), row.number(dose)?)))?;
/// assert_eq!(cells, [(4, Some(1.5)), (5, None)]);
/// # Ok::<(), finecomb_core::Error>(())
/// ```
pub struct Table<'a> {
    name: &'a str,
    text: Cow<'a, str>,
    /// The offset of the first data row in `text`, and its line.
    body: (usize, usize),
    names: Vec<String>,
    has_header: bool,
    separator: Separator,
    decimal: OnceCell<Option<Decimal>>,
    options: TableOptions,
    observer: &'a dyn Observer,
}

impl<'a> Table<'a> {
    /// Finds the table in `input`. What was assumed goes to `observer`.
    pub fn read(
        input: &'a Input,
        options: &TableOptions,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        Self::from_text(input.name(), input.text(), 1, options, observer)
    }

    /// Finds the table in a part of the file `name` that starts on its line `first_line`.
    pub fn from_text(
        name: &'a str,
        text: impl Into<Cow<'a, str>>,
        first_line: usize,
        options: &TableOptions,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let failure = |message| Error::Data(format!("{name}: {message}"));
        let mut text = text.into();
        let head = &text[..text.floor_char_boundary(4096)];
        if head.contains('\0') {
            return Err(failure("this is not a text file; save the table as CSV"));
        }
        if !text.contains('\n') {
            text = text.replace('\r', "\n").into();
        }
        let skipped = options.skip.unwrap_or(0);
        let start: usize = text.split_inclusive('\n').take(skipped).map(str::len).sum();
        let separator =
            options.separator.unwrap_or_else(|| layout::guess_separator(&text[start..]));
        if separator == Separator::Space && text.contains('\t') {
            text = text.replace('\t', " ").into();
        }
        let layout = layout::find(&text[start..], separator, options)
            .ok_or_else(|| failure("the file is empty"))?;
        let line = |lines_before| first_line + skipped + lines_before;
        if layout.title_rows > 0 {
            let top = line(layout.header_line.unwrap_or(layout.body.1));
            observer.note(&format!("{name}: the table starts on line {top}, below a title"));
        }
        if layout.has_units {
            observer.note(&format!("{name}: the row below the header holds units, and is skipped"));
        }
        if layout.short_header {
            observer.note(&format!("{name}: the first column has no header and holds row names"));
        }
        Ok(Self {
            name,
            text,
            body: (start + layout.body.0, line(layout.body.1)),
            names: layout.names,
            has_header: layout.header_line.is_some(),
            separator,
            decimal: options.decimal.map_or_else(OnceCell::new, |mark| Some(mark).into()),
            options: options.clone(),
            observer,
        })
    }

    /// The file's name, for messages.
    pub fn name(&self) -> &str {
        self.name
    }

    /// A trimmed name for each column; empty where the header has none, or there is no header.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of columns. Empty ones at the right edge do not count.
    pub fn width(&self) -> usize {
        self.names.len()
    }

    /// Whether the table has a header.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// The separator that was given or found.
    pub fn separator(&self) -> Separator {
        self.separator
    }

    /// The column of this name, in any letter case unless the exact spelling is there.
    /// Several such columns are an error.
    pub fn find_column(&self, name: &str) -> Result<Option<usize>> {
        let (name, lower) = (name.trim(), name.trim().to_lowercase());
        let matching = |matches: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..self.width()).filter(|&column| matches(&self.names[column])).collect()
        };
        let mut found = matching(&|other| other == name);
        if found.is_empty() {
            found = matching(&|other| other.to_lowercase() == lower);
        }
        match found[..] {
            [first, second, ..] => Err(self.error(format_args!(
                "columns {first} and {second} (from 0) are both named {}; rename one",
                quote(name)
            ))),
            _ => Ok(found.pop()),
        }
    }

    /// Like [`find_column`](Self::find_column), but a missing column is an error.
    pub fn column(&self, name: &str) -> Result<usize> {
        self.find_column(name)?.ok_or_else(|| {
            let hint = match (self.has_header, self.options.private) {
                (false, _) => "the table has no header".into(),
                (true, true) => "check the header line".into(),
                (true, false) => format!("the columns are {}", list_names(&self.names)),
            };
            self.error(format_args!("there is no column {}; {hint}", quote(name)))
        })
    }

    /// A column for a message: `column 'value'`, or `column 2 (from 0)` if it has no name.
    pub fn describe_column(&self, column: usize) -> String {
        match self.names.get(column) {
            Some(name) if !name.is_empty() && !self.options.private => {
                format!("column {}", quote(name))
            }
            _ => format!("column {column} (from 0)"),
        }
    }

    /// A cursor over the data rows. Rows with nothing in them are left out.
    pub fn rows(&self) -> Rows<'_> {
        Rows::new(self)
    }

    /// Calls `visit` with each data row, and collects what it returns.
    pub fn map_rows<T>(&self, mut visit: impl FnMut(Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        let (mut rows, mut results) = (self.rows(), Vec::new());
        while let Some(row) = rows.next_row()? {
            results.push(visit(row)?);
        }
        Ok(results)
    }

    /// An error about the whole table: `NAME: message`.
    pub fn error(&self, message: impl Display) -> Error {
        Error::Data(format!("{}: {message}", self.name))
    }

    fn records(&self) -> Records<'_> {
        Records::new(&self.text[self.body.0..], self.separator)
    }

    /// The decimal mark, unless no cell proves one.
    fn decimal(&self) -> Option<Decimal> {
        *self.decimal.get_or_init(|| {
            let (mut records, mut votes) = (self.records(), Vec::new());
            while votes.len() < DECIMAL_VOTES && records.advance() {
                let marked = records.cells.iter().filter(|cell| cell.contains(['.', ',']));
                votes.extend(marked.map(records::trimmed).filter_map(Decimal::proved_by));
            }
            let commas = votes.iter().filter(|&&mark| mark == Decimal::Comma).count();
            if 2 * commas > votes.len() {
                self.observer.note(&format!("{}: numbers have decimal commas", self.name));
                return Some(Decimal::Comma);
            }
            (!votes.is_empty()).then_some(Decimal::Point)
        })
    }
}
