//! A run of one column's cells, read as whole machine words. Lengths vary from cell to cell, so a
//! branch on one is mispredicted, which costs more than all the rest of reading it.

use std::ops::Range;

use ml_core::bytemuck;

/// The most cells in a run.
pub(crate) const RUN: usize = 128;
/// The most bytes of a [`Short`], and the bytes that must lie before and after the cells.
pub(crate) const SHORT: usize = 32;

/// Cells that are not trimmed yet.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a> {
    pub(crate) text: &'a str,
    /// The start and the end of the first cell, and those of each other one `stride` further on.
    pub(crate) bounds: &'a [u32],
    pub(crate) stride: usize,
    pub(crate) len: usize,
}

/// A short text that ends in no zero byte, filled up with zeros.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Short([u128; 2]);

impl std::hash::Hash for Short {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u128(word));
    }
}

impl Short {
    pub(super) fn new(text: &str) -> Option<Self> {
        let mut bytes = [0; SHORT];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        (!text.ends_with('\0')).then_some(Self(bytemuck::cast(bytes)))
    }

    pub(super) fn as_str(&self) -> &str {
        let n_zeros =
            self.0.iter().rev().map(|&word| u128::from_le(word).leading_zeros() as usize / 8);
        let n_zeros = n_zeros.reduce(|last, first| if last == 16 { last + first } else { last });
        let bytes = &bytemuck::bytes_of(&self.0)[..SHORT - n_zeros.unwrap_or(0)];
        str::from_utf8(bytes).expect("it was made from text")
    }
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub(super) fn span(&self, at: usize) -> Range<usize> {
        let bounds = &self.bounds[at * self.stride..][..2];
        bounds[0] as usize..bounds[1] as usize
    }

    pub(super) fn get(&self, at: usize) -> &'a str {
        &self.text[self.span(at)]
    }

    /// A cell, if it is short. Any zero bytes at its end are lost, as trimming would lose them.
    #[inline(always)]
    pub(super) fn short(&self, at: usize) -> Option<Short> {
        static MASKS: [[u8; SHORT]; 2] = [[0xff; SHORT], [0; SHORT]];
        let span = self.span(at);
        let mask =
            MASKS.as_flattened().get(SHORT.checked_sub(span.len())?..)?.first_chunk::<SHORT>()?;
        let window = self.text.as_bytes().get(span.start..)?.first_chunk::<SHORT>()?;
        let [window, mask]: [[u128; 2]; 2] = [bytemuck::cast(*window), bytemuck::cast(*mask)];
        Some(Short([window[0] & mask[0], window[1] & mask[1]]))
    }
}

/// `text` as a cell among others.
#[cfg(test)]
pub(super) fn among<T>(text: &str, others: &str, read: impl FnOnce(Fields<'_>) -> T) -> T {
    let all = format!("{others:>SHORT$}{text}{others:<SHORT$}");
    let bounds = [SHORT, SHORT + text.len()].map(|bound| bound as u32);
    read(Fields { text: &all, bounds: &bounds, stride: 2, len: 1 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_short_text_ignores_what_follows_it(text in "[a-cé]{0,34}", others in "[a-c]{0,32}") {
            let short = among(&text, &others, |fields| fields.short(0));
            prop_assert!(short == Short::new(&text));
            let expected = (text.len() <= SHORT).then_some(&*text);
            prop_assert_eq!(short.as_ref().map(Short::as_str), expected);
        }
    }
}
