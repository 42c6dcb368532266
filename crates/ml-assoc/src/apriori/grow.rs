//! One more level of one tree: join siblings, prune by subsets, and count what is left.

use std::ops::Range;

use ml_core::Result;

use super::{Level, Path, Tree};
use crate::budget::Budget;
use crate::data::{Bits, Column};
use crate::search::Search;

/// A node in some tree; its depth is known from where it is used.
#[derive(Clone, Copy)]
struct Link {
    root: usize,
    node: usize,
}

pub(super) struct Grower<'a> {
    trees: &'a [Tree],
    root: usize,
    min_count: u32,
    budget: &'a Budget<'a>,
    path: Path<'a>,
    /// For each node on the path, in turn, the itemsets that lack one of its items.
    subsets: Vec<Link>,
    siblings: Vec<Column>,
    candidates: Vec<Column>,
    next: Level,
    /// What the budget has been told of.
    n_paid: usize,
    n_unpaid_steps: u64,
}

impl<'a> Grower<'a> {
    pub(super) fn new(
        trees: &'a [Tree],
        root: usize,
        bits: &'a Bits,
        search: &Search<'_>,
        budget: &'a Budget<'a>,
    ) -> Self {
        let (path, min_count) = (Path::new(bits, &trees[root], search), search.min_count);
        let (subsets, siblings, candidates, next, n_paid, n_unpaid_steps) = Default::default();
        Self {
            trees,
            root,
            min_count,
            budget,
            path,
            subsets,
            siblings,
            candidates,
            next,
            n_paid,
            n_unpaid_steps,
        }
    }

    pub(super) fn next_level(mut self) -> Result<Level> {
        self.descend(0, 0)?;
        self.pay()?;
        let levels = &self.trees[self.root].levels;
        self.start_children_of(levels[levels.len() - 1].items.len());
        self.next.items.shrink_to_fit();
        self.next.counts.shrink_to_fit();
        Ok(self.next)
    }

    fn start_children_of(&mut self, node: usize) {
        self.next.starts.resize(node + 1, self.next.items.len() as u32);
    }

    fn pay(&mut self) -> Result<()> {
        let n_new =
            self.next.items.len() - std::mem::replace(&mut self.n_paid, self.next.items.len());
        self.budget.spend(n_new as u64, std::mem::take(&mut self.n_unpaid_steps))
    }

    fn descend(&mut self, depth: usize, node: usize) -> Result<()> {
        let tree = &self.trees[self.root];
        let last = tree.levels.len() - 1;
        if depth + 1 == last {
            return self.join(depth, node);
        }
        for child in tree.children(depth, node) {
            let leaves =
                (depth + 1..last).fold(child..child + 1, |nodes, at| tree.below(at, nodes));
            if leaves.len() > 1 {
                let (item, n_subsets) = (tree.levels[depth + 1].items[child], self.subsets.len());
                self.path.step(depth + 1, self.path.column(item));
                for at in 0..=depth {
                    self.subsets.push(self.subset_with(item, depth, n_subsets, at));
                }
                self.subsets.push(Link { root: self.root, node });
                self.descend(depth + 1, child)?;
                self.subsets.truncate(n_subsets);
            }
        }
        Ok(())
    }

    /// Adds `item` to one of the subsets of the node at `depth`, which end at `end`.
    fn subset_with(&self, item: u32, depth: usize, end: usize, at: usize) -> Link {
        if depth == 0 {
            return Link { root: item as usize, node: 0 };
        }
        let link = self.subsets[end - 1 - depth + at];
        let (children, items) = self.children(link, depth - 1);
        Link { node: children.start + items.partition_point(|&other| other < item), ..link }
    }

    fn children(&self, link: Link, depth: usize) -> (Range<usize>, &'a [u32]) {
        let tree = &self.trees[link.root];
        let children = tree.children(depth, link.node);
        (children.clone(), tree.levels.get(depth + 1).map_or(&[], |level| &level.items[children]))
    }

    /// Extends each child of `parent`, the node at `depth`, by the siblings before it.
    fn join(&mut self, depth: usize, parent: usize) -> Result<()> {
        let tree = &self.trees[self.root];
        let (level, parent_count) = (&tree.levels[depth + 1], tree.levels[depth].counts[parent]);
        self.siblings.clear();
        for node in tree.children(depth, parent).filter(|&node| level.counts[node] < parent_count) {
            let column = self.path.column(level.items[node]);
            self.candidates.clone_from(&self.siblings);
            self.siblings.push(*column);
            self.n_unpaid_steps += 1 + self.candidates.len() as u64 / 16;
            for at in 0..=depth {
                if !self.candidates.is_empty() {
                    let subset = self.subset_with(column.item, depth, self.subsets.len(), at);
                    let (_, frequent) = self.children(subset, depth);
                    keep_among(&mut self.candidates, frequent);
                }
            }
            if !self.candidates.is_empty() {
                self.start_children_of(node);
                self.path.step(depth + 1, column);
            }
            for candidate in &self.candidates {
                let count = self.path.step(depth + 2, candidate);
                if count >= self.min_count {
                    self.next.items.push(candidate.item);
                    self.next.counts.push(count);
                }
            }
            if self.n_unpaid_steps > 1 << 10 {
                self.pay()?;
            }
        }
        Ok(())
    }
}

/// Keeps the candidates whose items are among `items`. Both rise.
fn keep_among(candidates: &mut Vec<Column>, items: &[u32]) {
    let (mut read, mut other, mut n_kept) = (0, 0, 0);
    while let (Some(&candidate), Some(&item)) = (candidates.get(read), items.get(other)) {
        candidates[n_kept] = candidate;
        n_kept += usize::from(candidate.item == item);
        read += usize::from(candidate.item <= item);
        other += usize::from(candidate.item >= item);
    }
    candidates.truncate(n_kept);
}
