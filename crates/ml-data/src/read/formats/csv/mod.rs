//! CSV and TSV files, as people and programs really save them.
//!
//! The header is found (`layout`), and each window of text is cut between rows (`quotes`) into chunks
//! that are parsed in parallel (`body`).

mod body;
pub(crate) mod layout;
pub(crate) mod quotes;
pub(crate) mod rows;

use ml_core::{Result, ensure};

use self::layout::Header;
use self::quotes::Quoting;
use self::rows::Dialect;
pub(super) use self::rows::Writer;
use super::{Parsed, Source, Wanted};
use crate::read::limits::{MAX_LINE_BYTES, line_below};
use crate::read::text::{Text, WINDOW};

pub(super) struct Csv<'a> {
    input: Text<'a>,
    /// This window, and the start of a row that continues in the next.
    text: Vec<u8>,
    /// Where this window's chunks start, and where the last one ends.
    bounds: Vec<usize>,
    /// The line on which `text` starts.
    first_line: u32,
    separator: u8,
    quoting: Quoting,
    chunk_len: usize,
    header: Header,
    has_started: bool,
    notes: Vec<String>,
    /// If the text stands for a sheet, the row that each line belongs to.
    sheet_rows: Option<Vec<u32>>,
}

impl<'a> Csv<'a> {
    /// `text` is what has been read of `input`.
    pub(super) fn new(input: Text<'a>, mut text: Vec<u8>, given: Option<u8>) -> Result<Self> {
        let (separator, skipped) = given.map_or_else(|| layout::separator(&text), |byte| (byte, 0));
        ensure!(separator.is_ascii(), Setting, "the separator must be an ASCII character");
        // The line stays, empty, so that the others keep their numbers.
        text[..skipped].fill(b' ');
        // A wide table needs longer chunks, to have many rows in each.
        let first_line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let n_cols = first_line.iter().filter(|&&byte| byte == separator).count();
        let mut csv = Self {
            input,
            text,
            bounds: Vec::new(),
            first_line: 1,
            separator,
            quoting: Quoting::Unseen,
            chunk_len: (n_cols << 11).clamp(1 << 19, 1 << 24),
            header: Header::default(),
            has_started: false,
            notes: Vec::new(),
            sheet_rows: None,
        };
        csv.fill()?;
        csv.header = Header::find(&csv.text[..csv.end()], csv.dialect())?;
        csv.notes.extend(csv.header.notes());
        Ok(csv)
    }

    /// A sheet of a workbook, written out with commas.
    #[cfg(feature = "xlsx")]
    pub(super) fn of_sheet(csv: Vec<u8>, rows: Vec<u32>, note: Option<String>) -> Result<Self> {
        let input = Text::new(Box::new(std::io::Cursor::new(csv)), Some(encoding_rs::UTF_8));
        let mut csv = Self::new(input, Vec::new(), Some(b','))?;
        csv.notes.extend(note);
        Ok(Self { sheet_rows: Some(rows), ..csv })
    }

    fn dialect(&self) -> Dialect {
        Dialect { separator: self.separator, quoting: self.quoting == Quoting::Used }
    }

    fn end(&self) -> usize {
        self.bounds[self.bounds.len() - 1]
    }

    /// Reads until there is a window of whole rows, and cuts it into chunks.
    fn fill(&mut self) -> Result<()> {
        let mut len = WINDOW.max(8 * self.chunk_len);
        loop {
            if !self.input.has_ended && self.text.len() < len - 8 {
                let missing = len - self.text.len();
                self.input.read(&mut self.text, missing)?;
            }
            let is_last = self.input.has_ended || self.text.len() > MAX_LINE_BYTES;
            let cutter = quotes::Cutter {
                separator: self.separator,
                chunk_len: self.chunk_len,
                first_line: self.first_line,
                waits_for_quotes: !is_last,
                has_ended: self.input.has_ended,
            };
            self.bounds = cutter.cut(&mut self.text, &mut self.quoting)?;
            if self.input.has_ended || self.end() > self.text.len() / 2 {
                self.notes.extend(self.input.note.take());
                return Ok(());
            }
            len = (2 * self.text.len()).min(self.text.len() + MAX_LINE_BYTES / 4);
        }
    }
}

impl Source for Csv<'_> {
    fn advance(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_started, true) {
            let end = self.end();
            self.first_line = line_below(self.first_line, n_lines(&self.text[..end]))?;
            self.text.drain(..end);
            self.fill()?;
        } else {
            let (start, end) = (self.header.end, self.end());
            self.bounds.retain(|&bound| bound > start && bound < end);
            self.bounds = [&[start], &*self.bounds, &[end]].concat();
        }
        if self.input.has_ended {
            let body = &self.text[self.bounds[0]..];
            if let Some(len) = layout::above_footer(body, self.separator, self.header.cells.len()) {
                let end = self.bounds[0] + len;
                self.bounds.retain(|&bound| bound < end);
                self.bounds.push(end);
                let line = line_below(self.first_line, n_lines(&self.text[..end]))?;
                self.notes.push(format!("skipped the text below the table, from line {line}"));
            }
        }
        Ok(())
    }

    fn has_ended(&self) -> bool {
        self.input.has_ended
    }

    fn share(&self, file_len: u64) -> f64 {
        self.end() as f64 / file_len as f64
    }

    fn names(&self) -> &[String] {
        &self.header.cells
    }

    fn parse(&self, wanted: &[Wanted]) -> Result<Vec<Parsed>> {
        let body = body::Body {
            chunks: self.bounds.windows(2).map(|pair| &self.text[pair[0]..pair[1]]).collect(),
            first_line: line_below(self.first_line, n_lines(&self.text[..self.bounds[0]]))?,
            dialect: self.dialect(),
            header: &self.header,
        };
        let mut chunks = body.parse(wanted)?;
        if let Some(rows) = &self.sheet_rows {
            let lines = chunks.iter_mut().flat_map(|chunk| &mut chunk.lines);
            lines.for_each(|line| *line = rows.get(*line as usize - 1).copied().unwrap_or(*line));
        }
        Ok(chunks)
    }

    fn separator(&self) -> Option<u8> {
        self.sheet_rows.is_none().then_some(self.separator)
    }

    fn take_notes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notes)
    }
}

pub(crate) fn n_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}
