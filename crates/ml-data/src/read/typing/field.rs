//! A cell's text as whole machine words. Lengths vary from cell to cell, so a branch on one is
//! mispredicted, which costs more than all the rest of reading it.

/// The most bytes of a [`Short`].
pub(crate) const SHORT: usize = 32;

/// The text of a cell, and at least [`SHORT`] bytes from its start, whatever follows it.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) text: &'a str,
    pub(crate) window: &'a [u8; SHORT],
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
        (!text.ends_with('\0')).then_some(Self(ml_core::bytemuck::cast(bytes)))
    }

    pub(super) fn as_str(&self) -> &str {
        let padded = str::from_utf8(ml_core::bytemuck::bytes_of(&self.0));
        padded.expect("it was made from text").trim_end_matches('\0')
    }
}

/// `byte` in each of 16 places.
const fn each(byte: u8) -> u128 {
    u128::from_ne_bytes([byte; 16])
}

impl Field<'_> {
    /// The text, if it is short. Any zero bytes at its end are lost, as trimming would lose them.
    #[inline]
    pub(super) fn short(self) -> Option<Short> {
        const MASKS: [[u8; SHORT]; 2] = [[0xff; SHORT], [0; SHORT]];
        let mask = &MASKS.as_flattened()[SHORT.checked_sub(self.text.len())?..][..SHORT];
        let bytes: [u8; SHORT] = std::array::from_fn(|at| self.window[at] & mask[at]);
        Some(Short(ml_core::bytemuck::cast(bytes)))
    }

    /// The value of up to 16 digits and points after any minus, and whether there is a point.
    /// The digits and their power of ten are exact in a double, so the one division rounds rightly.
    #[inline]
    pub(super) fn decimal(self) -> Option<(f64, bool)> {
        const POINT: u128 = (b'.' ^ b'0') as u128;
        const TENS: [f64; 16] =
            [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
        let minus = usize::from(self.window[0] == b'-');
        let len = self.text.len().wrapping_sub(minus);
        if !(1..=16).contains(&len) {
            return None;
        }
        // The last character goes to the highest byte, and zeros come in before the first.
        let digits = u128::from_le_bytes(*self.window[minus..].first_chunk()?) ^ each(b'0');
        let digits = digits << (8 * (16 - len));
        // 1 in each byte that is above 9.
        let point = ((digits.wrapping_add(each(0x76)) | digits) >> 7) & each(1);
        let (before, has_point) = (point.saturating_sub(1), point != 0);
        let is_stray = digits & (point * 0xff) != point * POINT;
        if is_stray | (point & before != 0) | (len == usize::from(has_point)) {
            return None;
        }
        let digits = (digits & !before) ^ (point * POINT) | (digits & before) << 8;
        let whole = eight_digits(digits as u64) * 100_000_000 + eight_digits((digits >> 64) as u64);
        let size = whole as i64 as f64 / TENS[point.leading_zeros() as usize / 8 % 16];
        Some((f64::from_bits(size.to_bits() | (minus as u64) << 63), has_point))
    }
}

/// Joins neighbouring digits into pairs, fours and then one number. The first is in the lowest byte.
#[inline]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with_field<T>(text: &str, after: &str, read: impl FnOnce(Field<'_>) -> T) -> T {
        let row = format!("{text}{after:<SHORT$}");
        read(Field { text, window: row.as_bytes().first_chunk().unwrap() })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 4000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn decimals_are_those_of_the_standard_library(
            text in r"-?[0-9]{0,17}\.?[0-9]{0,9}|-?[0-9]{0,2}\.[0-9]{0,16}|[-+0-9./:e é]{0,5}",
            after in "[-0-9.]{0,20}",
        ) {
            let size = text.strip_prefix('-').unwrap_or(&text);
            let is_simple = size.len() <= 16 && size.bytes().all(|b| b == b'.' || b.is_ascii_digit());
            let expected = text.parse::<f64>().ok().filter(|_| is_simple);
            let got = with_field(&text, &after, |field| field.decimal());
            prop_assert_eq!(
                got.map(|(value, has_point)| (value.to_bits(), has_point)),
                expected.map(|value| (value.to_bits(), text.contains('.')))
            );
        }

        #[test]
        fn a_short_text_ignores_what_follows_it(text in "[a-cé]{0,34}", after in "[a-c]{0,40}") {
            let short = with_field(&text, &after, |field| field.short());
            prop_assert!(short == Short::new(&text));
            prop_assert_eq!(short.as_ref().map(Short::as_str), (text.len() <= SHORT).then_some(&*text));
        }
    }
}
