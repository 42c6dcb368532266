//! The CSV parser, with true line numbers, and its writer.

use csv::{ReaderBuilder, StringRecord};

use crate::read::typing::{Field, SHORT};
use crate::spelling::trim;

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) separator: u8,
    pub(crate) quoting: bool,
}

/// The rows of some UTF-8 text, one at a time.
pub(crate) struct Rows<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    fields: StringRecord,
    padded: Vec<u8>,
}

impl<'a> Rows<'a> {
    pub(crate) fn new(text: &'a [u8], dialect: Dialect) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).buffer_capacity(1 << 16);
        builder.delimiter(dialect.separator).quoting(dialect.quoting);
        Self {
            text,
            reader: builder.from_reader(text),
            fields: StringRecord::new(),
            padded: Vec::new(),
        }
    }

    /// Moves to the next row, if there is one.
    pub(crate) fn advance(&mut self) -> bool {
        self.reader.read_record(&mut self.fields).expect("UTF-8 in memory, cut at ASCII separators")
    }

    pub(crate) fn fields(&self) -> &StringRecord {
        &self.fields
    }

    /// The fields of the columns `cols`; those that the row lacks are empty.
    #[inline]
    pub(crate) fn chosen(
        &mut self,
        cols: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = Field<'_>> {
        self.padded.clear();
        self.padded.extend_from_slice(self.fields.as_slice().as_bytes());
        self.padded.extend_from_slice(&[0; SHORT]);
        let (fields, all, padded) = (&self.fields, self.fields.as_slice(), &self.padded);
        cols.map(move |col| {
            let range = fields.range(col).unwrap_or_default();
            let window = padded[range.start..].first_chunk().expect("the row is padded");
            Field { text: &all[range], window }
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.fields.iter().all(|field| trim(field).is_empty())
    }

    /// The line on which the row starts, from 1. The parser's own is before any blank lines.
    pub(crate) fn line(&self) -> u32 {
        let Some(start) = self.fields.position() else { return 1 };
        let blank =
            self.text[start.byte() as usize..].iter().take_while(|b| matches!(b, b'\r' | b'\n'));
        start.line() as u32 + blank.filter(|&&byte| byte == b'\n').count() as u32
    }

    /// The number of bytes read so far.
    pub(crate) fn end(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// The number of line ends read so far.
    pub(crate) fn n_lines(&self) -> u32 {
        self.reader.position().line() as u32 - 1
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
