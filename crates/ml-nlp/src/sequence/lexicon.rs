//! What a dictionary says of words, so that a model can judge those that it never saw.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::attributes::{mix, word_key};

/// The most words in a phrase.
const LONGEST_PHRASE: usize = 8;

/// Codes that describe a word. Models only compare them, so their values are the lexicon's own
/// business, but for 0, which is what unlisted words have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Facts {
    /// The parts of speech and inflections that it can be.
    pub classes: u16,
    /// The commonest of those.
    pub usual: u8,
    /// The field of its meaning: animals, places, tools.
    pub topic: u8,
    /// The kinds of name that it is, or is a part of.
    pub name: u8,
    /// How often it has a capital.
    pub capitals: u8,
}

/// [`Facts`] about words and names, in any case. A model keeps the lexicon that it was trained with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Groups", into = "Groups")]
pub struct Lexicon(HashMap<u32, Facts>);

/// The saved form: each set of facts with the hashes of its words.
type Groups = Vec<(Facts, Vec<u32>)>;

impl Lexicon {
    /// A lexicon without words.
    pub fn new() -> Self {
        Self::default()
    }

    /// Describes a word.
    pub fn insert(&mut self, word: &str, facts: Facts) {
        self.0.insert(word_key(word), facts);
    }

    /// Lists a name of two to eight words, with a code for its kind. Other lengths are passed over.
    pub fn insert_phrase(&mut self, words: &[&str], name: u8) {
        if !(2..=LONGEST_PHRASE).contains(&words.len()) {
            return;
        }
        // With every start of a phrase listed, a search can stop at the first miss.
        for (len, key) in phrase_keys(words.iter().map(|word| word_key(word))) {
            let facts = self.0.entry(key).or_default();
            facts.name = if len == words.len() { name } else { facts.name };
        }
    }

    pub(super) fn get(&self, key: u32) -> Option<Facts> {
        self.0.get(&key).copied()
    }

    /// The length and the kind of the longest phrase that `words` start with.
    pub(super) fn longest_phrase(&self, words: impl Iterator<Item = u32>) -> Option<(usize, u8)> {
        let starts = phrase_keys(words).map_while(|(len, key)| Some((len, self.get(key)?.name)));
        starts.filter(|&(_, name)| name != 0).last()
    }
}

/// The keys of the first two words, the first three and so on, with those lengths.
fn phrase_keys(mut words: impl Iterator<Item = u32>) -> impl Iterator<Item = (usize, u32)> {
    let mut key = words.next().unwrap_or(0);
    (2..=LONGEST_PHRASE).zip(words.map(move |word| {
        key = mix(key, word);
        key
    }))
}

impl From<Groups> for Lexicon {
    fn from(groups: Groups) -> Self {
        let mut words = HashMap::default();
        words.reserve(groups.iter().map(|(_, keys)| keys.len()).sum());
        for (facts, keys) in groups {
            words.extend(keys.into_iter().map(|key| (key, facts)));
        }
        Self(words)
    }
}

impl From<Lexicon> for Groups {
    fn from(lexicon: Lexicon) -> Self {
        let mut groups = BTreeMap::<Facts, Vec<u32>>::new();
        lexicon.0.into_iter().for_each(|(key, facts)| groups.entry(facts).or_default().push(key));
        groups.values_mut().for_each(|keys| keys.sort_unstable());
        groups.into_iter().collect()
    }
}
