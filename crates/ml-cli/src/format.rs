//! The flags that say how a file is written, for when it does not show.

use std::path::Path;

use clap::{Args, ValueEnum};
use ml_pipeline::data::{Batches, DateOrder, DecimalMark};
use ml_pipeline::{Reader, Result, Table};

use crate::files::{is_stdin, name_of};
use crate::output::{notice, progress};

#[derive(Args, Default)]
#[command(next_help_heading = "Reading")]
pub(crate) struct FormatArgs {
    /// The character between fields [default: found among , ; | and tab]
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark [default: found from the numbers]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// What comes first in a date such as 01/02/03 [default: found from the dates]
    #[arg(long, value_name = "ORDER")]
    dates: Option<Order>,
    /// More words that stand for a missing value
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    missing: Vec<String>,
    #[command(flatten)]
    pub(crate) container: ContainerArgs,
}

/// What any input needs, table or not.
#[derive(Args, Default)]
pub(crate) struct ContainerArgs {
    /// The text's encoding, as windows-1250 [default: found from the bytes]
    #[arg(long, value_name = "NAME")]
    pub(crate) encoding: Option<String>,
    /// The sheet of a workbook [default: the first that holds a table]
    #[arg(long, value_name = "NAME")]
    pub(crate) sheet: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Decimal {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, ValueEnum)]
enum Order {
    #[value(name = "day-first", alias = "dmy")]
    Day,
    #[value(name = "month-first", alias = "mdy")]
    Month,
    #[value(name = "year-first", alias = "ymd")]
    Year,
}

pub(crate) fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("expected one ASCII character, tab or space"),
    }
}

/// Passes on what a reader said of a file.
pub(crate) fn pass_on(notes: &[String], path: &Path) {
    notes.iter().for_each(|note| notice(format_args!("{}: {note}", name_of(path))));
}

impl FormatArgs {
    /// Reads a file, or standard input for `-`, and passes on the reader's notes.
    pub(crate) fn read(&self, path: &Path, reader: Reader) -> Result<Table> {
        let reader = self.configure(reader);
        let table = progress::show("reading", |_| match is_stdin(path) {
            true => reader.read_from(std::io::stdin().lock(), &name_of(path)),
            false => reader.read(path),
        })?;
        pass_on(table.notes(), path);
        Ok(table)
    }

    /// Opens a file, or standard input for `-`, to read a batch at a time.
    pub(crate) fn batches(&self, path: &Path, reader: Reader) -> Result<Batches<'static>> {
        match is_stdin(path) {
            true => self.configure(reader).batches_from(std::io::stdin().lock(), &name_of(path)),
            false => self.configure(reader).batches(path),
        }
    }

    fn configure(&self, reader: Reader) -> Reader {
        let decimal = self.decimal.map(|decimal| match decimal {
            Decimal::Point => DecimalMark::Point,
            Decimal::Comma => DecimalMark::Comma,
        });
        let dates = self.dates.map(|order| match order {
            Order::Day => DateOrder::DayFirst,
            Order::Month => DateOrder::MonthFirst,
            Order::Year => DateOrder::YearFirst,
        });
        let ContainerArgs { encoding, sheet } = &self.container;
        let reader = reader.separator(self.separator).decimal(decimal).dates(dates);
        reader.missing(&self.missing).encoding(encoding.as_deref()).sheet(sheet.as_deref())
    }
}
