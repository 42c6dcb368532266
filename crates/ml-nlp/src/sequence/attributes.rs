//! What a model sees of each word.
//!
//! Saved models hold hashes of these values. An attribute may be added, but none may change.

use super::Lexicon;
use crate::normalize::plain;

/// How far to each side of a word its features look.
pub(super) const REACH: usize = 2;
pub(super) const WINDOW: usize = 2 * REACH + 1;

/// The attributes, in their order in [`Attributes`].
pub(super) const NAMES: [&str; 17] = [
    "word", "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3", "suffix4", "shape",
    "case", "style", "classes", "usual", "topic", "name", "capitals", "phrase",
];
const WORD: usize = 0;
const PREFIXES: usize = 1;
const SUFFIXES: usize = 4;
const SHAPE: usize = 8;
const CASE: usize = 9;
const STYLE: usize = 10;
const FACTS: usize = 11;
const PHRASE: usize = 16;

pub(super) type Attributes = [u32; NAMES.len()];
/// What lies beyond the ends of a sentence.
const EDGE: Attributes = [u32::MAX; NAMES.len()];

#[derive(Clone, Copy)]
enum Case {
    Mark,
    Digits,
    Small,
    Title,
    Capitals,
    Mixed,
    Initial,
}

/// Hashes one more value into `hash`.
#[inline(always)]
pub(super) fn mix(hash: u32, value: u32) -> u32 {
    let both = u64::from(hash) << 32 | u64::from(value);
    let product = u128::from(both ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ product as u64 >> 32) as u32
}

/// The hash of a word, whatever its case, digits, kind of quotes and final full stop.
pub(super) fn word_key(word: &str) -> u32 {
    spelling(word)[WORD]
}

/// The attributes of each word, between [`REACH`] edges on each side.
pub(super) fn describe(words: &[impl AsRef<str>], lexicon: &Lexicon) -> Vec<Attributes> {
    let (edges, spelt) = ([EDGE; REACH], words.iter().map(|word| spelling(word.as_ref())));
    let mut padded: Vec<_> = edges.into_iter().chain(spelt).chain(edges).collect();
    let end = padded.len() - REACH;
    let words = &mut padded[REACH..end];
    let style = style(words);
    for word in words.iter_mut() {
        let facts = lexicon.get(word[WORD]).unwrap_or_default();
        word[STYLE] = style;
        word[FACTS] = facts.classes.into();
        let rest = [facts.usual, facts.topic, facts.name, facts.capitals];
        word[FACTS + 1..PHRASE].copy_from_slice(&rest.map(u32::from));
    }
    mark_phrases(words, lexicon);
    padded
}

/// The attributes that need nothing but the word.
fn spelling(word: &str) -> Attributes {
    let mut found = [0; NAMES.len()];
    let (mut last, mut len) = ([0; 4], 0);
    let (mut kind_before, mut n_runs) = ('\0', 0);
    let (mut n_capitals, mut n_small, mut n_digits) = (0, 0, 0);
    // Corpora differ in whether `Corp.` keeps its full stop.
    let bare = word.strip_suffix('.').filter(|bare| bare.ends_with(char::is_alphabetic));
    for c in bare.unwrap_or(word).chars().filter_map(plain) {
        let (kind, small) = match c {
            'a'..='z' => ('x', c),
            'A'..='Z' => ('X', c.to_ascii_lowercase()),
            '0'..='9' => ('0', '0'),
            _ if c.is_uppercase() => ('X', c.to_lowercase().next().unwrap_or(c)),
            _ if c.is_alphabetic() => ('x', c),
            _ => (c, c),
        };
        n_capitals += usize::from(kind == 'X');
        n_small += usize::from(kind == 'x');
        n_digits += usize::from(kind == '0');
        if kind != kind_before && n_runs < 5 {
            found[SHAPE] = mix(found[SHAPE], kind.into());
            (kind_before, n_runs) = (kind, n_runs + 1);
        }
        found[WORD] = mix(found[WORD], small.into());
        if len < 3 {
            let so_far = found[WORD];
            found[PREFIXES + len..SUFFIXES].fill(so_far);
        }
        (last, len) = ([small.into(), last[0], last[1], last[2]], len + 1);
    }
    found[SHAPE] ^= u32::from(bare.is_some());
    let mut suffix = 0;
    for (slot, c) in found[SUFFIXES..SHAPE].iter_mut().zip(last) {
        suffix = mix(suffix, c);
        *slot = suffix;
    }
    found[CASE] = match (n_capitals, n_small) {
        (0, 0) if n_digits == 0 => Case::Mark,
        (0, 0) => Case::Digits,
        (0, _) => Case::Small,
        (1, 0) => Case::Initial,
        (_, 0) => Case::Capitals,
        _ if word.starts_with(char::is_uppercase) => Case::Title,
        _ => Case::Mixed,
    } as u32;
    found
}

/// How the sentence uses capitals, and so how much one of them tells.
fn style(words: &[Attributes]) -> u32 {
    let count = |case| words.iter().filter(|word| word[CASE] == case as u32).count();
    let (small, title, capitals) = (count(Case::Small), count(Case::Title), count(Case::Capitals));
    let starts_small = words.first().is_some_and(|word| word[CASE] == Case::Small as u32);
    match (small, title, capitals) {
        (_, 0, 0) if starts_small => 0,
        (0, 0, 2..) => 1,
        (0, _, _) => 2,
        _ if title > small => 3,
        _ => 4,
    }
}

/// Marks the longest names of several words that the lexicon has, from left to right.
fn mark_phrases(words: &mut [Attributes], lexicon: &Lexicon) {
    let mut start = 0;
    while start < words.len() {
        let keys = words[start..].iter().map(|word| word[WORD]);
        let (len, name) = lexicon.longest_phrase(keys).unwrap_or((1, 0));
        for (place, word) in words[start..start + len].iter_mut().enumerate() {
            word[PHRASE] =
                u32::from(name) << 2 | u32::from(place == 0) << 1 | u32::from(place + 1 == len);
        }
        start += len;
    }
}
