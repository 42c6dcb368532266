//! Walks from root to leaf, many at once. They do not depend on each other and no step branches on the
//! data, so the processor overlaps their loads.

use std::hint::select_unpredictable;

use ml_core::{Csr, Precision, Real};

use super::{Child, Kind, Split, Tree, stream};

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

/// Adding this leaves a small whole number in the low bits.
pub(crate) const TWO_TO_52: f64 = (1u64 << 52) as f64;
/// With fewer walks than this, most lanes of a [`stream`] would be empty.
const FEW_WALKS: usize = 16;

/// Writes each walk's leaf to `leaves`, as the bits of a [`Child`]; 0 if it is not `wanted`.
pub(super) fn find_leaves<'t>(
    walks: impl Walks<'t>,
    cells: impl Cells,
    wanted: impl Fn(usize) -> bool,
    leaves: &mut [i32],
) {
    let (n_rows, n_cols) = cells.shape();
    assert!(walks.last_row() < n_rows && walks.trees().iter().all(|tree| tree.n_columns <= n_cols));
    let root = |walk: usize| walks.tree_and_row(walk).0.root();
    for (walk, leaf) in leaves[..walks.len()].iter_mut().enumerate() {
        *leaf = if wanted(walk) { root(walk).0 } else { 0 };
    }
    let pending = (0..walks.len()).filter(|&walk| wanted(walk) && root(walk).as_split().is_some());
    // SAFETY: the shape is asserted above, `leaves` has a place for every walk, and the pending ones
    // start on a split.
    unsafe {
        if walks.len() < FEW_WALKS {
            descend(walks, cells, pending, leaves);
        } else {
            stream::find_leaves(walks, cells, pending, leaves);
        }
    }
}

/// Takes a few walks one level at a time. A walk that reaches its leaf drops out of the list.
///
/// # Safety
/// As for [`stream::find_leaves`], and each pending walk must be inside `leaves`.
unsafe fn descend<'t>(
    walks: impl Walks<'t>,
    cells: impl Cells,
    pending: impl Iterator<Item = usize>,
    leaves: &mut [i32],
) {
    // Each cursor is a walk's number and the split that it has reached.
    let (mut cursors, mut len) = ([[0u32; 2]; FEW_WALKS], 0);
    for walk in pending {
        (cursors[len], len) = ([walk as u32, 0], len + 1);
    }
    while len > 0 {
        for at in 0..std::mem::take(&mut len) {
            // SAFETY: `len <= at < FEW_WALKS`, and `Tree::new` keeps every child among the splits.
            unsafe {
                let [walk, index] = *cursors.get_unchecked(at);
                let (tree, row) = walks.tree_and_row(walk as usize);
                let split = tree.splits.get_unchecked(index as usize);
                let value = cells.cell(row, split.feature()).to_f64();
                let Child(next) =
                    split.children[usize::from(tree.goes_right(index as usize, value))];
                *leaves.get_unchecked_mut(walk as usize) = next;
                *cursors.get_unchecked_mut(len) = [walk, next as u32];
                len += usize::from(next >= 0);
            }
        }
    }
}

impl Tree {
    #[inline(always)]
    pub(super) fn goes_right(&self, split: usize, value: f64) -> bool {
        let (kind, operand) = (self.kinds[split], self.operands[split]);
        // Anything but a whole number is no category, and so is in no list.
        let shifted = value + TWO_TO_52;
        let category = shifted.to_bits().wrapping_sub(TWO_TO_52.to_bits());
        let is_whole = shifted - TWO_TO_52 == value;
        if kind == Kind::List {
            let listed = &self.lists[operand as usize];
            return !(is_whole && listed.binary_search_by_key(&category, |&c| c.into()).is_ok());
        }
        let is_listed = is_whole & (category < 64) & (operand >> (category % 64) & 1 == 1);
        let is_above =
            (value > f64::from_bits(operand)) | (value.is_nan() & (kind == Kind::MissingRight));
        select_unpredictable(kind == Kind::Mask, !is_listed, is_above)
    }

    /// The leaf of one row in a ladder, where the processor can guess each step and run ahead.
    pub(super) fn climb_down<T: Real>(&self, row: &[T]) -> Child {
        let mut at = self.root();
        while let Some(start) = at.as_split() {
            let leaves_ladder = |(index, split): &(usize, &Split)| {
                let is_left = row[split.feature()].to_f64() <= f64::from(split.narrow);
                !is_left || split.children[0] != Child::split(index + 1)
            };
            let (index, split) = (start..)
                .zip(&self.splits[start..])
                .find(leaves_ladder)
                .expect("the last split has only leaves");
            at = split.children[usize::from(self.goes_right(index, row[split.feature()].to_f64()))];
        }
        at
    }

    /// Reads the tree in order. Memory delivers that many times faster than the same lines at random.
    pub(super) fn warm<T: Real>(&self) {
        fn touch<T>(items: &[T], read: impl Fn(&T) -> u64) {
            let lines = items.iter().step_by(64 / size_of::<T>());
            std::hint::black_box(lines.fold(0, |sum, item| sum ^ read(item)));
        }
        touch(&self.splits, |split| split.column.into());
        touch(&self.values, |value| value.to_bits());
        if T::PRECISION == Precision::F64 || self.has_categories {
            touch(&self.operands, |&operand| operand);
        }
    }
}
