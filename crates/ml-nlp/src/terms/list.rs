//! Terms by number, end to end in one string.

use serde::{Deserialize, Serialize, Serializer};

/// Saved as a plain list of strings.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<String>")]
pub(crate) struct TermList {
    text: String,
    /// Where each term starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl Default for TermList {
    fn default() -> Self {
        Self { text: String::new(), bounds: vec![0] }
    }
}

impl TermList {
    pub(crate) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub(crate) fn get(&self, number: usize) -> Option<&str> {
        self.text.get(*self.bounds.get(number)?..*self.bounds.get(number + 1)?)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.bounds.windows(2).map(|span| &self.text[span[0]..span[1]])
    }

    pub(super) fn push(&mut self, term: &str) {
        self.text.push_str(term);
        self.bounds.push(self.text.len());
    }
}

impl<'a> FromIterator<&'a str> for TermList {
    fn from_iter<I: IntoIterator<Item = &'a str>>(terms: I) -> Self {
        let mut list = Self::default();
        terms.into_iter().for_each(|term| list.push(term));
        list
    }
}

impl From<Vec<String>> for TermList {
    fn from(terms: Vec<String>) -> Self {
        terms.iter().map(String::as_str).collect()
    }
}

impl Serialize for TermList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}
