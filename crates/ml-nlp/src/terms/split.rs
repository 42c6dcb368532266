//! Finding runs of word characters. Bytes are classified 64 at a time, and the edges of the runs
//! read off the bit mask; only a run that holds other bytes than ASCII is then read as characters.

use ml_core::simd::{self, Level, prelude::*, u8x64};
use unicode_normalization::char::is_combining_mark;

/// Fills the empty `edges` with the start and the end of each word.
pub(super) fn words(text: &str, is_ascii: bool, edges: &mut Vec<usize>) {
    runs(simd::level(), text.as_bytes(), edges);
    let pairs = edges.as_chunks_mut::<2>().0;
    let mut n_kept = 0;
    for at in 0..pairs.len() {
        let [start, end] = pairs[at];
        pairs[n_kept] = [start, end];
        n_kept += usize::from(end - start > 1);
    }
    edges.truncate(2 * n_kept);
    if !is_ascii {
        for &[start, end] in std::mem::take(edges).as_chunks::<2>().0 {
            match &text[start..end] {
                run if run.is_ascii() || is_common_word(run) => edges.extend([start, end]),
                run => split_run(run, start, edges),
            }
        }
    }
}

/// Appends the edges of each run of ASCII letters, digits, underscores and bytes that are not ASCII.
fn runs(level: Level, bytes: &[u8], edges: &mut Vec<usize>) {
    let (blocks, rest) = bytes.as_chunks::<64>();
    // The zeros at its end close the last run.
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    simd::dispatch!(level, simd => {
        let mut carry = 0;
        for (number, block) in blocks.iter().chain([&last]).enumerate() {
            let bytes = u8x64::load_array_ref(simd, block);
            let is_letter = ((bytes | 0x20) - b'a').simd_lt(26);
            let is_digit = (bytes - b'0').simd_lt(10);
            let inside =
                (is_letter | is_digit | bytes.simd_eq(b'_') | bytes.simd_gt(0x7f)).to_bitmask();
            let mut changes = inside ^ (inside << 1 | carry);
            carry = inside >> 63;
            // Whole groups are written and the excess dropped, which keeps the branches regular.
            let len = edges.len() + changes.count_ones() as usize;
            while changes != 0 {
                let mut group = [0; 16];
                for edge in &mut group {
                    *edge = 64 * number + changes.trailing_zeros() as usize;
                    changes &= changes.wrapping_sub(1);
                }
                edges.extend_from_slice(&group);
            }
            edges.truncate(len);
        }
    });
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Gap,
    Spaced,
    Unspaced,
    Mark,
}

#[inline]
fn kind(c: char) -> Kind {
    match u32::from(c) {
        // The commonest small letters of Latin, Greek and Cyrillic, and Han, need no table.
        0x61..=0x7a | 0xdf..=0xf6 | 0xf8..=0x24f | 0x3ac..=0x3ce | 0x430..=0x45f => Kind::Spaced,
        0x4e00..=0x9fff => Kind::Unspaced,
        _ if is_combining_mark(c) => Kind::Mark,
        _ if !c.is_alphanumeric() && c != '_' => Kind::Gap,
        // Thai and Lao, Burmese, Khmer, kana, and the rarer blocks of Han.
        0x0e00..=0x0eff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3005..=0x30ff => Kind::Unspaced,
        0x3400..=0x4dbf | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => Kind::Unspaced,
        _ => Kind::Spaced,
    }
}

/// Whether a run is two or more of the commonest Cyrillic or Greek letters, which take two bytes each.
fn is_common_word(run: &str) -> bool {
    let (letters, rest) = run.as_bytes().as_chunks::<2>();
    let is_common =
        |&letter| matches!(u16::from_be_bytes(letter), 0xceac..=0xcf8e | 0xd0b0..=0xd19f);
    letters.len() > 1 && rest.is_empty() && letters.iter().all(is_common)
}

/// Whether one word holds the characters on both sides of the byte `at`.
pub(crate) fn is_inside_word(text: &str, at: usize) -> bool {
    let joins = |c: char| matches!(kind(c), Kind::Spaced | Kind::Mark);
    text[..at].ends_with(joins) && text[at..].starts_with(joins)
}

/// Splits a run that starts at `offset`. A combining mark belongs to the character before it.
fn split_run(run: &str, offset: usize, edges: &mut Vec<usize>) {
    // The kind of the current stretch, its start, its length in characters, and its last two starts.
    let (mut current, mut start, mut len, mut latest) = (Kind::Gap, 0, 0, [0; 2]);
    for (at, c) in run.char_indices().chain([(run.len(), ' ')]) {
        let next = kind(c);
        if next == Kind::Mark {
            len += usize::from(current == Kind::Spaced);
            continue;
        }
        let first = match current {
            Kind::Spaced if next != current && len > 1 => Some(start),
            Kind::Unspaced if len > 1 => Some(latest[0]),
            Kind::Unspaced if next != current => Some(start),
            _ => None,
        };
        edges.extend(first.into_iter().flat_map(|first| [offset + first, offset + at]));
        if next != current {
            (current, start, len) = (next, at, 0);
        }
        (len, latest) = (len + 1, [latest[1], at]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_finds_the_same_runs() {
        let bytes: Vec<u8> = (0..5000u32).map(|n| ((n * n / 7) ^ (n >> 3)) as u8).collect();
        for bytes in [0, 1, 63, 64, 128, 5000].map(|len| &bytes[..len]) {
            let inside = |at: usize| {
                bytes.get(at).is_some_and(|&b| b.is_ascii_alphanumeric() || b == b'_' || b > 127)
            };
            let changes = |&at: &usize| inside(at) != inside(at.wrapping_sub(1));
            let expected: Vec<usize> = (0..=bytes.len()).filter(changes).collect();
            for level in simd::levels() {
                let mut edges = Vec::new();
                runs(level, bytes, &mut edges);
                assert_eq!(edges, expected);
            }
        }
    }
}
