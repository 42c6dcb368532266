//! Walks through trees in two alternating passes.
//!
//! The first only fetches, for each walk, its split and the cell that it tests, so that nothing waits
//! and many loads overlap. The second takes the step for a vector of walks at a time, and drops those
//! that have reached a leaf. New walks take their places.

use ml_core::simd::prelude::*;
use ml_core::simd::{self, dispatch, f32x16, f64x8, mask32x16, u32x16, u64x8};
use ml_core::{Precision, Real, bytemuck};

use super::walk::{Cells, TWO_TO_52, Walks};
use super::{Kind, Split};

const LANES: usize = 16;
/// Enough walks to keep the processor busy, and few enough that their rows stay in its nearest cache.
const AT_ONCE: usize = 128;

/// The walks under way, with room for a vector to be stored past the last.
#[repr(align(64))]
struct Stream {
    splits: [Split; AT_ONCE],
    /// With `f64` or categories, each cell and operand; else only the cells, as a split holds the rest.
    wide: [[f64; AT_ONCE]; 2],
    narrow: [f32; AT_ONCE],
    /// Each walk's number, and the split that it has reached.
    active: [[u32; AT_ONCE + LANES]; 2],
    /// The same for the walks that the last step ended, with the leaf.
    ended: [[u32; AT_ONCE + LANES]; 2],
}

/// Writes the leaf of each of `pending` to `leaves`.
///
/// # Safety
/// The trees' columns and the walks' rows must be inside `cells`, and each pending walk's tree must
/// have a split.
pub(super) unsafe fn find_leaves<'t, C: Cells>(
    walks: impl Walks<'t>,
    cells: C,
    mut pending: impl Iterator<Item = usize>,
    leaves: &mut [i32],
) {
    let has_categories = walks.trees().iter().any(|tree| tree.has_categories);
    let has_lists = has_categories && walks.trees().iter().any(|tree| !tree.lists.is_empty());
    let is_wide = C::Value::PRECISION == Precision::F64 || has_categories;
    let (splits, wide, narrow) =
        ([bytemuck::Zeroable::zeroed(); AT_ONCE], [[0.0; AT_ONCE]; 2], [0.0; AT_ONCE]);
    let [active, ended] = [[[0; AT_ONCE + LANES]; 2]; 2];
    let (mut stream, mut len) = (Stream { splits, wide, narrow, active, ended }, 0);
    loop {
        for walk in pending.by_ref().take(AT_ONCE - len) {
            (stream.active[0][len], stream.active[1][len]) = (walk as u32, 0);
            len += 1;
        }
        if len == 0 {
            return;
        }
        // SAFETY: the caller vouches for the walks.
        unsafe {
            match is_wide {
                true => stream.fetch::<true>(walks, cells, len),
                false => stream.fetch::<false>(walks, cells, len),
            }
        }
        for at in 0..if has_lists { len } else { 0 } {
            let tree = walks.tree_and_row(stream.active[0][at] as usize).0;
            let index = stream.active[1][at] as usize;
            // A search settles it, and the step sees category 0 and a mask that says the same.
            if tree.kinds[index] == Kind::List {
                let is_listed = !tree.goes_right(index, stream.wide[0][at]);
                (stream.wide[0][at], stream.wide[1][at]) = (0.0, f64::from_bits(is_listed.into()));
            }
        }
        let n_ended = stream.step(len, is_wide, has_categories);
        for (&walk, &leaf) in stream.ended[0][..n_ended].iter().zip(&stream.ended[1]) {
            leaves[walk as usize] = leaf as i32;
        }
        len -= n_ended;
    }
}

