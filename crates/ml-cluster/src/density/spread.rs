//! DBSCAN's three passes: count, link the core rows, and attach the border.
//!
//! No neighbourhood is stored. What a row finds in a leaf is a mask of 32 bits, so counting is a
//! population count, and linking takes one step for each group of a leaf and not for each pair.

use ml_core::{Context, Result, Stage};
use ml_neighbors::Leaves;
use rayon::prelude::*;

use crate::graph::{LEAF, Runs, Sets, places, renumber};

/// The mark of a leaf without core rows.
const NO_CORE: u32 = u32::MAX;
/// Leaves are linked to those this far back first. That joins whole runs, which the rest can skip.
const WINDOWS: [[usize; 2]; 2] = [[0, 4], [4, usize::MAX]];

/// What is known of a leaf's rows, as masks of places.
#[derive(Clone, Copy, Default)]
struct Masks {
    core: u32,
    /// Not core, but not alone either.
    doubtful: u32,
    /// For each core row, those that are linked to it within the leaf.
    groups: [u32; LEAF],
}

impl Masks {
    fn groups(&self) -> impl Iterator<Item = u32> {
        self.groups_among(self.core)
    }

    fn groups_among(&self, mut core: u32) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            let group = self.groups[places(core).next()?];
            core &= !group;
            Some(group)
        })
    }
}

/// The position that stands for a group.
fn leader(leaf: usize, group: u32) -> u32 {
    (leaf * LEAF) as u32 + group.trailing_zeros()
}

struct Spread<'a> {
    leaves: &'a Leaves<'a>,
    limit: f64,
    stage: Stage<'a>,
}

/// Each row's label, whether it is core, and the number of clusters.
pub(super) fn spread(
    leaves: &Leaves<'_>,
    eps: f64,
    min_samples: usize,
    context: &Context,
) -> Result<(Vec<i32>, Vec<bool>, usize)> {
    let (rows, n_leaves) = (leaves.rows(), leaves.n_leaves());
    let stage = context.stage("searches", (2 + WINDOWS.len()) * n_leaves);
    let spread = Spread { leaves, limit: leaves.reduced(eps), stage };
    let mut masks = vec![Masks::default(); n_leaves];
    masks.par_iter_mut().with_min_len(leaves.per_task()).enumerate().try_for_each(
        |(leaf, masks)| {
            *masks = spread.count(leaf, min_samples);
            spread.stage.advance(1)
        },
    )?;
    let each_leaf = || (0..n_leaves).into_par_iter().with_min_len(leaves.per_task());
    let sets = Sets::new(rows.len());
    let runs = |mark: &dyn Fn(usize, u32) -> u32| {
        Runs::new(masks.iter().enumerate().map(|(leaf, masks)| {
            let mut marks = masks.groups().map(|group| mark(leaf, group));
            let first = marks.next().unwrap_or(NO_CORE);
            marks.all(|mark| mark == first).then_some(first)
        }))
    };
    let root = |leaf, group| sets.root(leader(leaf, group));
    for window in WINDOWS {
        let runs = runs(&root);
        each_leaf().try_for_each(|leaf| {
            spread.link(leaf, window, &masks, &runs, &sets);
            spread.stage.advance(1)
        })?;
    }

    let mut labels = vec![-1; rows.len()];
    for (leaf, masks) in masks.iter().enumerate() {
        for group in masks.groups() {
            let root = root(leaf, group) as i32;
            places(group).for_each(|place| labels[rows[leaf * LEAF + place] as usize] = root);
        }
    }
    let n_clusters = renumber(&mut labels, rows.len());
    let core = labels.iter().map(|&label| label >= 0).collect();
    let label = |leaf, group| labels[rows[leader(leaf, group) as usize] as usize] as u32;
    let runs = runs(&label);
    let borders = each_leaf().map(|leaf| {
        spread.stage.advance(1)?;
        Ok(spread.attach(leaf, &masks, &runs, label))
    });
    for (row, label) in borders.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        labels[row as usize] = label;
    }
    Ok((labels, core, n_clusters))
}

