//! Finding a category again, however it is spelled.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::spelling;

/// Known categories or labels, which are recognised in another letter case, with a full stop, or as
/// another spelling of the same number, as long as that fits only one. If all are words for yes and no,
/// so are the other such words, and 1 and 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Levels {
    names: Vec<String>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

#[derive(Clone, Debug, Default)]
struct Index {
    exact: HashMap<String, u32>,
    loose: HashMap<String, Option<u32>>,
    are_truths: bool,
}

impl Levels {
    /// Levels whose codes are their places in `names`.
    pub fn new(names: Vec<String>) -> Self {
        Self { names, index: OnceLock::new() }
    }

    /// The levels, by code.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The code of `text`, if it is known.
    pub fn code(&self, text: &str) -> Option<u32> {
        let loosely = |text: &str, are_truths: bool| {
            if let Some(truth) = spelling::truth(text.trim()).filter(|_| are_truths) {
                return u8::from(truth).to_string();
            }
            let text = spelling::folded(text.trim().trim_end_matches('.'));
            // Past 2⁵³ different codes would round to one number.
            let number = text.parse::<f64>().ok().filter(|number| number.abs() < 9e15);
            number.map_or(text, |number| number.to_string())
        };
        let index = self.index.get_or_init(|| {
            let are_truths = self.names.iter().all(|name| spelling::truth(name).is_some());
            let mut index = Index { are_truths, ..Index::default() };
            for (code, name) in (0..).zip(&self.names) {
                index.exact.insert(name.clone(), code);
                index
                    .loose
                    .entry(loosely(name, are_truths))
                    .and_modify(|code| *code = None)
                    .or_insert(Some(code));
            }
            index
        });
        index
            .exact
            .get(text)
            .copied()
            .or_else(|| *index.loose.get(&loosely(text, index.are_truths))?)
    }
}
