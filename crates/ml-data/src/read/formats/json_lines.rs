//! JSON Lines: one object a line. A key is a column, `a.b` if nested, and an absent one is missing.

use std::borrow::Cow;
use std::fmt::{self, Write};

use foldhash::HashMap;
use ml_core::{Result, ensure, error};
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::csv::rows::trim;
use super::csv::{Writer, n_lines};
use super::{Parsed, Source, Wanted};
use crate::read::limits::{check_columns, check_density, line_below};
use crate::read::text::{Text, WINDOW};

const CHUNK_LEN: usize = 1 << 18;

pub(super) struct JsonLines<'a> {
    input: Text<'a>,
    /// This window, and the start of a line that continues in the next.
    text: Vec<u8>,
    /// Where each chunk of the window starts, with its line, and where the last ends.
    bounds: Vec<(usize, u32)>,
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
        Self { input, text, bounds: vec![(0, 1)], names: Vec::new(), places: HashMap::default() }
    }

    /// Runs `work` on the numbered lines of each chunk, on all threads.
    fn each_chunk<T: Send>(
        &self,
        work: impl Fn(&mut dyn Iterator<Item = (u32, &[u8])>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let text = &self.text;
        let chunks = self.bounds.par_windows(2).map(|pair| {
            let lines = text[pair[0].0..pair[1].0].split(|&byte| byte == b'\n');
            let numbered = (pair[0].1..=u32::MAX).zip(lines);
            work(&mut numbered.filter(|(_, line)| !is_aside(line)))
        });
        // Collected in two steps, so that the error is the first line's on any number of threads.
        chunks.collect::<Vec<_>>().into_iter().collect()
    }

    fn learn_names(&mut self) -> Result<()> {
        let known = &self.places;
        let chunks = self.each_chunk(|lines| {
            let (mut new, mut n_rows, mut n_values) = (HashMap::<String, usize>::default(), 0, 0);
            for (number, line) in lines {
                n_rows += 1;
                leaves(number, line, &mut |name, _| {
                    n_values += 1;
                    if !known.contains_key(name) && !new.contains_key(name) {
                        new.insert(name.into(), new.len());
                    }
                })?;
            }
            Ok((Vec::from_iter(new), n_rows, n_values))
        })?;
        let (mut n_rows, mut n_values) = (0, 0);
        for (mut new, rows, values) in chunks {
            new.sort_unstable_by_key(|&(_, order)| order);
            for (name, _) in new {
                self.places.entry(name).or_insert_with_key(|name| {
                    self.names.push(name.clone());
                    self.names.len() - 1
                });
            }
            (n_rows, n_values) = (n_rows + rows, n_values + values);
        }
        check_columns(self.names.len())?;
        check_density(n_rows, self.names.len(), n_values)
    }
}

impl Source for JsonLines<'_> {
    fn advance(&mut self) -> Result<()> {
        let (end, mut line) = self.bounds[self.bounds.len() - 1];
        self.text.drain(..end);
        while !self.input.has_ended && !self.text.contains(&b'\n') {
            self.input.read(&mut self.text, WINDOW)?;
        }
        let whole_lines = memchr::memrchr(b'\n', &self.text).map_or(0, |last| last + 1);
        let end = if self.input.has_ended { self.text.len() } else { whole_lines };
        self.bounds = vec![(0, line)];
        let mut start = 0;
        while start < end {
            let due = end.min(start + CHUNK_LEN);
            let next = memchr::memchr(b'\n', &self.text[due..end]).map_or(end, |gap| due + gap + 1);
            line = line_below(line, n_lines(&self.text[start..next]))?;
            self.bounds.push((next, line));
            start = next;
        }
        self.learn_names()
    }

    fn has_ended(&self) -> bool {
        self.input.has_ended
    }

    fn names(&self) -> &[String] {
        &self.names
    }

    fn parse(&self, wanted: &[Wanted]) -> Result<Vec<Parsed>> {
        let slots: HashMap<&str, usize> =
            wanted.iter().enumerate().map(|(slot, &(col, _))| (&*self.names[col], slot)).collect();
        self.each_chunk(|lines| {
            let (mut chunk, mut row) = (Parsed::new(wanted), vec![String::new(); wanted.len()]);
            for (number, line) in lines {
                leaves(number, line, &mut |name, value| {
                    if let Some(&slot) = slots.get(name) {
                        row[slot].clear();
                        write!(row[slot], "{value}").expect("a string takes any text");
                    }
                })?;
                for (cells, text) in chunk.columns.iter_mut().zip(&mut row) {
                    cells.push(trim(text));
                    text.clear();
                }
                chunk.lines.push(number);
            }
            Ok(chunk)
        })
    }

    fn take_notes(&mut self) -> Vec<String> {
        Vec::from_iter(self.input.note.take())
    }
}

type Visit<'a> = dyn FnMut(&str, fmt::Arguments<'_>) + 'a;

/// Visits the name and the text of each value in the object on a line.
fn leaves(number: u32, line: &[u8], visit: &mut Visit<'_>) -> Result<()> {
    let line = without_nan(line);
    let mut parser = serde_json::Deserializer::from_slice(&line);
    let leaves = Leaves { path: &mut String::new(), visit };
    let parsed = de::Deserializer::deserialize_map(&mut parser, leaves).and_then(|()| parser.end());
    parsed.map_err(|cause| {
        let cause = cause.to_string().replace("line 1 column", "character");
        error!(Data, "line {number}: expected one JSON object on each line: {cause}")
    })
}

/// With `null` for each `NaN` outside a string: Python writes those, though JSON has none.
fn without_nan(line: &[u8]) -> Cow<'_, [u8]> {
    if !memchr::memchr_iter(b'N', line).any(|at| line[at..].starts_with(b"NaN")) {
        return line.into();
    }
    let (mut mended, mut rest, mut in_string) = (Vec::new(), line, false);
    loop {
        let (len, new): (usize, &[u8]) = match rest {
            [] => return mended.into(),
            [b'\\', _, ..] => (2, &rest[..2]),
            [b'N', b'a', b'N', ..] if !in_string => (3, b"null"),
            _ => (1, &rest[..1]),
        };
        in_string ^= new == b"\"";
        mended.extend(new);
        rest = &rest[len..];
    }
}

struct Leaves<'a, 'v> {
    path: &'a mut String,
    visit: &'a mut Visit<'v>,
}

impl Leaves<'_, '_> {
    fn leaf<E>(self, text: fmt::Arguments<'_>) -> Result<(), E> {
        (self.visit)(self.path, text);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Leaves<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

/// A key, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Leaves<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let len = self.path.len();
        while let Some(Key(key)) = object.next_key()? {
            self.path.extend((len > 0).then_some('.'));
            self.path.push_str(&key);
            object.next_value_seed(Leaves { path: self.path, visit: self.visit })?;
            self.path.truncate(len);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        let list = Value::deserialize(de::value::SeqAccessDeserializer::new(list))?;
        self.leaf(format_args!("{list}"))
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.leaf(format_args!(""))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.leaf(format_args!("{flag}"))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.leaf(format_args!("{number}"))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.leaf(format_args!("{number}"))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.leaf(format_args!("{number:?}"))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.leaf(format_args!("{text}"))
    }
}