impl Spread<'_> {
    fn limits(&self, searching: u32) -> [f64; LEAF] {
        std::array::from_fn(|place| if searching >> place & 1 == 1 { self.limit } else { -1.0 })
    }

    fn count(&self, leaf: usize, min_samples: usize) -> Masks {
        let (mut counts, mut inside, mut masks) = ([0; LEAF], [0; LEAF], Masks::default());
        // A walk meets its own leaf first, when every row is still searching.
        self.leaves.walk(leaf, [self.limit; LEAF], &|_| true, &mut |met, limits| {
            if met.leaf == leaf {
                inside = met.found;
            }
            for place in places(met.finders) {
                counts[place] += met.found[place].count_ones() as usize;
                limits[place] = if counts[place] < min_samples { self.limit } else { -1.0 };
            }
        });
        for (place, &count) in counts.iter().enumerate() {
            masks.core |= u32::from(count >= min_samples) << place;
            masks.doubtful |= u32::from(count > 1 && count < min_samples) << place;
        }
        let mut left = masks.core;
        while left != 0 {
            let (mut group, mut done) = (1 << left.trailing_zeros(), 0);
            while group != done && group != left {
                let fresh = group & !done;
                done = group;
                group |= places(fresh).fold(0, |near, place| near | inside[place]) & masks.core;
            }
            places(group).for_each(|place| masks.groups[place] = group);
            left &= !group;
        }
        masks
    }

    /// Joins a leaf's groups to those of the leaves from `near` to `far` before it.
    fn link(
        &self,
        leaf: usize,
        [near, far]: [usize; 2],
        masks: &[Masks],
        runs: &Runs,
        sets: &Sets,
    ) {
        let (own, mark) = (&masks[leaf], runs.mark(leaf..leaf + 1));
        let window = leaf.saturating_sub(far)..leaf.saturating_sub(near);
        let wanted = |leaves: std::ops::Range<usize>| {
            let leaves = leaves.start.max(window.start)..leaves.end.min(window.end);
            !leaves.is_empty()
                && runs.mark(leaves).is_none_or(|other| {
                    other != NO_CORE && mark.is_none_or(|own| sets.root(own) != sets.root(other))
                })
        };
        self.leaves.walk(leaf, self.limits(own.core), &wanted, &mut |met, _| {
            let other = &masks[met.leaf];
            for group in own.groups_among(met.finders) {
                let found =
                    places(group & met.finders).fold(0, |all, place| all | met.found[place]);
                for theirs in other.groups_among(found & other.core) {
                    sets.join(leader(leaf, group), leader(met.leaf, theirs));
                }
            }
        });
    }

    /// The border rows of a leaf, each with the lowest label among the core rows that it reaches.
    fn attach(
        &self,
        leaf: usize,
        masks: &[Masks],
        runs: &Runs,
        label: impl Fn(usize, u32) -> u32,
    ) -> Vec<(u32, i32)> {
        let (doubtful, mut lowest) = (masks[leaf].doubtful, [u32::MAX; LEAF]);
        let wanted = |leaves| runs.mark(leaves) != Some(NO_CORE);
        self.leaves.walk(leaf, self.limits(doubtful), &wanted, &mut |met, limits| {
            let (other, shared) = (&masks[met.leaf], runs.mark(met.leaf..met.leaf + 1));
            for place in places(met.finders) {
                for group in other.groups_among(met.found[place] & other.core) {
                    let label = shared.unwrap_or_else(|| label(met.leaf, group));
                    lowest[place] = lowest[place].min(label);
                }
                limits[place] = if lowest[place] == 0 { -1.0 } else { self.limit };
            }
        });
        let rows = &self.leaves.rows()[leaf * LEAF..];
        places(doubtful).map(|place| (rows[place], lowest[place] as i32)).collect()
    }
}
