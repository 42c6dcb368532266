//! Numbers for terms, with short terms held inside the table.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use foldhash::HashMap;

/// Ends the text around a [`Term`], so that 16 bytes can be read from the start of any.
pub(super) const PADDING: &str = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

/// For each length, the bits of that many bytes.
const MASKS: [u128; 16] = {
    let (mut masks, mut len) = ([0; 16], 0);
    while len < 16 {
        masks[len] = (1 << (8 * len)) - 1;
        len += 1;
    }
    masks
};

/// A span of a padded text.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    text: &'a str,
    start: usize,
    len: usize,
}

/// The bytes of a short term, and last its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Key([u8; 16]);

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(u128::from_le_bytes(self.0));
    }
}

impl<'a> Term<'a> {
    #[inline]
    pub(super) fn new(text: &'a str, span: Range<usize>) -> Self {
        Self { text, start: span.start, len: span.end - span.start }
    }

    #[inline]
    pub(crate) fn as_str(self) -> &'a str {
        &self.text[self.start..self.start + self.len]
    }

    #[inline]
    fn key(self) -> Option<Key> {
        let (mask, bytes) =
            (MASKS.get(self.len)?, self.text.as_bytes()[self.start..].first_chunk()?);
        let bits = u128::from_le_bytes(*bytes) & mask | (self.len as u128) << 120;
        Some(Key(bits.to_le_bytes()))
    }
}

/// A number for each of some terms.
#[derive(Clone, Debug, Default)]
pub(crate) struct TermMap {
    short: HashMap<Key, u32>,
    long: HashMap<Box<str>, u32>,
}

impl TermMap {
    /// Numbers `terms` in their order.
    pub(crate) fn of<'a>(terms: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let (mut map, mut padded) = (Self::default(), String::new());
        map.short.reserve(terms.len());
        for (number, term) in (0..).zip(terms) {
            padded.clear();
            padded.extend([term, PADDING]);
            map.insert(Term::new(&padded, 0..term.len()), number);
        }
        map
    }

    #[inline(always)]
    pub(crate) fn get(&self, term: Term<'_>) -> Option<u32> {
        match term.key() {
            Some(key) => self.short.get(&key).copied(),
            None => self.long.get(term.as_str()).copied(),
        }
    }

    /// As [`get`](Self::get), for a term on its own.
    pub(crate) fn find(&self, term: &str) -> Option<u32> {
        self.get(Term::new(&[term, PADDING].concat(), 0..term.len()))
    }

    pub(super) fn insert(&mut self, term: Term<'_>, number: u32) {
        match term.key() {
            Some(key) => self.short.insert(key, number),
            None => self.long.insert(term.as_str().into(), number),
        };
    }
}
