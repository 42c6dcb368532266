//! The fitted tree that every estimator here produces, and what can be done with it.

mod file;
mod rules;
mod shap;
mod stream;
mod sum;
mod sweep;
mod walk;

use std::hint::select_unpredictable;

use ml_core::bytemuck;
pub use rules::{Names, RuleNode, Rules};
pub use shap::Explanations;
pub(crate) use sum::TreeSum;
pub(crate) use walk::TWO_TO_52;

/// A split, by its place in the tree, or a leaf, by its row of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Child(i32);

impl Child {
    pub(crate) fn split(index: usize) -> Self {
        Self(index as i32)
    }

    pub(crate) fn leaf(row: usize) -> Self {
        Self(!(row as i32))
    }

    #[inline(always)]
    pub(crate) fn as_split(self) -> Option<usize> {
        usize::try_from(self.0).ok()
    }

    #[inline(always)]
    fn leaf_row(self) -> usize {
        !self.0 as usize
    }
}

/// What sends a row to the left child.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Test {
    /// A value of at most `threshold`, and a missing value unless `missing_right`.
    AtMost { threshold: f64, missing_right: bool },
    /// One of these rising category numbers. All others, and missing values, go right.
    OneOf(Vec<u32>),
}

impl Test {
    pub(crate) fn goes_left(&self, value: f64) -> bool {
        match self {
            Self::AtMost { missing_right, .. } if value.is_nan() => !missing_right,
            Self::AtMost { threshold, .. } => value <= *threshold,
            Self::OneOf(listed) => listed.iter().any(|&category| f64::from(category) == value),
        }
    }
}

/// What a split tests, and so how its operand is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// The bits of a threshold, with missing values going left.
    MissingLeft,
    /// The bits of a threshold, with missing values going right.
    MissingRight,
    /// A bit for each listed category, when all are below 64.
    Mask,
    /// An index into [`Tree::lists`].
    List,
}

/// All that a walk through numeric `f32` rows reads of a split: four to a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
struct Split {
    /// The column, plus [`Self::MISSING_RIGHT`] where that applies.
    column: u32,
    /// The largest `f32` that is at most the threshold, which parts `f32` values as the threshold does.
    /// NaN in a test of categories.
    narrow: f32,
    children: [Child; 2],
}

impl Split {
    const MISSING_RIGHT: u32 = 1 << 31;

    #[inline(always)]
    fn feature(&self) -> usize {
        (self.column & !Self::MISSING_RIGHT) as usize
    }
}

impl PartialEq for Split {
    fn eq(&self, other: &Self) -> bool {
        bytemuck::bytes_of(self) == bytemuck::bytes_of(other)
    }
}

// SAFETY: four 32-bit numbers without padding, of which any bits are valid.
unsafe impl bytemuck::Zeroable for Split {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Split {}

/// A binary tree in flat arrays. Children come after their parents, so every walk ends, and leaves
/// point into `values`, where equal ones may share a row.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "file::TreeFile")]
pub(crate) struct Tree {
    splits: Vec<Split>,
    kinds: Vec<Kind>,
    operands: Vec<u64>,
    /// The training weight that reached each child of each split.
    weights: Vec<[f64; 2]>,
    lists: Vec<Vec<u32>>,
    values: Vec<f64>,
    /// The values in a leaf.
    width: usize,
    /// One more than the highest column that is tested.
    n_columns: usize,
    has_categories: bool,
    /// Whether nine steps in ten lead left, to the very next split, as in a tree grown on words.
    is_ladder: bool,
}

/// One split of a tree, unpacked.
#[derive(Clone, Debug)]
pub(crate) struct Branch {
    pub(crate) feature: usize,
    pub(crate) test: Test,
    pub(crate) children: [Child; 2],
    pub(crate) weights: [f64; 2],
}

impl Tree {
    /// Packs `branches`, the root first, over leaves of `width` values each.
    /// `None` unless they form one tree in which every child comes after its parent.
    pub(crate) fn new(
        branches: impl ExactSizeIterator<Item = Branch>,
        mut values: Vec<f64>,
        width: usize,
    ) -> Option<Self> {
        let n_leaves = values.len().checked_div(width).filter(|&n| n > 0)?;
        let n_splits = branches.len();
        values.shrink_to_fit();
        let mut tree = Self {
            splits: Vec::with_capacity(n_splits),
            kinds: Vec::with_capacity(n_splits),
            operands: Vec::with_capacity(n_splits),
            weights: Vec::with_capacity(n_splits),
            lists: Vec::new(),
            values,
            width,
            n_columns: 0,
            has_categories: false,
            is_ladder: false,
        };
        let mut n_parents = vec![0u32; n_splits + 1];
        let mut sound = tree.values.len() == n_leaves * width;
        let (mut steps, mut straight) = (0.0, 0.0);
        for (index, branch) in branches.enumerate() {
            steps += branch.weights[0] + branch.weights[1];
            straight +=
                branch.weights[0] * f64::from(branch.children[0] == Child::split(index + 1));
            sound &= n_parents[index] == u32::from(index > 0);
            for child in branch.children {
                let (split, leaf) = (child.0 as usize, child.leaf_row());
                sound &= ((index < split) & (split < n_splits)) | (leaf < n_leaves);
                n_parents[split.min(n_splits)] += 1;
            }
            tree.push(branch)?;
        }
        tree.is_ladder = straight > 0.9 * steps;
        sound.then_some(tree)
    }

