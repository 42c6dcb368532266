//! Numbers such as `-12.5`, read a cell to each vector lane. Any other cell is left to the standard
//! library, whose results these match to the bit.

use ml_core::simd;

use super::fields::{Fields, RUN};

const ONES: u64 = u64::from_ne_bytes([1; 8]);
const POINT: u64 = (b'.' ^ b'0') as u64;
/// With more characters, the power of ten might not be exact.
const MAX_LEN: u64 = 23;

/// The value of each cell that is digits and a point after any minus, and otherwise NaN.
/// Unless it `takes_points`, a cell with one is NaN too.
pub(super) fn read(fields: Fields<'_>, takes_points: bool) -> [f64; RUN] {
    let (mut lens, mut values) = ([0; RUN], [0.0; RUN]);
    for (at, (len, sign)) in lens.iter_mut().zip(&mut values).take(fields.len).enumerate() {
        let span = fields.span(at);
        let minus = u64::from(fields.text.as_bytes()[span.start] == b'-' && !span.is_empty());
        (*len, *sign) = (span.len() as u64 - minus, f64::from_bits(1f64.to_bits() | minus << 63));
    }
    match lens.iter().fold(0, |most, &len| most | len.saturating_sub(1)) {
        ..8 => multiply::<1>(fields, &lens, takes_points, &mut values),
        8..16 => multiply::<2>(fields, &lens, takes_points, &mut values),
        _ => multiply::<3>(fields, &lens, takes_points, &mut values),
    }
    values
}

/// Multiplies each sign by the size of its cell, which is read from the `N` words that end it.
#[allow(clippy::needless_range_loop)]
fn multiply<const N: usize>(
    fields: Fields<'_>,
    lens: &[u64; RUN],
    takes_points: bool,
    signs: &mut [f64; RUN],
) {
    let (mut words, n_cells) = ([[0; RUN]; N], fields.len.min(RUN));
    for at in 0..n_cells {
        let end = fields.span(at).end;
        let bytes = fields.text.as_bytes()[end - 8 * N..end].as_chunks::<8>().0;
        for word in 0..N {
            words[word][at] = u64::from_le_bytes(bytes[word]);
        }
    }
    simd::dispatch!(simd::level(), _ => {
        for at in 0..n_cells {
            let mut own = [0; N];
            for word in 0..N {
                own[word] = words[word][at];
            }
            signs[at] *= size(own, lens[at], takes_points);
        }
    });
}

/// The number in the last `len` bytes of `words`, or NaN. It has no branch, to suit vector lanes.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn size<const N: usize>(mut words: [u64; N], len: u64, takes_points: bool) -> f64 {
    let (mut points, mut moved, mut n_points, mut is_stray) = ([0; N], [0; N], 0, false);
    for at in (0..N).rev() {
        let own_len = len.saturating_sub(8 * (N - 1 - at) as u64);
        let outside = if own_len < 8 { u64::MAX >> (8 * own_len % 64) } else { 0 };
        let digits = (words[at] ^ (ONES * u64::from(b'0'))) & !outside;
        // 1 in each byte that is above 9.
        let point = ((digits.wrapping_add(ONES * 0x76) | digits) >> 7) & ONES;
        is_stray |=
            (digits & (point * 0xff) != point * POINT) | (point & point.wrapping_sub(1) != 0);
        // The digits before the point will move up into its place.
        moved[at] = digits & if n_points > 0 { u64::MAX } else { point.saturating_sub(1) };
        (words[at], points[at]) = (digits ^ (point * POINT) ^ moved[at], point);
        n_points += u64::from(point != 0);
    }
    let (mut whole, mut power, mut carried) = (0u64, 0.0, 0);
    for at in 0..N {
        let digits = eight_digits(words[at] | moved[at] << 8 | carried);
        is_stray |= whole >= i64::MAX as u64 / 100_000_000;
        whole = whole.wrapping_mul(100_000_000).wrapping_add(digits);
        // Read as a digit 1, the point gives the power of ten.
        power = power * 1e8 + eight_digits(points[at]) as i64 as f64;
        carried = moved[at] >> 56;
    }
    let power = if n_points > 0 { power } else { 1.0 };
    // Two words are exact in a double, unless they have no point, so that rounds only once.
    let size = if N < 3 { whole as i64 as f64 / power } else { quotient(whole as i64, power) };
    let is_number = (n_points <= u64::from(takes_points)) & (n_points < len) & (len <= MAX_LEN);
    if is_number & !is_stray { size } else { f64::NAN }
}

/// Joins neighbouring digits into pairs, fours and then one number. The first is in the lowest byte.
#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// `whole / power`, rightly rounded, or NaN if it is too near the middle between two doubles to tell.
#[inline(always)]
fn quotient(whole: i64, power: f64) -> f64 {
    let (high, low) = ((whole & !0x7ff) as f64, (whole & 0x7ff) as f64);
    let (rounded, rough) = (high + low, (high + low) / power);
    // Both differences are exact, so the correction is good to 51 bits.
    let correction = ((-rough).mul_add(power, rounded) + (low - (rounded - high))) / power;
    let (least, most) = (rough + correction * (1.0 - 1e-12), rough + correction * (1.0 + 1e-12));
    if least == most { least } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::fields::among;
    use super::*;

    fn value(text: &str, others: &str, takes_points: bool) -> Option<u64> {
        let value = among(text, others, |fields| read(fields, takes_points)[0]);
        (!value.is_nan()).then_some(value.to_bits())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn values_are_those_of_the_standard_library(
            text in r"-?[0-9]{0,26}|-?[0-9]{0,12}\.[0-9]{0,14}|0\.0{0,6}[0-9]{15,20}|[-+0-9./:e é]{0,5}|[.1]{8,24}",
            others in "[-0-9.]{0,30}",
            takes_points: bool,
        ) {
            let size = text.strip_prefix('-').unwrap_or(&text);
            let is_taken = |byte: u8| byte.is_ascii_digit() || (byte == b'.' && takes_points);
            let expected = text.parse::<f64>().ok().filter(|_| size.bytes().all(is_taken));
            let got = value(&text, &others, takes_points);
            if got.is_some() || size.len() <= 16 {
                prop_assert_eq!(got, expected.map(f64::to_bits));
            }
        }

        #[test]
        fn doubles_as_programs_print_them_are_all_read(number in 1e-4..1e4, places in 0..8) {
            let number: f64 = number * 10f64.powi(places);
            prop_assert_eq!(value(&number.to_string(), "", true), Some(number.to_bits()));
        }

        #[test]
        fn near_the_middle_of_two_doubles_nothing_is_rounded_wrongly(
            whole in 1u64 << 52..1 << 53,
            ending in "5|50|49|51",
        ) {
            let text = format!("{whole}.{ending}");
            let expected = (!["5", "50"].contains(&&*ending)).then(|| text.parse::<f64>().unwrap());
            prop_assert_eq!(value(&text, "", true), expected.map(f64::to_bits));
        }
    }
}
