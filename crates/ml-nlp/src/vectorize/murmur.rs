//! Austin Appleby's MurmurHash3 for 32 bits, with seed 0. Saved models depend on every bit of it.

pub(super) fn hash(bytes: &[u8]) -> i32 {
    let scramble =
        |word: u32| word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let (words, tail) = bytes.as_chunks::<4>();
    let mut state = words.iter().fold(0, |state: u32, &word| {
        let mixed = (state ^ scramble(u32::from_le_bytes(word))).rotate_left(13);
        mixed.wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    state ^= scramble(tail.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)));
    state ^= bytes.len() as u32;
    state = (state ^ state >> 16).wrapping_mul(0x85eb_ca6b);
    state = (state ^ state >> 13).wrapping_mul(0xc2b2_ae35);
    (state ^ state >> 16) as i32
}
