//! Reading files, as people and programs really save them.
//!
//! An `input` is opened as one of the `formats`, which give their rows a window at a time. The columns
//! of the `plan` are gathered (`assemble`), and each is then typed as a whole (`typing`).

mod assemble;
pub mod baskets;
mod formats;
mod input;
mod limits;
mod plan;
mod text;
mod totals;
mod typing;

use std::io::Read;
use std::path::Path;

pub use assemble::Batches;
use encoding_rs::Encoding;
pub use limits::MAX_COLUMNS;
use ml_core::{Result, ensure, error};

use self::formats::Container;
use self::input::Input;
use self::plan::Rule;
use self::text::Text;
use self::typing::Kind;
use crate::dates::DateOrder;
use crate::spelling::{DecimalMark, quoted};
use crate::{Schema, Table};

/// Reads CSV, TSV, JSON Lines, workbooks and Parquet. [`Table::read`] uses one with nothing set.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reader {
    separator: Option<u8>,
    decimal: Option<DecimalMark>,
    dates: Option<DateOrder>,
    encoding: Option<String>,
    #[cfg_attr(not(feature = "xlsx"), allow(dead_code, reason = "only workbooks have sheets"))]
    sheet: Option<String>,
    missing: Vec<String>,
    rules: Vec<(String, Rule)>,
    only_named: bool,
    as_written: bool,
}

impl Table {
    /// Reads a table from a file, gzipped or not. [`Reader`] has the options.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Reader::new().read(path)
    }
}

impl Reader {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the ASCII character between fields, in place of finding it among `,` `;` `|` and tab.
    pub fn separator(self, separator: impl Into<Option<u8>>) -> Self {
        Self { separator: separator.into(), ..self }
    }

    /// Sets the decimal mark, for a file whose numbers do not show it.
    pub fn decimal(self, mark: impl Into<Option<DecimalMark>>) -> Self {
        Self { decimal: mark.into(), ..self }
    }

    /// Sets the order of day, month and year, for a file whose dates do not show it.
    pub fn dates(self, order: impl Into<Option<DateOrder>>) -> Self {
        Self { dates: order.into(), ..self }
    }

    /// Sets the encoding, as `windows-1250`, for text without a byte-order mark.
    pub fn encoding<'a>(self, label: impl Into<Option<&'a str>>) -> Self {
        Self { encoding: label.into().map(Into::into), ..self }
    }

    /// Sets the sheet to read from a workbook, in place of the first that holds a table.
    pub fn sheet<'a>(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { sheet: name.into().map(Into::into), ..self }
    }

    /// Adds words that stand for a missing value, in any letter case. Numbers cannot: a later file,
    /// read without this, would give wrong predictions and no error.
    pub fn missing(mut self, words: impl IntoIterator<Item: Into<String>>) -> Self {
        self.missing.extend(words.into_iter().map(Into::into));
        self
    }

    /// Leaves columns out, without looking at their values.
    pub fn drop(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Drop)
    }

    /// Reads columns as categories, spelled as in the file, even if they look like numbers or dates.
    pub fn categorical(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Read(Kind::Categories))
    }

    /// Reads every column as [`categorical`](Self::categorical), unless told otherwise of it.
    pub fn as_written(self) -> Self {
        Self { as_written: true, ..self }
    }

    /// Reads columns as numbers, whatever they look like: any other text is an error.
    pub fn numeric(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Read(Kind::Numbers))
    }

    /// Reads the columns of `schema` with its types, and no others unless they are named too.
    pub fn schema(mut self, schema: &Schema) -> Self {
        for field in schema.fields() {
            let kind = match &field.date {
                Some(date) => Kind::Dates(date.order),
                None if field.levels.is_some() || field.text => Kind::Categories,
                None => Kind::Numbers,
            };
            self.rules.push((field.column().into(), Rule::Read(kind)));
        }
        Self { only_named: true, ..self }
    }

    /// Reads columns beside those of the [`schema`](Self::schema), if the file has them.
    pub fn optional(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(columns, Rule::Optional)
    }

    fn with(mut self, columns: impl IntoIterator<Item: Into<String>>, rule: Rule) -> Self {
        self.rules.extend(columns.into_iter().map(|name| (name.into(), rule)));
        self
    }

    /// Reads a file, gzipped or not.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.table(Input::at(path.as_ref())?, &path.as_ref().display().to_string())
    }

    /// Reads from anything, such as standard input or bytes; `name` stands for it in messages.
    pub fn read_from(&self, input: impl Read, name: &str) -> Result<Table> {
        self.table(Input::Stream(Box::new(input)), name)
    }

    /// Reads a file of any length a batch of rows at a time, in constant memory. Give it a
    /// [`schema`](Self::schema), or each batch will find its own types.
    pub fn batches(&self, path: impl AsRef<Path>) -> Result<Batches<'static>> {
        self.check()?;
        Batches::new(self, Input::at(path.as_ref())?, &path.as_ref().display().to_string())
    }

    /// As [`batches`](Self::batches), from anything; `name` stands for it in messages.
    pub fn batches_from<'a>(&self, input: impl Read + 'a, name: &str) -> Result<Batches<'a>> {
        self.check()?;
        Batches::new(self, Input::Stream(Box::new(input)), name)
    }

    /// Reads a file of plain text, gzipped or not, in any encoding.
    pub fn read_text(&self, path: impl AsRef<Path>) -> Result<String> {
        self.plain_text(Input::at(path.as_ref())?).map_err(|e| e.at(path.as_ref().display()))
    }

    /// As [`read_text`](Self::read_text), from anything; `name` stands for it in messages.
    pub fn read_text_from(&self, input: impl Read, name: &str) -> Result<String> {
        self.plain_text(Input::Stream(Box::new(input))).map_err(|error| error.at(name))
    }

    fn table(&self, input: Input<'_>, name: &str) -> Result<Table> {
        self.check()?;
        assemble::whole(self, input, name).map_err(|error| error.at(name))
    }

    fn plain_text(&self, mut input: Input<'_>) -> Result<String> {
        let mut bytes = input.open(false)?;
        let is_text = Container::of(&mut bytes)? == Container::Text;
        ensure!(is_text, Data, "this is a workbook, an archive or a Parquet file, not plain text");
        let text = Text::new(bytes, self.given_encoding()?).read_all()?;
        Ok(String::from_utf8(text).expect("decoded text"))
    }

    fn check(&self) -> Result<()> {
        let is_number = |word: &&String| word.parse::<f64>().is_ok_and(f64::is_finite);
        if let Some(number) = self.missing.iter().find(is_number) {
            let number = quoted(number);
            return Err(error!(
                Setting,
                "{number} is a number, and cannot stand for a missing value; empty those cells"
            ));
        }
        self.given_encoding().map(drop)
    }

    fn given_encoding(&self) -> Result<Option<&'static Encoding>> {
        self.encoding.as_deref().map(text::encoding).transpose()
    }
}
