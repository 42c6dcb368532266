//! The facts that the models get about each word.

use std::collections::BTreeMap;

use ml_nlp::{Facts, Lexicon, tokens};

use crate::forms::{Ending, Forms, Reading};
use crate::wordnet::{Class, Sense, WordNet, topic};

/// The bits of [`Facts::name`].
pub(crate) mod name {
    pub(crate) const PERSON: u8 = 1;
    pub(crate) const LOCATION: u8 = 2;
    pub(crate) const ORGANIZATION: u8 = 4;
    pub(crate) const OTHER: u8 = 8;
    pub(crate) const GIVEN_NAME: u8 = 16;
    /// Its commonest sense as a noun is a name.
    pub(crate) const USUALLY: u8 = 32;
}

/// Values of [`Facts::capitals`].
pub(crate) mod capitals {
    pub(crate) const NEVER_AND_COMMON: u8 = 1;
    pub(crate) const NEVER: u8 = 2;
    pub(crate) const SELDOM: u8 = 3;
    pub(crate) const OFTEN: u8 = 4;
    pub(crate) const MOSTLY: u8 = 5;
    pub(crate) const ALWAYS: u8 = 6;
    pub(crate) const ACRONYM: u8 = 7;
}

/// The facts of words in lower case.
pub(crate) struct Dictionary(BTreeMap<String, Facts>);

impl Dictionary {
    pub(crate) fn new(wordnet: &WordNet, forms: &Forms) -> Self {
        let mut facts: BTreeMap<_, _> =
            forms.iter().map(|(form, ways)| (form.clone(), describe(ways))).collect();
        for sense in names(wordnet).filter(|sense| kind(sense) == name::PERSON) {
            let words: Vec<_> = sense.written.split(' ').collect();
            let [given @ .., family] = &words[..] else { continue };
            for (word, bit) in
                given.iter().map(|word| (word, name::GIVEN_NAME)).chain([(family, name::PERSON)])
            {
                let is_title = bit == name::GIVEN_NAME && is_title(wordnet, word);
                if word.starts_with(char::is_uppercase) && word.len() > 2 && !is_title {
                    facts.entry(word.to_lowercase()).or_default().name |= bit;
                }
            }
        }
        for (word, counts) in count_capitals(wordnet) {
            facts.entry(word).or_default().capitals = grade_capitals(counts);
        }
        // All digits hash alike, so one number's facts would be every number's.
        facts.retain(|word, _| !word.contains(|c: char| c.is_ascii_digit()));
        Self(facts)
    }

    pub(crate) fn get(&self, word: &str) -> Facts {
        self.0.get(&word.to_lowercase()).copied().unwrap_or_default()
    }

    /// WordNet has no grammar words, or has them as something else: `in` is an inch.
    pub(crate) fn set_grammar_word(&mut self, word: &str, class: u8) {
        let (classes, usual) = (0x8000 | u16::from(class), 128 + class);
        let facts =
            Facts { classes, usual, capitals: capitals::NEVER_AND_COMMON, ..Facts::default() };
        self.0.insert(word.into(), facts);
    }

    pub(crate) fn to_lexicon(&self, wordnet: &WordNet) -> Lexicon {
        let mut lexicon = Lexicon::new();
        self.0.iter().for_each(|(word, &facts)| lexicon.insert(word, facts));
        for sense in names(wordnet).filter(|sense| !sense.is_taxon()).rev() {
            let words: Vec<_> = tokens(&sense.written).map(|token| token.text).collect();
            lexicon.insert_phrase(&words, kind(sense));
        }
        lexicon
    }
}

/// The senses of nouns that are written with a capital.
pub(crate) fn names(wordnet: &WordNet) -> impl DoubleEndedIterator<Item = &Sense> {
    let nouns = wordnet.entries.iter().filter(|((_, class), _)| *class == Class::Noun);
    nouns.flat_map(|(_, entry)| &entry.senses).filter(|sense| sense.has_capital())
}

pub(crate) fn kind(sense: &Sense) -> u8 {
    match sense.topic {
        topic::PERSON if sense.is_instance => name::PERSON,
        topic::LOCATION | topic::OBJECT | topic::ARTIFACT if sense.is_instance => name::LOCATION,
        topic::GROUP => name::ORGANIZATION,
        _ => name::OTHER,
    }
}

