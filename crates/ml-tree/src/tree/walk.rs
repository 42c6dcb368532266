//! Walks from root to leaf, many at once, one level at a time.
//!
//! The walks do not depend on each other and no step branches on the data, so the processor overlaps
//! their loads. A walk that reaches its leaf drops out of the list.

use std::hint::select_unpredictable;

use ml_core::{Csr, Precision, Real, bytemuck};

use super::{Child, Kind, Tree};

/// A block of rows whose cells can be read in any order.
pub(super) trait Cells: Copy {
    type Value: Real;

    fn shape(self) -> (usize, usize);

    /// # Safety
    /// The cell must be inside the shape.
    unsafe fn cell(self, row: usize, col: usize) -> Self::Value;
}

#[derive(Clone, Copy)]
pub(super) struct RowMajor<'a, T> {
    pub(super) values: &'a [T],
    pub(super) n_cols: usize,
}

impl<T: Real> Cells for RowMajor<'_, T> {
    type Value = T;

    fn shape(self) -> (usize, usize) {
        (self.values.len() / self.n_cols, self.n_cols)
    }

    #[inline(always)]
    unsafe fn cell(self, row: usize, col: usize) -> T {
        // SAFETY: the caller keeps the cell inside the shape.
        unsafe { *self.values.get_unchecked(row * self.n_cols + col) }
    }
}

impl<T: Real> Cells for Csr<'_, T> {
    type Value = T;

    fn shape(self) -> (usize, usize) {
        (self.n_rows(), self.n_cols())
    }

    #[inline(always)]
    unsafe fn cell(self, row: usize, col: usize) -> T {
        self.get(row, col)
    }
}

/// Numbered pairs of a tree and a row.
pub(super) trait Walks<'t>: Copy {
    fn len(self) -> usize;
    fn trees(self) -> &'t [Tree];
    fn last_row(self) -> usize;
    fn tree_and_row(self, walk: usize) -> (&'t Tree, usize);
}

/// Every row of a block through one tree, which stays in the cache meanwhile.
#[derive(Clone, Copy)]
pub(super) struct OneTree<'t>(pub(super) &'t Tree, pub(super) usize);

/// One row through every tree.
#[derive(Clone, Copy)]
pub(super) struct OneRow<'t>(pub(super) &'t [Tree], pub(super) usize);

impl<'t> Walks<'t> for OneTree<'t> {
    fn len(self) -> usize {
        self.1
    }

    fn trees(self) -> &'t [Tree] {
        std::slice::from_ref(self.0)
    }

    fn last_row(self) -> usize {
        self.1 - 1
    }

    #[inline(always)]
    fn tree_and_row(self, walk: usize) -> (&'t Tree, usize) {
        (self.0, walk)
    }
}

impl<'t> Walks<'t> for OneRow<'t> {
    fn len(self) -> usize {
        self.0.len()
    }

    fn trees(self) -> &'t [Tree] {
        self.0
    }

    fn last_row(self) -> usize {
        self.1
    }

    #[inline(always)]
    fn tree_and_row(self, walk: usize) -> (&'t Tree, usize) {
        (&self.0[walk], self.1)
    }
}

/// A walk under way: its number, and the split that it has reached.
type Cursor = [u32; 2];

/// Enough walks to keep the processor busy, and few enough that their rows stay in its nearest cache.
const AT_ONCE: usize = 256;

/// Writes each walk's leaf to `leaves`, as the bits of a [`Child`]; 0 if it is not `wanted`.
pub(super) fn find_leaves<'t>(
    walks: impl Walks<'t>,
    cells: impl Cells,
    any_missing: bool,
    wanted: impl Fn(usize) -> bool,
    leaves: &mut [i32],
) {
    let (n_rows, n_cols) = cells.shape();
    assert!(walks.last_row() < n_rows && walks.trees().iter().all(|tree| tree.n_columns <= n_cols));
    let is_plain = !any_missing && !walks.trees().iter().any(|tree| tree.has_categories);
    let cursors = &mut [[0; 2]; AT_ONCE];
    for first in (0..walks.len()).step_by(AT_ONCE) {
        let (batch, mut len) = (first..walks.len().min(first + AT_ONCE), 0);
        for (leaf, walk) in leaves[batch].iter_mut().zip(first..) {
            let (root, is_wanted) = (walks.tree_and_row(walk).0.root(), wanted(walk));
            *leaf = if is_wanted { root.0 } else { 0 };
            cursors[len] = [walk as u32, 0];
            len += usize::from(is_wanted & root.as_split().is_some());
        }
        // SAFETY: the shape is asserted above, each cursor's walk has indexed `leaves`, and each
        // stands on a root that is a split.
        unsafe {
            if is_plain {
                descend::<true>(walks, cells, &mut cursors[..len], leaves);
            } else {
                descend::<false>(walks, cells, &mut cursors[..len], leaves);
            }
        }
    }
}

