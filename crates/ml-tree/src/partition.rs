//! A stable partition without branches.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch};

/// Moves the items that go left to the front, in order, and counts them. `is_left` gets each item's
/// place and the item. Every item is written to both sides, and only one side advances.
#[inline(always)]
pub(crate) fn partition<T: Copy>(
    items: &mut [T],
    spare: &mut [T],
    mut is_left: impl FnMut(usize, T) -> bool,
) -> usize {
    let (spare, mut n_left) = (&mut spare[..items.len()], 0);
    for place in 0..items.len() {
        let goes_left = is_left(place, items[place]);
        // SAFETY: `n_left <= place`, and both slices are longer than `place`. The two checks would
        // take a fifth of the time. Copied as bytes, an item moves whole and not field by field.
        unsafe {
            let (items, spare) = (items.as_mut_ptr(), spare.as_mut_ptr());
            items.add(place).copy_to(spare.add(place - n_left), 1);
            items.add(place).copy_to(items.add(n_left), 1);
        }
        n_left += usize::from(goes_left);
    }
    let right = &mut items[n_left..];
    right.copy_from_slice(&spare[..right.len()]);
    n_left
}

/// [`partition`] for row numbers, a vector at a time. They must be below 2^31: the top bit carries the side.
#[inline(never)]
pub(crate) fn partition_rows(
    rows: &mut [u32],
    spare: &mut [u32],
    is_left: impl Fn(u32) -> bool,
) -> usize {
    let mark = |row: &mut u32| *row |= u32::from(is_left(*row)) << 31;
    // Four at a time, the loop itself costs next to nothing.
    let (groups, rest) = rows.as_chunks_mut::<4>();
    groups.iter_mut().for_each(|group| group.iter_mut().for_each(mark));
    rest.iter_mut().for_each(mark);
    partition_marked(rows, spare)
}

fn partition_marked(rows: &mut [u32], spare: &mut [u32]) -> usize {
    dispatch!(simd::level(), simd => compress_marked(simd, rows, spare))
}

#[inline(always)]
fn compress_marked<S: Simd>(simd: S, rows: &mut [u32], spare: &mut [u32]) -> usize {
    const UNMARKED: u32 = u32::MAX >> 1;
    let lanes = S::u32s::LEN;
    let (whole, mut n_left) = (rows.len() / lanes * lanes, 0);
    for place in (0..whole).step_by(lanes) {
        let vector = S::u32s::from_slice(simd, &rows[place..place + lanes]);
        let is_left = vector.simd_gt(UNMARKED);
        (vector & UNMARKED).compress(is_left).store_slice(&mut rows[n_left..n_left + lanes]);
        vector.compress(!is_left).store_slice(&mut spare[place - n_left..][..lanes]);
        n_left += is_left.to_bitmask().count_ones() as usize;
    }
    for place in whole..rows.len() {
        let row = rows[place];
        (rows[n_left], spare[place - n_left]) = (row & UNMARKED, row);
        n_left += usize::from(row > UNMARKED);
    }
    let right = &mut rows[n_left..];
    right.copy_from_slice(&spare[..right.len()]);
    n_left
}
