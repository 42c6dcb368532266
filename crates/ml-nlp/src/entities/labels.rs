//! Between entities and a label for each word.

use std::ops::Range;

use ml_core::{Result, bail};

use crate::Example;

pub(crate) const OUTSIDE: &str = "O";

/// The place in its entity, as a capital, and the kind of a label such as `B-PER`.
fn parts(label: &str) -> Option<(u8, &str)> {
    let [place, b'-' | b'_', _, ..] = *label.as_bytes() else { return None };
    let place = place.to_ascii_uppercase();
    b"BIELSU".contains(&place).then(|| (place, &label[2..]))
}

pub(crate) fn is_label(label: &str) -> bool {
    matches!(label, "" | OUTSIDE | "o") || parts(label).is_some()
}

pub(super) fn check(examples: &[Example]) -> Result<()> {
    Example::check(examples)?;
    for (at, example) in examples.iter().enumerate() {
        if let Some(label) = example.labels.iter().find(|label| !is_label(label)) {
            bail!(Data, "example {at}: {label:?} is no entity label; write O, B-KIND or I-KIND");
        }
    }
    Ok(())
}

/// The words and the kind of each entity. A label that continues nothing starts an entity.
pub(super) fn spans<'a>(labels: impl Iterator<Item = &'a str>) -> Vec<(Range<usize>, &'a str)> {
    let (mut spans, mut is_open) = (Vec::<(Range<usize>, &str)>::new(), false);
    for (at, label) in labels.enumerate() {
        let Some((place, kind)) = parts(label) else {
            is_open = false;
            continue;
        };
        match spans.last_mut() {
            Some(last) if is_open && last.1 == kind && b"IEL".contains(&place) => last.0.end += 1,
            _ => spans.push((at..at + 1, kind)),
        }
        is_open = b"BI".contains(&place);
    }
    spans
}

impl Example {
    /// The words and the kind of each entity that the labels mark.
    pub fn entities(&self) -> Vec<(Range<usize>, &str)> {
        spans(self.labels.iter().map(String::as_str))
    }
}

/// The example in BIOES, which a chain learns best. A kind may be a choice, as in `B-ORG LOC O`.
pub(super) fn with_ends_marked(example: &Example) -> Example {
    let blank = |label: &String| if label.is_empty() { "" } else { OUTSIDE }.to_owned();
    let mut labels: Vec<_> = example.labels.iter().map(blank).collect();
    for (words, kinds) in example.entities() {
        for at in words.clone() {
            let place = match (at == words.start, at + 1 == words.end) {
                (true, true) => 'S',
                (true, false) => 'B',
                (false, true) => 'E',
                (false, false) => 'I',
            };
            let label =
                |kind| if kind == OUTSIDE { OUTSIDE.into() } else { format!("{place}-{kind}") };
            labels[at] = kinds.split_whitespace().map(label).collect::<Vec<_>>().join(" ");
        }
    }
    Example { words: example.words.clone(), labels }
}
