//! The CSV parser, with true line numbers, and its writer.

use csv_core::{ReadRecordResult, ReaderBuilder};

use crate::read::typing::{Fields, SHORT};
use crate::spelling::trim;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) separator: u8,
    pub(crate) quoting: bool,
}

/// The rows of some UTF-8 text, one at a time. Rows that are kept can then be read by columns.
pub(crate) struct Rows<'a> {
    text: &'a [u8],
    parser: csv_core::Reader,
    /// How much of the text has been read.
    end: usize,
    line: u32,
    /// Padding, the kept rows' fields without their quotes, this row's, and spare room.
    bytes: Vec<u8>,
    n_kept_bytes: usize,
    /// Where this row's fields end, from its start, and spare room.
    ends: Vec<usize>,
    n_fields: usize,
    /// For each kept row, where its fields start and the last one ends.
    bounds: Vec<u32>,
}

/// The fields of one row.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    bytes: &'a [u8],
    ends: &'a [usize],
}

fn as_text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).expect("UTF-8, cut at ASCII separators")
}

impl<'a> Record<'a> {
    pub(crate) fn len(self) -> usize {
        self.ends.len()
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = &'a str> {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| as_text(&self.bytes[std::mem::replace(&mut start, end)..end]))
    }

    pub(crate) fn is_blank(self) -> bool {
        !self.bytes.first().is_some_and(u8::is_ascii_graphic)
            && trim(as_text(self.bytes)).is_empty()
    }
}

impl<'a> Rows<'a> {
    pub(crate) fn new(text: &'a [u8], Dialect { separator, quoting }: Dialect) -> Self {
        Self {
            text,
            parser: ReaderBuilder::new().delimiter(separator).quoting(quoting).build(),
            end: 0,
            line: 1,
            bytes: vec![0; 1 << 10],
            n_kept_bytes: SHORT,
            ends: vec![0; 1 << 6],
            n_fields: 0,
            bounds: Vec::new(),
        }
    }

    /// Goes on to another text, which is cheaper than making a parser for it.
    pub(crate) fn restart(&mut self, text: &'a [u8]) {
        self.parser.reset();
        (self.text, self.end) = (text, 0);
    }

    /// Moves to the next row, if there is one.
    pub(crate) fn advance(&mut self) -> bool {
        let blank = self.text[self.end..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        self.line = self.parser.line() as u32 + blank.filter(|&&byte| byte == b'\n').count() as u32;
        let mut len = self.n_kept_bytes;
        self.n_fields = 0;
        loop {
            let (bytes, ends) = (&mut self.bytes[len..], &mut self.ends[self.n_fields..]);
            let (result, n_read, n_written, n_fields) =
                self.parser.read_record(&self.text[self.end..], bytes, ends);
            (self.end, len) = (self.end + n_read, len + n_written);
            self.n_fields += n_fields;
            match result {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.bytes.resize(2 * len, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.n_fields, 0),
                ReadRecordResult::Record => return true,
                ReadRecordResult::End => return false,
            }
        }
    }

    pub(crate) fn record(&self) -> Record<'_> {
        let ends = &self.ends[..self.n_fields];
        let bytes = &self.bytes[self.n_kept_bytes..][..ends.last().copied().unwrap_or(0)];
        Record { bytes, ends }
    }

    /// Keeps `width` fields of this row; any that it lacks are empty.
    pub(crate) fn keep(&mut self, width: usize) {
        let (start, ends) = (self.n_kept_bytes, &self.ends[..self.n_fields.min(width)]);
        let len = self.bounds.len() + width + 1;
        self.bounds.push(start as u32);
        self.bounds.extend(ends.iter().map(|end| (start + end) as u32));
        self.n_kept_bytes += ends.last().unwrap_or(&0);
        self.bounds.resize(len, self.n_kept_bytes as u32);
    }

    /// Shows `read` each of the columns `cols` of the rows kept at this `width`, and forgets them.
    pub(crate) fn take_kept(
        &mut self,
        width: usize,
        cols: impl Iterator<Item = usize>,
        mut read: impl FnMut(usize, Fields<'_>),
    ) {
        let end = self.n_kept_bytes + SHORT;
        self.bytes.resize(self.bytes.len().max(end), 0);
        self.bytes[self.n_kept_bytes..end].fill(0);
        let text = as_text(&self.bytes[..end]);
        let (stride, len) = (width + 1, self.bounds.len() / (width + 1));
        for (slot, col) in cols.enumerate().take_while(|_| len > 0) {
            read(slot, Fields { text, bounds: &self.bounds[col..], stride, len });
        }
        self.bounds.clear();
        (self.n_kept_bytes, self.n_fields) = (SHORT, 0);
    }

    /// The line on which the row starts, from 1. The parser's own is before any blank lines.
    pub(crate) fn line(&self) -> u32 {
        self.line
    }

    /// The number of bytes read so far.
    pub(crate) fn end(&self) -> usize {
        self.end
    }

    /// The number of line ends read so far.
    pub(crate) fn n_lines(&self) -> u32 {
        self.parser.line() as u32 - 1
    }
}

/// CSV in memory, with rows of any length.
pub(crate) struct Writer(csv::Writer<Vec<u8>>);

impl Default for Writer {
    fn default() -> Self {
        Self(csv::WriterBuilder::new().flexible(true).from_writer(Vec::new()))
    }
}

impl Writer {
    pub(crate) fn row(&mut self, cells: impl IntoIterator<Item: AsRef<[u8]>>) {
        self.0.write_record(cells).expect("memory takes any row");
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.0.into_inner().expect("memory takes any row")
    }
}
