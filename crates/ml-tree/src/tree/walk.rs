//! Sends a block of rows down a tree, one level at a time.
//!
//! The rows of a level do not depend on each other and no step branches on the data, so the processor
//! overlaps their loads. A row that reaches its leaf drops out of the list.

use std::hint::select_unpredictable;

use ml_core::{Csr, Real};

use super::{Child, Operand, Split, Tree};

/// A block of rows whose cells can be read in any order.
pub(super) trait Cells: Copy {
    fn shape(self) -> (usize, usize);

    /// # Safety
    /// The cell must be inside the shape.
    unsafe fn cell(self, row: usize, col: usize) -> f64;
}

#[derive(Clone, Copy)]
pub(super) struct RowMajor<'a, T> {
    pub(super) values: &'a [T],
    pub(super) n_cols: usize,
}

impl<T: Real> Cells for RowMajor<'_, T> {
    fn shape(self) -> (usize, usize) {
        (self.values.len() / self.n_cols, self.n_cols)
    }

    #[inline(always)]
    unsafe fn cell(self, row: usize, col: usize) -> f64 {
        // SAFETY: the caller keeps the cell inside the shape.
        unsafe { self.values.get_unchecked(row * self.n_cols + col).to_f64() }
    }
}

impl<T: Real> Cells for Csr<'_, T> {
    fn shape(self) -> (usize, usize) {
        (self.n_rows(), self.n_cols())
    }

    #[inline(always)]
    unsafe fn cell(self, row: usize, col: usize) -> f64 {
        self.get(row, col).to_f64()
    }
}

/// A row on its way down: its number in the block, and the split that it has reached.
pub(super) type Cursor = [u32; 2];

impl Tree {
    /// Writes the leaf of each of `rows` to its place in `leaves`, as the bits of a [`Child`].
    pub(super) fn find_leaves<C: Cells>(
        &self,
        cells: C,
        any_missing: bool,
        rows: impl Iterator<Item = usize>,
        cursors: &mut [Cursor],
        leaves: &mut [i32],
    ) {
        let (n_rows, n_cols) = cells.shape();
        assert!(self.n_columns <= n_cols && leaves.len() == n_rows);
        let mut len = 0;
        for (cursor, row) in cursors.iter_mut().zip(rows) {
            leaves[row] = self.root().0;
            *cursor = [row as u32, 0];
            len += 1;
        }
        let cursors = &mut cursors[..if self.splits.is_empty() { 0 } else { len }];
        // SAFETY: the shape is asserted above, each cursor's row has indexed `leaves`, and all
        // cursors stand on split 0, which exists.
        unsafe {
            if self.has_categories {
                self.descend(cells, cursors, leaves, |split, x| self.goes_right(split, x));
            } else if any_missing {
                self.descend(cells, cursors, leaves, Split::is_above_or_missing);
            } else {
                self.descend(cells, cursors, leaves, Split::is_above);
            }
        }
    }

    /// # Safety
    /// The tree's columns and the cursors' rows must be inside `cells`, the rows inside `leaves` too,
    /// and the cursors must stand on splits.
    #[inline(never)]
    unsafe fn descend<C: Cells>(
        &self,
        cells: C,
        cursors: &mut [Cursor],
        leaves: &mut [i32],
        goes_right: impl Fn(&Split, f64) -> bool,
    ) {
        let splits = self.splits.as_slice();
        let mut len = cursors.len();
        while len > 0 {
            let mut kept = 0;
            for at in 0..len {
                // SAFETY: `kept <= at < len`, and `Tree::new` keeps every child among the splits.
                // Five checks would nearly double the work of a step.
                unsafe {
                    let [row, split] = *cursors.get_unchecked(at);
                    let split = splits.get_unchecked(split as usize);
                    let value = cells.cell(row as usize, split.feature as usize);
                    let Child(next) = split.children[usize::from(goes_right(split, value))];
                    *leaves.get_unchecked_mut(row as usize) = next;
                    *cursors.get_unchecked_mut(kept) = [row, next as u32];
                    kept += usize::from(next >= 0);
                }
            }
            len = kept;
        }
    }

    #[inline(always)]
    pub(super) fn goes_right(&self, split: &Split, value: f64) -> bool {
        // Anything but a whole number is no category, and so is in no list.
        let category = value as u32;
        let is_category = f64::from(category) == value;
        if split.kind == Operand::List {
            let listed = &self.lists[split.operand as usize];
            return !(is_category && listed.binary_search(&category).is_ok());
        }
        let listed =
            is_category & (category < 64) & (split.operand.wrapping_shr(category) & 1 == 1);
        select_unpredictable(split.kind == Operand::Mask, !listed, split.is_above_or_missing(value))
    }
}

impl Split {
    #[inline(always)]
    fn is_above(&self, value: f64) -> bool {
        value > f64::from_bits(self.operand)
    }

    #[inline(always)]
    fn is_above_or_missing(&self, value: f64) -> bool {
        self.is_above(value) | (value.is_nan() & self.missing_right)
    }
}
