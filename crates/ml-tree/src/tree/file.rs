//! A tree as it is saved: one flat array for each property of the splits.

use serde::{Deserialize, Serialize, Serializer};

use super::{Branch, Child, Test, Tree};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TreeFile {
    feature: Vec<usize>,
    /// 0 sends missing values left, 1 sends them right, 2 tests categories.
    kind: Vec<u8>,
    /// One for each split of kind 0 or 1.
    #[serde(with = "ml_core::file::exact")]
    threshold: Vec<f64>,
    /// One list for each split of kind 2.
    categories: Vec<Vec<u32>>,
    /// Left and right in turn: a split's index, or `-1 - r` for row `r` of `values`.
    children: Vec<i32>,
    weights: Vec<f64>,
    width: usize,
    values: Vec<f64>,
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut file = TreeFile::default();
        for branch in (0..self.splits.len()).map(|index| self.branch(index)) {
            file.feature.push(branch.feature);
            file.children.extend(branch.children.map(|child| child.0));
            file.weights.extend(branch.weights);
            match branch.test {
                Test::AtMost { threshold, missing_right } => {
                    file.kind.push(missing_right.into());
                    file.threshold.push(threshold);
                }
                Test::OneOf(listed) => {
                    file.kind.push(2);
                    file.categories.push(listed);
                }
            }
        }
        TreeFile { width: self.width, values: self.values.clone(), ..file }.serialize(serializer)
    }
}

impl TryFrom<TreeFile> for Tree {
    type Error = &'static str;

    fn try_from(file: TreeFile) -> Result<Self, Self::Error> {
        let n_splits = file.feature.len();
        let count = |kinds: &[u8]| file.kind.iter().filter(|kind| kinds.contains(kind)).count();
        let lengths_agree = file.kind.len() == n_splits
            && [file.children.len(), file.weights.len()] == [2 * n_splits; 2]
            && [file.threshold.len(), file.categories.len()] == [count(&[0, 1]), count(&[2])]
            && file.threshold.len() + file.categories.len() == n_splits;
        if !lengths_agree {
            return Err("the arrays of a tree differ in length");
        }
        if file.threshold.iter().any(|threshold| threshold.is_nan())
            || !file.weights.iter().all(|&weight| weight > 0.0)
            || !file.categories.iter().all(|listed| listed.is_sorted_by(|a, b| a < b))
        {
            return Err("a tree holds an impossible threshold, weight or category list");
        }
        let (mut thresholds, mut lists) = (file.threshold.into_iter(), file.categories.into_iter());
        let branches = (0..n_splits).map(|index| Branch {
            feature: file.feature[index],
            test: match file.kind[index] {
                2 => Test::OneOf(lists.next().unwrap_or_default()),
                kind => Test::AtMost {
                    threshold: thresholds.next().unwrap_or_default(),
                    missing_right: kind == 1,
                },
            },
            children: [0, 1].map(|side| Child(file.children[2 * index + side])),
            weights: [0, 1].map(|side| file.weights[2 * index + side]),
        });
        Self::new(branches, file.values, file.width).ok_or("the nodes of a tree do not form a tree")
    }
}
