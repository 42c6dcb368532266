//! The order in which nodes are split: depth first, best first, or on several threads.
//!
//! Each node carries its own dice, so all three make the same choices.

use std::collections::BTreeMap;

use ml_core::{Context, Result};
use rayon::prelude::*;

use super::draft::{Draft, DraftSplit, Link};
use super::node::{Node, Sample};
use super::splitter::{Ask, Candidate, Offer, Splitter};
use super::{Grower, Grown};
use crate::dice::Dice;

/// A node of fewer cells than this is not worth sharing between threads.
const MIN_PARALLEL_CELLS: usize = 1 << 15;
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
}

/// The buffers of one thread.
struct Worker<'a> {
    grower: &'a Grower<'a>,
    context: &'a Context,
    min_gain: f64,
    node: Node,
    splitter: Splitter<'a>,
    /// Column numbers, in order between nodes, and the swaps that shuffled them.
    features: Vec<usize>,
    swaps: Vec<usize>,
    spare: Vec<Sample>,
}

impl Grower<'_> {
    pub(super) fn grow_samples(
        &self,
        samples: &mut [Sample],
        seed: u64,
        in_parallel: bool,
        context: &Context,
    ) -> Result<Grown> {
        let weight: f64 = samples.iter().map(|sample| sample.weight).sum();
        let min_gain = self.as_gain(self.limits.min_impurity_decrease, weight);
        let new_worker = || Worker::new(self, context, min_gain);
        let root = Task { samples, start: 0, depth: 0, dice: Dice::new(seed), parent: None };
        let draft = match self.limits.max_leaf_nodes {
            Some(max_leaves) => new_worker().best_first(root, max_leaves, in_parallel)?,
            None if in_parallel => self.across_threads(root, &new_worker)?,
            None => new_worker().depth_first(root)?,
        };
        Ok(draft.finish(self, samples, self.as_gain(self.limits.ccp_alpha, weight)))
    }

    /// Large nodes share their columns between the threads, and then the threads take whole subtrees.
    fn across_threads<'a>(
        &self,
        root: Task<'_>,
        new_worker: &(dyn Fn() -> Worker<'a> + Sync),
    ) -> Result<Draft> {
        let share = root.samples.len() / (SUBTREES_A_THREAD * rayon::current_num_threads());
        let most_rows = share.max(MIN_PARALLEL_CELLS / 8 / self.limits.max_features);
        let (mut draft, mut pending, mut subtrees) = (Draft::default(), vec![root], Vec::new());
        let mut worker = new_worker();
        while let Some(task) = pending.pop() {
            if task.samples.len() <= most_rows {
                subtrees.push(task);
            } else if let Some((split, children)) = worker.split(task, true)? {
                pending.extend(attach(&mut draft, split, children));
            }
        }
        drop(worker);
        let grow = |worker: &mut Worker<'_>, mut task: Task<'_>| {
            Ok((task.parent.take(), worker.depth_first(task)?))
        };
        let grown: Result<Vec<_>> = subtrees.into_par_iter().map_init(new_worker, grow).collect();
        grown?.into_iter().for_each(|(parent, subtree)| draft.graft(parent, subtree));
        Ok(draft)
    }
}

/// Adds a split to the draft, and tells its children where it is.
fn attach<'s>(draft: &mut Draft, split: DraftSplit, mut children: [Task<'s>; 2]) -> [Task<'s>; 2] {
    let index = draft.push(split);
    for (side, child) in children.iter_mut().enumerate() {
        child.parent = Some(Link { split: index, side });
    }
    children
}

impl<'a> Worker<'a> {
    fn new(grower: &'a Grower<'a>, context: &'a Context, min_gain: f64) -> Self {
        let (node, swaps, spare) = Default::default();
        let features = (0..grower.x.n_cols()).collect();
        Self {
            grower,
            context,
            min_gain,
            node,
            splitter: Splitter::new(grower),
            features,
            swaps,
            spare,
        }
    }

