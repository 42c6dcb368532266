//! Cells as codes into their distinct spellings.

use foldhash::HashMap;

use super::fields::{Fields, Short};

#[derive(Default)]
pub(crate) struct Dictionary {
    pub(super) codes: Vec<u32>,
    short: HashMap<Short, u32>,
    long: HashMap<Box<str>, u32>,
}

impl Dictionary {
    /// The number of distinct spellings.
    pub(super) fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    /// The distinct spellings, by code.
    pub(super) fn spellings(&self) -> Vec<&str> {
        let mut spellings = vec![""; self.len()];
        self.short.iter().for_each(|(text, &code)| spellings[code as usize] = text.as_str());
        self.long.iter().for_each(|(text, &code)| spellings[code as usize] = text);
        spellings
    }

    /// Adds the cells from `first` on, for as long as their spellings are short and known. Returns
    /// the place of the next.
    pub(super) fn push_known(&mut self, fields: Fields<'_>, first: usize) -> usize {
        for at in first..fields.len {
            match fields.short(at).and_then(|text| self.short.get(&text)) {
                Some(&code) => self.codes.push(code),
                None => return at,
            }
        }
        fields.len
    }

    /// Adds a cell, and says whether its spelling is new.
    pub(super) fn push(&mut self, text: &str) -> bool {
        let next = self.len() as u32;
        let code = match Short::new(text) {
            Some(short) => *self.short.entry(short).or_insert(next),
            None => self.long.get(text).copied().unwrap_or_else(|| {
                self.long.insert(text.into(), next);
                next
            }),
        };
        self.codes.push(code);
        code == next
    }

    /// Adds the cells `below` these. Codes stay in the order in which their spellings first appear.
    pub(super) fn append(&mut self, below: Self) {
        let short = below.short.into_iter().map(|(text, code)| (code, Ok(text)));
        let long = below.long.into_iter().map(|(text, code)| (code, Err(text)));
        let mut spellings = Vec::from_iter(short.chain(long));
        spellings.sort_unstable_by_key(|&(code, _)| code);
        let recode = |(_, text)| {
            let next = self.len() as u32;
            match text {
                Ok(short) => *self.short.entry(short).or_insert(next),
                Err(long) => *self.long.entry(long).or_insert(next),
            }
        };
        let codes: Vec<u32> = spellings.into_iter().map(recode).collect();
        self.codes.extend(below.codes.iter().map(|&code| codes[code as usize]));
    }
}
