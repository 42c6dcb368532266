//! Replacing values by their ranks.

use ml_core::math::ordered_bits;

/// The rank of each of `len` values among the distinct ones, counted from 1 with 0 for a missing one,
/// and the value of each rank.
pub(crate) fn rank(len: usize, value: impl Fn(usize) -> f64) -> (Vec<u32>, Vec<f64>) {
    rank_few(len, &value).unwrap_or_else(|| rank_by_sorting(len, &value))
}

/// [`rank`] through a small hash table; `None` if the values are too few to repay it, or as soon as the
/// distinct ones prove too many.
pub(crate) fn rank_few(len: usize, value: impl Fn(usize) -> f64) -> Option<(Vec<u32>, Vec<f64>)> {
    const SLOT_BITS: u32 = 11;
    const SLOTS: usize = 1 << SLOT_BITS;
    const EMPTY: u64 = u64::MAX;
    if len < SLOTS / 2 {
        return None;
    }
    let (mut table, mut used, mut codes) = ([EMPTY; SLOTS], Vec::new(), Vec::with_capacity(len));
    for value in (0..len).map(value) {
        let bits = if value.is_nan() { f64::NAN } else { value + 0.0 }.to_bits();
        let hash = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> (64 - SLOT_BITS)) as usize;
        while table[slot] != bits {
            if table[slot] != EMPTY {
                slot = (slot + 1) % SLOTS;
            } else if used.len() < SLOTS / 4 {
                table[slot] = bits;
                used.push(slot);
            } else {
                return None;
            }
        }
        codes.push(slot as u32);
    }
    let (ranks, values) = rank_by_sorting(used.len(), |at| f64::from_bits(table[used[at]]));
    let mut rank_of_slot = [0; SLOTS];
    used.iter().zip(ranks).for_each(|(&slot, rank)| rank_of_slot[slot] = rank);
    codes.iter_mut().for_each(|code| *code = rank_of_slot[*code as usize]);
    Some((codes, values))
}

fn rank_by_sorting(len: usize, value: impl Fn(usize) -> f64) -> (Vec<u32>, Vec<f64>) {
    // Adding zero turns -0.0 into 0.0.
    let value = |at| value(at) + 0.0;
    // The leading bits of a value share a word with its place; runs that tie on them are settled after.
    let place_mask = u64::MAX >> (len as u64 | 1).leading_zeros();
    let place = |item: u64| (item & place_mask) as usize;
    let mut items = Vec::with_capacity(len);
    let present = (0..len).filter(|&at| !value(at).is_nan());
    items.extend(present.map(|at| ordered_bits(value(at)) & !place_mask | at as u64));
    items.sort_unstable();
    let (mut codes, mut values) = (vec![0; len], vec![f64::NAN]);
    for run in items.chunk_by_mut(|a, b| a ^ b <= place_mask) {
        run.sort_unstable_by_key(|&item| ordered_bits(value(place(item))));
        for at in run.iter().map(|&item| place(item)) {
            if values.last() != Some(&value(at)) {
                values.push(value(at));
            }
            codes[at] = values.len() as u32 - 1;
        }
    }
    (codes, values)
}

/// A stand-in for the rank that needs no table: 0 if missing, and otherwise in the value's order.
#[inline(always)]
pub(crate) fn float_key(value: f32) -> u32 {
    let bits = (value + 0.0).to_bits();
    if value.is_nan() { 0 } else { bits ^ ((bits as i32 >> 31) as u32 | 1 << 31) }
}
