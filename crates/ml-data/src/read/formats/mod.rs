//! The kinds of file, each giving its rows a window at a time. A file's contents say which it is.

pub(super) mod csv;
mod json_lines;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(feature = "xlsx")]
mod workbook;

use std::io::BufRead;

use ml_core::{Result, bail, file};

use super::Reader;
use super::input::Input;
use super::text::Text;
use super::typing::{Cells, Form};

/// A file that is being read.
pub(super) trait Source {
    /// Moves to the next window of rows. There is always a first.
    fn advance(&mut self) -> Result<()>;

    /// Whether this window is the last.
    fn has_ended(&self) -> bool;

    /// About what share of all the rows this window holds, if the file has `file_len` bytes.
    fn share(&self, file_len: u64) -> f64;

    /// The columns' names as written; some may be empty. Later windows may add to them.
    fn names(&self) -> &[String];

    /// The cells of this window in the columns `wanted`, which are in rising order, chunk by chunk.
    fn parse(&self, wanted: &[Wanted]) -> Result<Vec<Parsed>>;

    /// The character between fields, if the file is text that people can type.
    fn separator(&self) -> Option<u8> {
        None
    }

    /// What was skipped or guessed since the last call.
    fn take_notes(&mut self) -> Vec<String>;
}

/// A column to read: its place in a row, and how to hold its cells at first.
pub(super) type Wanted = (usize, Form);

/// Rows whose columns have no types yet.
#[derive(Default)]
pub(super) struct Parsed {
    pub(super) columns: Vec<Cells>,
    pub(super) lines: Vec<u32>,
    pub(super) n_bare_rows: usize,
    pub(super) n_repeated_headers: usize,
    /// Whether a cell of the last row says that it holds totals.
    pub(super) ends_in_total: bool,
}

impl Parsed {
    /// With room for `n_rows`.
    pub(super) fn new(wanted: &[Wanted], n_rows: usize) -> Self {
        let columns = wanted.iter().map(|&(_, form)| Cells::new(form, n_rows)).collect();
        Self { columns, lines: Vec::with_capacity(n_rows), ..Self::default() }
    }
}

/// What the first bytes of a file say that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    Text,
    Workbook,
    Parquet,
}

impl Container {
    pub(super) fn of(input: &mut dyn BufRead) -> Result<Self> {
        Ok(match input.fill_buf().map_err(file::failure)? {
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Workbook,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            _ => Self::Text,
        })
    }
}

/// Opens `input` as what it is. Unless `is_streamed`, it may be held in memory and is limited in size.
pub(super) fn open<'a>(
    reader: &Reader,
    input: &mut Input<'a>,
    is_streamed: bool,
) -> Result<Box<dyn Source + 'a>> {
    let mut bytes = input.open(is_streamed)?;
    match Container::of(&mut bytes)? {
        Container::Text => {
            let mut text = Text::new(bytes, reader.given_encoding()?);
            let mut start = Vec::new();
            text.read(&mut start, super::text::WINDOW)?;
            Ok(match json_lines::is_json(&start)? {
                true => Box::new(json_lines::JsonLines::new(text, start)),
                false => Box::new(csv::Csv::new(text, start, reader.separator)?),
            })
        }
        #[cfg(feature = "xlsx")]
        Container::Workbook => {
            Ok(Box::new(workbook::open(&file::read_to_end(bytes)?, reader.sheet.as_deref())?))
        }
        #[cfg(feature = "parquet")]
        Container::Parquet => {
            Ok(Box::new(match input.path().filter(|path| parquet::is_unpacked(path)) {
                Some(path) => parquet::Parquet::on_disk(path, is_streamed)?,
                None => parquet::Parquet::in_memory(file::read_to_end(bytes)?, is_streamed)?,
            }))
        }
        #[allow(unreachable_patterns, reason = "with both features, every container has an arm")]
        _ => bail!(Unsupported, "reading this needs the xlsx or the parquet feature of ml-data"),
    }
}

/// Any file as delimited text, with notes, for a reader that finds its own layout.
pub(super) fn as_text(reader: &Reader, mut input: Input<'_>) -> Result<(Vec<u8>, Vec<String>)> {
    let mut bytes = input.open(false)?;
    match Container::of(&mut bytes)? {
        Container::Text => {
            let mut stream = Text::new(bytes, reader.given_encoding()?);
            let text = stream.read_all()?;
            if !json_lines::is_json(&text)? {
                let text = json_lines::lists_as_csv(&text).unwrap_or(text);
                return Ok((text, Vec::from_iter(stream.note)));
            }
        }
        #[cfg(feature = "xlsx")]
        Container::Workbook => {
            let sheet = workbook::Sheet::read(&file::read_to_end(bytes)?, reader.sheet.as_deref())?;
            return Ok((sheet.csv, Vec::from_iter(sheet.note)));
        }
        _ => {}
    }
    let table = super::assemble::whole(reader, input, "")?;
    let columns: Vec<_> = table.columns().iter().map(|column| column.to_categories()).collect();
    let mut cells: Vec<_> = columns.iter().map(|column| column.iter()).collect();
    let mut text = csv::Writer::default();
    text.row(table.columns().iter().map(|column| column.name()));
    for _ in 0..table.n_rows() {
        text.row(cells.iter_mut().map(|cells| cells.next().flatten().unwrap_or_default()));
    }
    Ok((text.finish(), table.notes().to_vec()))
}

/// Turns a panic of another crate's parser, on a damaged file, into an error.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
fn guarded<T, E: std::fmt::Display>(kind: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(cause)) => bail!(Data, "this is not {kind} that can be read: {cause}"),
        Err(_) => bail!(Data, "this is not {kind} that can be read: it is damaged"),
    }
}
