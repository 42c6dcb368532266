//! The order in which nodes are split: depth first, best first, or on several threads.
//!
//! Each node carries its own dice, so all three make the same choices.

use std::collections::BTreeMap;

use ml_core::{Context, Result};
use rayon::prelude::*;

use super::choose::{Choice, Chooser, MIN_PARALLEL_CELLS};
use super::draft::{Draft, DraftSplit, Link};
use super::node::{Node, Sample, Scoring};
use super::splitter::{Ask, Splitter};
use super::{Grower, Grown};
use crate::dice::Dice;

/// A tree is cut into about this many subtrees for each thread.
const SUBTREES_A_THREAD: usize = 8;

/// A node that may yet be split.
struct Task<'s> {
    samples: &'s mut [Sample],
    /// The place of the first sample among the tree's.
    start: usize,
    depth: usize,
    dice: Dice,
    parent: Option<Link>,
    /// How many of the chooser's constant columns its ancestors found.
    n_constants: usize,
}

/// The buffers of one thread.
struct Worker<'a, S> {
    grower: &'a Grower<'a>,
    min_gain: f64,
    node: Node,
    chooser: Chooser<'a, S>,
    spare: Vec<Sample>,
}

pub(super) fn grow<'a, S: Splitter<'a>>(
    grower: &'a Grower<'a>,
    samples: &mut [Sample],
    seed: u64,
    in_parallel: bool,
    context: &'a Context,
) -> Result<Grown> {
    let weight: f64 = samples.iter().map(|sample| sample.weight).sum();
    let min_gain = grower.as_gain(grower.limits.min_impurity_decrease, weight);
    let new_worker = || {
        let chooser = Chooser::<S>::new(grower, context);
        Worker { grower, min_gain, node: Node::default(), chooser, spare: Vec::new() }
    };
    let root =
        Task { samples, start: 0, depth: 0, dice: Dice::new(seed), parent: None, n_constants: 0 };
    let draft = match grower.limits.max_leaf_nodes {
        Some(max_leaves) => new_worker().best_first(root, max_leaves, in_parallel)?,
        None if in_parallel => across_threads(root, &new_worker)?,
        None => new_worker().depth_first(root)?,
    };
    Ok(draft.finish(grower, samples, grower.as_gain(grower.limits.ccp_alpha, weight)))
}

/// Large nodes share their columns between the threads, and then the threads take whole subtrees.
fn across_threads<'a, S: Splitter<'a>>(
    root: Task<'_>,
    new_worker: &(dyn Fn() -> Worker<'a, S> + Sync),
) -> Result<Draft> {
    let mut worker = new_worker();
    let limits = worker.grower.limits;
    let share = root.samples.len() / (SUBTREES_A_THREAD * rayon::current_num_threads());
    let most_rows = share.max(MIN_PARALLEL_CELLS / 8 / limits.max_features);
    let (mut draft, mut pending, mut subtrees) = (Draft::default(), vec![root], Vec::new());
    while let Some(task) = pending.pop() {
        if task.samples.len() <= most_rows && task.depth < limits.max_depth {
            subtrees.push(task);
        } else if let Some((split, children)) = worker.split(task, true)? {
            pending.extend(attach(&mut draft, split, children));
        }
    }
    drop(worker);
    let grow = |worker: &mut Worker<'a, S>, task: Task<'_>| {
        Ok((task.parent, worker.depth_first(Task { parent: None, n_constants: 0, ..task })?))
    };
    let grown: Result<Vec<_>> = subtrees.into_par_iter().map_init(new_worker, grow).collect();
    grown?.into_iter().for_each(|(parent, subtree)| draft.graft(parent, subtree));
    Ok(draft)
}

/// Adds a split to the draft, and tells its children where it is.
#[inline]
fn attach<'s>(draft: &mut Draft, split: DraftSplit, mut children: [Task<'s>; 2]) -> [Task<'s>; 2] {
    let index = draft.push(split);
    for (side, child) in children.iter_mut().enumerate() {
        child.parent = Some(Link::new(index, side));
    }
    children
}

impl<'a, S: Splitter<'a>> Worker<'a, S> {
    fn depth_first(&mut self, root: Task<'_>) -> Result<Draft> {
        let (mut draft, mut pending) = (Draft::default(), vec![root]);
        while let Some(task) = pending.pop() {
            if let Some((split, children)) = self.split(task, false)? {
                let [left, right] = attach(&mut draft, split, children);
                pending.extend([right, left]);
            }
        }
        Ok(draft)
    }

    fn best_first(
        &mut self,
        root: Task<'_>,
        max_leaves: usize,
        in_parallel: bool,
    ) -> Result<Draft> {
        let (mut draft, mut pending, mut ready) = (Draft::default(), vec![root], BTreeMap::new());
        for _ in 1..max_leaves {
            for task in pending.drain(..) {
                if let Some(found) = self.split(Task { n_constants: 0, ..task }, in_parallel)? {
                    // Gains are not negative, so their bits sort as they do.
                    ready.insert((found.0.gain.to_bits(), found.0.bounds), found);
                }
            }
            let Some((_, (split, children))) = ready.pop_last() else { break };
            pending.extend(attach(&mut draft, split, children));
        }
        Ok(draft)
    }

    /// Finds a node's split, if it should have one, and partitions its samples.
    fn split<'s>(
        &mut self,
        Task { samples, start, depth, dice, parent, n_constants }: Task<'s>,
        in_parallel: bool,
    ) -> Result<Option<(DraftSplit, [Task<'s>; 2])>> {
        let Self { grower, node, chooser, .. } = self;
        let len = samples.len();
        let may_split = depth < grower.limits.max_depth
            && len >= grower.limits.min_samples_split
            && len / 2 >= grower.limits.min_samples_leaf;
        if !may_split || !node.load(grower, samples) {
            return Ok(None);
        }
        chooser.keep_constants(n_constants);
        let ask = Ask { node, samples, dice };
        let mut best = None;
        chooser.choose(ask, in_parallel, &mut best)?;
        let Some(Choice { feature, lane, ref mut score, ref mut plan }) = best else {
            return Ok(None);
        };
        chooser.splitter.refine(lane, ask, score, plan);
        let Scoring { baseline, scale, slack, .. } = node.scoring;
        let gain = (*score - baseline).max(0.0) / scale;
        if gain + slack / scale < self.min_gain {
            return Ok(None);
        }
        let (n_left, test) = chooser.splitter.apply(lane, plan, samples, &mut self.spare);
        let (bounds, n_constants) = ([start, start + n_left, start + len], chooser.n_constants());
        let (left, right) = samples.split_at_mut(n_left);
        let child = |samples, side: usize| {
            let dice = dice.fork(side as u64);
            Task { samples, start: bounds[side], depth: depth + 1, dice, parent: None, n_constants }
        };
        let split = DraftSplit::new(parent, feature, test, gain, bounds);
        Ok(Some((split, [child(left, 0), child(right, 1)])))
    }
}
