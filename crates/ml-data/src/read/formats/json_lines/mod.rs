//! JSON Lines: one object a line. A key is a column, `a.b` if nested, and an absent one is missing.

mod chunk;
mod leaves;

use foldhash::HashMap;
use ml_core::{Result, ensure};
use rayon::prelude::*;
use serde_json::Value;

use self::chunk::Chunk;
use super::csv::{Writer, n_lines};
use super::{Parsed, Source, Wanted};
use crate::read::limits::{check_columns, check_density, line_below};
use crate::read::text::{Text, WINDOW};

const CHUNK_LEN: usize = 1 << 18;

pub(super) struct JsonLines<'a> {
    input: Text<'a>,
    /// This window, and the start of a line that continues in the next.
    text: Vec<u8>,
    /// Where this window ends, and the line that starts there.
    end: (usize, u32),
    chunks: Vec<Chunk>,
    names: Vec<String>,
    places: HashMap<String, usize>,
}

/// Whether text starts as JSON Lines do. One list of all the objects is refused.
pub(super) fn is_json(text: &[u8]) -> Result<bool> {
    let lines = text.split(|&byte| byte == b'\n').filter(|line| !is_aside(line));
    let mut start = lines.flatten().filter(|byte| !byte.is_ascii_whitespace());
    let start = [start.next(), start.next()];
    ensure!(
        start != [Some(&b'['), Some(&b'{')],
        Data,
        "this is one JSON list; save it as JSON Lines, with one object a line"
    );
    Ok(matches!(start, [Some(b'{'), Some(b'"' | b'}')]))
}

/// Whether a line is empty, a comment or the fence of a Markdown code block.
fn is_aside(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..])
}

/// Text whose every line is a JSON list, as rows of CSV.
pub(super) fn lists_as_csv(text: &[u8]) -> Option<Vec<u8>> {
    let mut csv = Writer::default();
    for list in serde_json::Deserializer::from_slice(text).into_iter::<Vec<Value>>() {
        let cell = |item: Value| item.as_str().map_or_else(|| item.to_string(), Into::into);
        // The last, empty cell shows the separator, even where every list has one item.
        csv.row(list.ok()?.into_iter().map(cell).chain([String::new()]));
    }
    Some(csv.finish())
}

impl<'a> JsonLines<'a> {
    pub(super) fn new(input: Text<'a>, text: Vec<u8>) -> Self {
        let (chunks, names, places) = Default::default();
        Self { input, text, end: (0, 1), chunks, names, places }
    }

    fn learn_names(&mut self) -> Result<()> {
        for name in self.chunks.iter().flat_map(|chunk| &chunk.names) {
            if !self.places.contains_key(name) {
                self.places.insert(name.clone(), self.names.len());
                self.names.push(name.clone());
            }
        }
        check_columns(self.names.len())?;
        let total = |count: fn(&Chunk) -> usize| self.chunks.iter().map(count).sum();
        check_density(total(Chunk::n_rows), self.names.len(), total(Chunk::n_values))
    }
}

impl Source for JsonLines<'_> {
    fn advance(&mut self) -> Result<()> {
        let (end, mut line) = self.end;
        self.text.drain(..end);
        while !self.input.has_ended && !self.text.contains(&b'\n') {
            self.input.read(&mut self.text, WINDOW)?;
        }
        let whole_lines = memchr::memrchr(b'\n', &self.text).map_or(0, |last| last + 1);
        let end = if self.input.has_ended { self.text.len() } else { whole_lines };
        let (mut pieces, mut start) = (Vec::new(), 0);
        while start < end {
            let due = end.min(start + CHUNK_LEN);
            let next = memchr::memchr(b'\n', &self.text[due..end]).map_or(end, |gap| due + gap + 1);
            pieces.push((&self.text[start..next], line));
            (line, start) = (line_below(line, n_lines(&self.text[start..next]))?, next);
        }
        self.end = (end, line);
        self.chunks.clear();
        // Collected in two steps, so that the error is the first line's on any number of threads.
        let chunks: Vec<_> = pieces.into_par_iter().map(Chunk::read).collect();
        self.chunks = chunks.into_iter().collect::<Result<_>>()?;
        self.learn_names()
    }

    fn has_ended(&self) -> bool {
        self.input.has_ended
    }

    fn share(&self, file_len: u64) -> f64 {
        self.end.0 as f64 / file_len as f64
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn parse(&self, wanted: &[Wanted]) -> Result<Vec<Parsed>> {
        let slots: HashMap<&str, usize> =
            wanted.iter().enumerate().map(|(slot, &(col, _))| (&*self.names[col], slot)).collect();
        Ok(self.chunks.par_iter().map(|chunk| chunk.cells(wanted, &slots)).collect())
    }

    fn take_notes(&mut self) -> Vec<String> {
        Vec::from_iter(self.input.note.take())
    }
}