/// Whether a word is mostly a kind of person, as `president` is.
pub(crate) fn is_title(wordnet: &WordNet, word: &str) -> bool {
    let entry = wordnet.entries.get(&(word.to_lowercase(), Class::Noun));
    entry.is_some_and(|entry| {
        let first = &entry.senses[0];
        first.topic == topic::PERSON
            && !first.is_instance
            && (entry.count > 1 || word.ends_with('.'))
    })
}

/// The place of a reading among the bits of [`Facts::classes`].
fn use_of(reading: &Reading, has_capital: bool) -> u8 {
    match (reading.class, reading.ending, has_capital) {
        (Class::Adjective, Ending::None, false) => ADJECTIVE,
        (Class::Adjective, Ending::None, true) => ADJECTIVE + 1,
        (Class::Adjective | Class::Adverb, Ending::Degree, _) => 2,
        (Class::Noun, Ending::None, false) => 3,
        (Class::Noun, _, false) => 4,
        (Class::Noun, Ending::None, true) => 5,
        (Class::Noun, _, true) => 6,
        (Class::Verb, ending, _) => 7 + ending as u8,
        _ => 11,
    }
}
const ADJECTIVE: u8 = 0;

pub(crate) fn can_be_adjective(facts: Facts) -> bool {
    facts.classes < 0x8000 && facts.classes & 0b11 << ADJECTIVE != 0
}

fn describe(readings: &[Reading]) -> Facts {
    let (mut facts, mut weights) = (Facts::default(), [0.0; 12]);
    for reading in readings {
        let senses = &reading.entry.senses;
        senses.iter().for_each(|sense| facts.classes |= 1 << use_of(reading, sense.has_capital()));
        weights[usize::from(use_of(reading, senses[0].has_capital()))] += reading.weight();
        if reading.class == Class::Noun && reading.ending == Ending::None {
            senses
                .iter()
                .filter(|sense| sense.has_capital())
                .for_each(|sense| facts.name |= kind(sense));
            facts.name |= if senses[0].has_capital() { name::USUALLY } else { 0 };
        }
    }
    let (usual, top) = (0..).zip(weights).max_by(|a, b| a.1.total_cmp(&b.1)).expect("twelve uses");
    let share = top / weights.iter().sum::<f64>();
    facts.usual = 1 + 2 * usual + u8::from(share > 0.85);
    let nouns = readings.iter().filter(|reading| reading.class == Class::Noun);
    if let Some(noun) = nouns.max_by(|a, b| a.weight().total_cmp(&b.weight())) {
        let first = &noun.entry.senses[0];
        facts.topic =
            first.topic + 64 * u8::from(first.has_capital()) + 128 * u8::from(first.is_instance);
    }
    facts
}

/// How often each word is written small, with a capital and in capitals, in entries and glosses.
fn count_capitals(wordnet: &WordNet) -> BTreeMap<String, [u32; 3]> {
    let mut counts = BTreeMap::<String, [u32; 3]>::new();
    let senses = wordnet.entries.values().flat_map(|entry| &entry.senses);
    let entries = senses.map(|sense| &sense.written).filter(|written| !written.contains(' '));
    for text in wordnet.glosses.iter().chain(entries) {
        let mut starts_quote = false;
        for token in tokens(text) {
            if !starts_quote && token.text.starts_with(char::is_alphabetic) {
                let is_acronym = token.text.len() > 1 && !token.text.contains(char::is_lowercase);
                let case = usize::from(token.text.starts_with(char::is_uppercase))
                    + usize::from(is_acronym);
                counts.entry(token.text.to_lowercase()).or_default()[case] += 1;
            }
            starts_quote = token.text == "\"";
        }
    }
    counts
}

fn grade_capitals([small, title, acronym]: [u32; 3]) -> u8 {
    match 100 * (title + acronym) / (small + title + acronym) {
        0..=2 if small >= 10 => capitals::NEVER_AND_COMMON,
        0..=2 => capitals::NEVER,
        3..=24 => capitals::SELDOM,
        25..=69 => capitals::OFTEN,
        _ if acronym > title => capitals::ACRONYM,
        70..=97 => capitals::MOSTLY,
        _ => capitals::ALWAYS,
    }
}
