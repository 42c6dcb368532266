//! Filters on the items of one side of a rule.

use foldhash::HashMap;
use ml_core::settings::at_least;
use ml_core::{Result, error};
use serde::{Deserialize, Serialize};

/// What may stand on one side of a rule. Items are named as they print; an unknown one is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct Side {
    any_of: Vec<String>,
    only: Vec<String>,
    none_of: Vec<String>,
    max_len: Option<usize>,
}

fn names(items: impl IntoIterator<Item: ToString>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

impl Side {
    /// Anything.
    pub fn new() -> Self {
        Self::default()
    }

    /// The side holds at least one of `items`, if any are given.
    pub fn any_of(self, items: impl IntoIterator<Item: ToString>) -> Self {
        Self { any_of: names(items), ..self }
    }

    /// The side holds nothing but `items`, if any are given.
    pub fn only(self, items: impl IntoIterator<Item: ToString>) -> Self {
        Self { only: names(items), ..self }
    }

    /// The side holds none of `items`.
    pub fn none_of(self, items: impl IntoIterator<Item: ToString>) -> Self {
        Self { none_of: names(items), ..self }
    }

    /// The side holds at most this many items.
    pub fn max_len(self, max_len: impl Into<Option<usize>>) -> Self {
        Self { max_len: max_len.into(), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        at_least("max_len", self.max_len.unwrap_or(1), 1)
    }

    pub(super) fn resolve(&self, n_items: usize, name: &dyn Fn(usize) -> String) -> Result<Filter> {
        let is_named =
            [&self.any_of, &self.only, &self.none_of].iter().any(|list| !list.is_empty());
        let codes: HashMap<String, usize> =
            (0..n_items).filter(|_| is_named).map(|code| (name(code), code)).collect();
        let mut filter = Filter {
            allowed: vec![self.only.is_empty(); n_items],
            wanted: vec![self.any_of.is_empty(); n_items],
            max_len: self.max_len.unwrap_or(usize::MAX),
        };
        let mark = |flags: &mut [bool], items: &[String], flag| {
            items.iter().try_for_each(|item| {
                let code = codes
                    .get(item)
                    .ok_or_else(|| error!(Setting, "no basket holds {item:?}; check its spelling"));
                code.map(|&code| flags[code] = flag)
            })
        };
        mark(&mut filter.wanted, &self.any_of, true)?;
        mark(&mut filter.allowed, &self.only, true)?;
        mark(&mut filter.allowed, &self.none_of, false)?;
        Ok(filter)
    }
}

/// A [`Side`] by item code.
pub(super) struct Filter {
    allowed: Vec<bool>,
    wanted: Vec<bool>,
    max_len: usize,
}

/// A [`Side`] within one itemset, whose items are bits.
#[derive(Clone, Copy)]
pub(super) struct Mask {
    pub(super) allowed: u64,
    wanted: u64,
    pub(super) max_len: usize,
}

impl Filter {
    pub(super) fn within(&self, codes: &[u32]) -> Mask {
        let bits = |flags: &[bool]| {
            codes.iter().rfold(0, |bits, &code| bits << 1 | u64::from(flags[code as usize]))
        };
        Mask { allowed: bits(&self.allowed), wanted: bits(&self.wanted), max_len: self.max_len }
    }
}

impl Mask {
    pub(super) fn admits(self, side: u64) -> bool {
        side & !self.allowed == 0
            && side & self.wanted != 0
            && side.count_ones() as usize <= self.max_len
    }
}