/// # Safety
/// The trees' columns and the walks' rows must be inside `cells`, and the cursors must name walks
/// inside `leaves` and stand on splits.
#[inline(never)]
unsafe fn descend<'t, const PLAIN: bool>(
    walks: impl Walks<'t>,
    cells: impl Cells,
    cursors: &mut [Cursor],
    leaves: &mut [i32],
) {
    let mut len = cursors.len();
    while len > 0 {
        let mut kept = 0;
        for at in 0..len {
            // SAFETY: `kept <= at < len`, and `Tree::new` keeps every child among the splits.
            // Five checks would add half to the work of a step.
            unsafe {
                let [walk, index] = *cursors.get_unchecked(at);
                let (tree, row) = walks.tree_and_row(walk as usize);
                let split = tree.splits.get_unchecked(index as usize);
                let value = cells.cell(row, split.feature as usize);
                let goes_right = match PLAIN {
                    true => {
                        is_above(value, split.narrow, tree.operands.get_unchecked(index as usize))
                    }
                    false => tree.goes_right(index as usize, value.to_f64()),
                };
                let [Child(left), Child(right)] = split.children;
                let next = select_unpredictable(goes_right, right, left);
                *leaves.get_unchecked_mut(walk as usize) = next;
                *cursors.get_unchecked_mut(kept) = [walk, next as u32];
                kept += usize::from(next >= 0);
            }
        }
        len = kept;
    }
}

/// `value > threshold` for a value that is not missing. Integers compare sooner than floats, and
/// their bits sort alike once those of a negative threshold and the value are flipped.
#[inline(always)]
fn is_above<T: Real>(value: T, narrow: f32, wide: &u64) -> bool {
    if T::PRECISION == Precision::F32 {
        let (value, threshold): (i32, i32) = (bytemuck::cast(value), bytemuck::cast(narrow));
        let flip = (threshold >> 31) & i32::MAX;
        return value ^ flip > threshold ^ flip;
    }
    let (value, threshold): (i64, i64) = (bytemuck::cast(value), *wide as i64);
    let flip = (threshold >> 63) & i64::MAX;
    value ^ flip > threshold ^ flip
}

impl Tree {
    #[inline(always)]
    pub(super) fn goes_right(&self, split: usize, value: f64) -> bool {
        let (kind, operand) = (self.kinds[split], self.operands[split]);
        // Anything but a whole number is no category, and so is in no list. Adding 2^52 leaves a
        // small whole number in the low bits.
        let shifted = value + (1u64 << 52) as f64;
        let category = shifted.to_bits().wrapping_sub(((1u64 << 52) as f64).to_bits());
        let is_whole = shifted - (1u64 << 52) as f64 == value;
        if kind == Kind::List {
            let listed = &self.lists[operand as usize];
            return !(is_whole && listed.binary_search_by_key(&category, |&c| c.into()).is_ok());
        }
        let is_listed = is_whole & (category < 64) & (operand >> (category % 64) & 1 == 1);
        let is_above =
            (value > f64::from_bits(operand)) | (value.is_nan() & (kind == Kind::MissingRight));
        select_unpredictable(kind == Kind::Mask, !is_listed, is_above)
    }

    /// Reads the tree in order. Memory delivers that many times faster than the same lines at random.
    pub(super) fn warm<T: Real>(&self, is_plain: bool) {
        fn touch<T>(items: &[T], read: impl Fn(&T) -> u64) {
            let lines = items.iter().step_by(64 / size_of::<T>());
            std::hint::black_box(lines.fold(0, |sum, item| sum ^ read(item)));
        }
        touch(&self.splits, |split| split.feature.into());
        touch(&self.values, |value| value.to_bits());
        if T::PRECISION == Precision::F64 || !is_plain || self.has_categories {
            touch(&self.operands, |&operand| operand);
        }
    }
}
