//! Runs of neighbouring words or characters.

use std::ops::RangeInclusive;

/// Every run of `sizes` neighbouring items: the shortest first, and those from left to right.
///
/// ```
/// let pairs: Vec<_> = ml_nlp::ngrams(&["not", "very", "good"], 2..=2).collect();
/// assert_eq!(pairs, [["not", "very"], ["very", "good"]]);
/// ```
pub fn ngrams<T>(items: &[T], sizes: RangeInclusive<usize>) -> impl Iterator<Item = &[T]> {
    possible(sizes, items.len()).flat_map(|size| items.windows(size))
}

/// As [`ngrams`], over the characters of `text`.
pub fn char_ngrams(text: &str, sizes: RangeInclusive<usize>) -> impl Iterator<Item = &str> {
    let bounds = || text.char_indices().map(|(at, _)| at).chain([text.len()]);
    possible(sizes, text.chars().count())
        .flat_map(move |size| bounds().zip(bounds().skip(size)).map(|(from, to)| &text[from..to]))
}

fn possible(sizes: RangeInclusive<usize>, len: usize) -> RangeInclusive<usize> {
    (*sizes.start()).max(1)..=(*sizes.end()).min(len)
}
