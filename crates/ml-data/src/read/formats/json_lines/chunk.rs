//! The values on some lines, kept until it is known which columns are wanted.

use std::fmt::Write;
use std::ops::Range;

use foldhash::HashMap;
use ml_core::Result;

use super::is_aside;
use super::leaves::{self, Leaf};
use crate::read::formats::{Parsed, Wanted};
use crate::spelling::trim;

#[derive(Default)]
pub(super) struct Chunk {
    /// In the order in which they first appear.
    pub(super) names: Vec<String>,
    places: HashMap<String, usize>,
    /// Each row's line, and where its values end.
    rows: Vec<(u32, usize)>,
    /// With the place of each one's name.
    values: Vec<(usize, Value)>,
    texts: String,
}

enum Value {
    Decimal(f64),
    Text(Range<usize>),
}

impl Chunk {
    /// Reads whole lines, given the number of the first.
    pub(super) fn read((text, first_line): (&[u8], u32)) -> Result<Self> {
        let (mut chunk, mut path) = (Self::default(), String::new());
        let lines = str::from_utf8(text).expect("decoded text").split('\n');
        for (number, line) in (first_line..=u32::MAX).zip(lines) {
            if is_aside(line.as_bytes()) {
                continue;
            }
            let mut next = 0;
            leaves::visit(number, line, &mut path, &mut |name, leaf| {
                next = chunk.push(name, leaf, next) + 1;
            })?;
            chunk.rows.push((number, chunk.values.len()));
        }
        Ok(chunk)
    }

    /// Returns the place of `name`, which is usually the one `expected`.
    fn push(&mut self, name: &str, leaf: Leaf<'_>, expected: usize) -> usize {
        let place = match self.names.get(expected) {
            Some(usual) if usual == name => expected,
            _ => self.places.get(name).copied().unwrap_or_else(|| {
                self.places.insert(name.into(), self.names.len());
                self.names.push(name.into());
                self.names.len() - 1
            }),
        };
        let start = self.texts.len();
        let value = match leaf {
            Leaf::Decimal(number) => Value::Decimal(number),
            Leaf::Other(text) => {
                write!(self.texts, "{text}").expect("a string takes any text");
                Value::Text(start..self.texts.len())
            }
        };
        self.values.push((place, value));
        place
    }

    pub(super) fn n_rows(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn n_values(&self) -> usize {
        self.values.len()
    }

    /// The columns `wanted`, whose names have these `slots`.
    pub(super) fn cells(&self, wanted: &[Wanted], slots: &HashMap<&str, usize>) -> Parsed {
        let slots = Vec::from_iter(self.names.iter().map(|name| slots.get(&**name).copied()));
        let (mut parsed, mut start) = (Parsed::new(wanted, self.n_rows()), 0);
        let mut row = vec![None; wanted.len()];
        for &(line, end) in &self.rows {
            for (place, value) in &self.values[start..end] {
                slots[*place].into_iter().for_each(|slot| row[slot] = Some(value));
            }
            for (cells, value) in parsed.columns.iter_mut().zip(&mut row) {
                match value.take() {
                    Some(Value::Decimal(number)) => cells.push_decimal(*number),
                    Some(Value::Text(range)) => cells.push(trim(&self.texts[range.clone()])),
                    None => cells.push(""),
                }
            }
            parsed.lines.push(line);
            start = end;
        }
        parsed
    }
}
