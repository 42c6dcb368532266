//! Which attributes of which neighbours make a feature.

use ml_core::{Result, error};

use super::attributes::{Attributes, NAMES, REACH, WINDOW, mix};

/// Templates such as `word-1 suffix3`: the word before, together with this word's last three letters.
#[derive(Clone, Debug)]
pub(super) struct Templates {
    names: Vec<String>,
    /// The places of each template's attributes in a flattened window.
    places: Vec<Vec<usize>>,
}

impl Templates {
    pub(super) fn parse(names: &[impl AsRef<str>]) -> Result<Self> {
        let names: Vec<String> = names.iter().map(|name| name.as_ref().into()).collect();
        let place = |part| place(part).ok_or_else(|| error!(ModelFile, "{part:?} is no attribute"));
        let places = names.iter().map(|name| name.split_whitespace().map(place).collect());
        Ok(Self { places: places.collect::<Result<_>>()?, names })
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn len(&self) -> usize {
        self.names.len()
    }

    /// The features of the word in the middle of `window`.
    #[inline]
    pub(super) fn keys(&self, window: &[Attributes]) -> impl Iterator<Item = u32> {
        let values = window.as_flattened();
        (0..).zip(&self.places).map(|(template, places)| {
            places.iter().fold(template, |key, &place| mix(key, values[place]))
        })
    }
}

fn place(part: &str) -> Option<usize> {
    let (name, offset) = part.split_at(part.find(['+', '-']).unwrap_or(part.len()));
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    let word = REACH.checked_add_signed(offset).filter(|&word| word < WINDOW)?;
    Some(word * NAMES.len() + NAMES.iter().position(|&known| known == name)?)
}