    fn depth_first(&mut self, root: Task<'_>) -> Result<Draft> {
        let (mut draft, mut pending) = (Draft::default(), vec![root]);
        while let Some(task) = pending.pop() {
            if let Some((split, children)) = self.split(task, false)? {
                pending.extend(attach(&mut draft, split, children).into_iter().rev());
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
                if let Some(found) = self.split(task, in_parallel)? {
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
        Task { samples, start, depth, dice, parent }: Task<'s>,
        in_parallel: bool,
    ) -> Result<Option<(DraftSplit, [Task<'s>; 2])>> {
        let (limits, len) = (&self.grower.limits, samples.len());
        let may_split = depth < limits.max_depth
            && len >= limits.min_samples_split
            && len / 2 >= limits.min_samples_leaf;
        if !may_split || !self.node.load(self.grower, samples) {
            return Ok(None);
        }
        let Some(mut best) = self.best_candidate(samples, dice, in_parallel)? else {
            return Ok(None);
        };
        let node = &self.node;
        self.splitter.gather(best.feature, node, samples);
        self.splitter.refine(&mut best, Ask { node, samples, to_beat: f64::NEG_INFINITY, dice });
        let gain = (best.score - node.baseline).max(0.0) / node.scale;
        if gain + node.slack / node.scale < self.min_gain {
            return Ok(None);
        }
        let feature = best.feature;
        let parted = self.grower.partition(best, samples, self.splitter.codes(), &mut self.spare);
        let bounds = [start, start + parted.n_left, start + len];
        let (left, right) = samples.split_at_mut(parted.n_left);
        let child = |samples, side: usize| {
            let dice = dice.fork(side as u64);
            Task { samples, start: bounds[side], depth: depth + 1, dice, parent: None }
        };
        let split = DraftSplit::new(parent, feature, parted, gain, bounds);
        Ok(Some((split, [child(left, 0), child(right, 1)])))
    }

    /// The best split among `max_features` random columns, or more if those are all constant.
    /// Of columns that tie, the first drawn wins.
    fn best_candidate(
        &mut self,
        samples: &[Sample],
        dice: Dice,
        in_parallel: bool,
    ) -> Result<Option<Candidate>> {
        let Self { grower, context, node, splitter, features, swaps, .. } = self;
        let (n_features, wanted) = (features.len(), grower.limits.max_features);
        let mut ask = Ask { node, samples, to_beat: f64::NEG_INFINITY, dice };
        let mut dice = dice;
        let mut draw = |place: usize| {
            swaps.push(place + dice.below(n_features - place));
            features.swap(place, swaps[place]);
            features[place]
        };
        let mut ahead = Vec::new();
        if in_parallel && samples.len() * wanted >= MIN_PARALLEL_CELLS {
            let drawn: Vec<usize> = (0..wanted).map(&mut draw).collect();
            let offer = |splitter: &mut Splitter<'_>, &feature: &usize| {
                context.check().map(|()| splitter.offer(feature, ask))
            };
            let at_least = wanted.div_ceil(2 * rayon::current_num_threads());
            let drawn = drawn.par_iter().with_min_len(at_least);
            ahead = drawn.map_init(|| Splitter::new(grower), offer).collect::<Result<_>>()?;
        }
        let (mut ahead, mut best, mut any_varies) = (ahead.into_iter(), None, false);
        for place in 0..n_features {
            if place >= wanted && any_varies {
                break;
            }
            context.check()?;
            match ahead.next().unwrap_or_else(|| splitter.offer(draw(place), ask)) {
                Offer::Constant => continue,
                Offer::Better(candidate) if candidate.score > ask.to_beat + node.slack => {
                    ask.to_beat = candidate.score;
                    best = Some(candidate);
                }
                _ => {}
            }
            any_varies = true;
        }
        while let Some(other) = swaps.pop() {
            features.swap(swaps.len(), other);
        }
        Ok(best)
    }
}