impl Stream {
    /// Reads the split and the cell of each of `len` walks.
    ///
    /// # Safety
    /// As for [`find_leaves`].
    #[inline(always)]
    unsafe fn fetch<'t, const WIDE: bool>(
        &mut self,
        walks: impl Walks<'t>,
        cells: impl Cells,
        len: usize,
    ) {
        for at in 0..len.min(AT_ONCE) {
            let (tree, row) = walks.tree_and_row(self.active[0][at] as usize);
            let index = self.active[1][at] as usize;
            // SAFETY: `Tree::new` keeps every child among the splits, and the caller vouches for the
            // rest. The checks would add half to the work of this pass.
            unsafe {
                let split = tree.splits.get_unchecked(index);
                let value = cells.cell(row, split.feature()).to_f64();
                self.splits[at] = *split;
                if WIDE {
                    self.wide[0][at] = value;
                    self.wide[1][at] = f64::from_bits(*tree.operands.get_unchecked(index));
                } else {
                    self.narrow[at] = value as f32;
                }
            }
        }
    }

    /// Moves `len` walks to their children, and returns how many of them have ended.
    fn step(&mut self, len: usize, is_wide: bool, has_categories: bool) -> usize {
        let (mut n_kept, mut n_ended) = (0, 0);
        dispatch!(simd::level(), simd => {
            for at in (0..len.min(AT_ONCE)).step_by(LANES) {
                let [feature, threshold, left, right] = unzip(simd, &self.splits[at..at + LANES]);
                let (is_above, is_missing) = match is_wide {
                    true => self.compare_wide(simd, at),
                    false => {
                        let values = f32x16::from_slice(simd, &self.narrow[at..at + LANES]);
                        (values.simd_gt(f32x16::from_bits(threshold)), values.is_nan())
                    }
                };
                let mut next = (is_above | (is_missing & feature.simd_ge(Split::MISSING_RIGHT))).select(right, left);
                if has_categories {
                    let by_category = self.are_listed(simd, at).select(left, right);
                    next = f32x16::from_bits(threshold).is_nan().select(by_category, next);
                }
                let walks = u32x16::from_slice(simd, &self.active[0][at..at + LANES]);
                let is_real = u32x16::from_fn(simd, |lane| lane as u32).simd_lt((len - at) as u32);
                let is_leaf = next.simd_gt(i32::MAX as u32);
                n_kept += append(&mut self.active, n_kept, [walks, next], is_real & !is_leaf);
                n_ended += append(&mut self.ended, n_ended, [walks, next], is_real & is_leaf);
            }
        });
        n_ended
    }

    /// Which cells are above their thresholds, and which are missing.
    #[inline(always)]
    fn compare_wide<S: Simd>(&self, simd: S, at: usize) -> (mask32x16<S>, mask32x16<S>) {
        let (mut above, mut missing) = (0, 0);
        for half in [0, LANES / 2] {
            let values = f64x8::from_slice(simd, &self.wide[0][at + half..][..LANES / 2]);
            let thresholds = f64x8::from_slice(simd, &self.wide[1][at + half..][..LANES / 2]);
            above |= values.simd_gt(thresholds).to_bitmask() << half;
            missing |= values.is_nan().to_bitmask() << half;
        }
        (mask32x16::from_bitmask(simd, above), mask32x16::from_bitmask(simd, missing))
    }

    /// Which cells are categories with a bit in their operands.
    #[inline(always)]
    fn are_listed<S: Simd>(&self, simd: S, at: usize) -> mask32x16<S> {
        let mut listed = 0;
        for half in [0, LANES / 2] {
            let values = f64x8::from_slice(simd, &self.wide[0][at + half..][..LANES / 2]);
            let masks: u64x8<S> =
                f64x8::from_slice(simd, &self.wide[1][at + half..][..LANES / 2]).bitcast();
            let shifted = values + TWO_TO_52;
            let categories = shifted.bitcast::<u64x8<S>>() - TWO_TO_52.to_bits();
            let is_whole = (shifted - TWO_TO_52).simd_eq(values).to_bitmask();
            let has_bit = ((masks >> (categories & 63)) & 1).simd_eq(1) & categories.simd_lt(64);
            listed |= (is_whole & has_bit.to_bitmask()) << half;
        }
        mask32x16::from_bitmask(simd, listed)
    }
}

/// Each of the four words of sixteen splits as a vector.
#[inline(always)]
fn unzip<S: Simd>(simd: S, splits: &[Split]) -> [u32x16<S>; 4] {
    let words: &[[u32; LANES]] = bytemuck::cast_slice(splits);
    let (a, b) = u32x16::load_array_ref(simd, &words[0])
        .deinterleave(u32x16::load_array_ref(simd, &words[1]));
    let (c, d) = u32x16::load_array_ref(simd, &words[2])
        .deinterleave(u32x16::load_array_ref(simd, &words[3]));
    let ((first, third), (second, fourth)) = (a.deinterleave(c), b.deinterleave(d));
    [first, second, third, fourth]
}

/// Writes the chosen lanes of `vectors` to `lists` from `at` on, and counts them.
#[inline(always)]
fn append<S: Simd>(
    lists: &mut [[u32; AT_ONCE + LANES]; 2],
    at: usize,
    vectors: [u32x16<S>; 2],
    chosen: mask32x16<S>,
) -> usize {
    vectors[0].compress(chosen).store_slice(&mut lists[0][at..at + LANES]);
    vectors[1].compress(chosen).store_slice(&mut lists[1][at..at + LANES]);
    chosen.to_bitmask().count_ones() as usize
}