    fn push(&mut self, Branch { feature, test, children, weights }: Branch) -> Option<()> {
        let mut narrow = f32::NAN;
        let (kind, operand) = match test {
            Test::AtMost { threshold, missing_right } => {
                narrow = threshold as f32;
                narrow =
                    select_unpredictable(f64::from(narrow) > threshold, narrow.next_down(), narrow);
                (
                    if missing_right { Kind::MissingRight } else { Kind::MissingLeft },
                    threshold.to_bits(),
                )
            }
            Test::OneOf(listed) if listed.iter().all(|&category| category < 64) => {
                (Kind::Mask, listed.iter().fold(0, |mask, category| mask | 1 << category))
            }
            Test::OneOf(listed) => {
                self.lists.push(listed);
                (Kind::List, self.lists.len() as u64 - 1)
            }
        };
        let side = if kind == Kind::MissingRight { Split::MISSING_RIGHT } else { 0 };
        self.splits.push(Split {
            column: i32::try_from(feature).ok()? as u32 | side,
            narrow,
            children,
        });
        self.kinds.push(kind);
        self.operands.push(operand);
        self.weights.push(weights);
        self.n_columns = self.n_columns.max(feature + 1);
        self.has_categories |= matches!(kind, Kind::Mask | Kind::List);
        Some(())
    }

    fn branch(&self, index: usize) -> Branch {
        let (split, operand) = (self.splits[index], self.operands[index]);
        let test = match self.kinds[index] {
            Kind::Mask => Test::OneOf((0..64).filter(|bit| operand >> bit & 1 == 1).collect()),
            Kind::List => Test::OneOf(self.lists[operand as usize].clone()),
            kind => Test::AtMost {
                threshold: f64::from_bits(operand),
                missing_right: kind == Kind::MissingRight,
            },
        };
        Branch {
            feature: split.feature(),
            test,
            children: split.children,
            weights: self.weights[index],
        }
    }

    fn root(&self) -> Child {
        if self.splits.is_empty() { Child::leaf(0) } else { Child::split(0) }
    }

    #[inline(always)]
    fn leaf_values(&self, leaf: Child) -> &[f64] {
        &self.values[leaf.leaf_row() * self.width..][..self.width]
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
    }

    pub(crate) fn n_leaves(&self) -> usize {
        self.splits.len() + 1
    }

    /// The most splits from the root to a leaf.
    pub(crate) fn depth(&self) -> usize {
        let mut depths = vec![1; self.splits.len()];
        for (index, split) in self.splits.iter().enumerate() {
            for child in split.children.iter().filter_map(|child| child.as_split()) {
                depths[child] = depths[index] + 1;
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }
}

/// Fills in the weights of the children that are splits, from those of the leaves.
pub(crate) fn weigh_branches(branches: &mut [Branch]) {
    for index in (0..branches.len()).rev() {
        for side in 0..2 {
            if let Some(child) = branches[index].children[side].as_split() {
                branches[index].weights[side] = branches[child].weights.iter().sum();
            }
        }
    }
}

/// A threshold with `low <= threshold < high`, halfway where floats allow.
pub(crate) fn threshold_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}
