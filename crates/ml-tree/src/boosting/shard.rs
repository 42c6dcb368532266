//! One block's part in growing one tree: its rounded derivatives, and which leaf each row is in.

use std::ops::Range;

use super::binned::{Cells, Column};
use super::histogram::Pair;
use super::rounding::Rounding;
use super::scores::{Slab, Truth};
use crate::dice::Dice;
use crate::partition::{partition, partition_rows};

/// The buffers of a shard, which outlive its tree.
#[derive(Default)]
pub(super) struct Buffers {
    pairs: Vec<Pair>,
    order: Vec<u32>,
    spare: Vec<u32>,
    /// For each leaf, where in `order` its rows stand: those that histograms sum, then the others.
    leaves: Vec<[Range<usize>; 2]>,
    /// Whether the others count for a leaf's size and value. Those that `subsample` left out do not.
    others_count: bool,
}

pub(super) struct Shard<'a> {
    pub(super) cells: &'a Cells,
    pub(super) truth: &'a Truth,
    pub(super) slab: &'a mut Slab,
    pub(super) buffers: &'a mut Buffers,
}

impl Shard<'_> {
    /// Rounds the derivatives and puts the rows in the root. Returns how many count, and their sum.
    pub(super) fn start(
        &mut self,
        rounding: Rounding,
        subsample: f64,
        mut dice: Dice,
    ) -> (usize, Pair) {
        let Buffers { pairs, order, spare, leaves, others_count } = self.buffers;
        let n_rows = self.truth.n_rows;
        pairs.resize(self.truth.y.len(), 0);
        rounding.apply(self.slab, dice.below(u32::MAX as usize) as u32, pairs);
        spare.resize(n_rows, 0);
        order.clear();
        order.extend(0..n_rows as u32);
        *others_count = subsample == 1.0;
        let mut n_summed = n_rows;
        if !*others_count {
            n_summed = partition(order, spare, |_, _| dice.between(0.0, 1.0) < subsample);
            order[n_summed..].iter().for_each(|&row| pairs[row as usize] = 0);
        } else if rounding.chance_a_unit.is_some() {
            n_summed = partition_rows(order, spare, |row| pairs[row as usize] != 0);
        }
        leaves.clear();
        leaves.push([0..n_summed, n_summed..n_rows]);
        (self.len(0), self.buffers.pairs[..n_rows].iter().sum())
    }

    /// Moves the rows of `leaf` that go right to a new leaf, and returns how many that count stay.
    pub(super) fn split(
        &mut self,
        leaf: usize,
        column: (usize, &Column),
        goes_left: &[bool; 256],
    ) -> usize {
        let Buffers { order, spare, leaves, .. } = self.buffers;
        let right = leaves[leaf].each_mut().map(|rows| {
            let middle = rows.start
                + self.cells.partition(column, goes_left, &mut order[rows.clone()], spare);
            middle..std::mem::replace(&mut rows.end, middle)
        });
        leaves.push(right);
        self.len(leaf)
    }

    /// The runs of a leaf's rows that count.
    fn counted(&self, leaf: usize) -> impl Iterator<Item = &[u32]> {
        let Buffers { order, leaves, others_count, .. } = &*self.buffers;
        leaves[leaf][..1 + usize::from(*others_count)].iter().map(|rows| &order[rows.clone()])
    }

    fn len(&self, leaf: usize) -> usize {
        self.counted(leaf).map(<[u32]>::len).sum()
    }

    pub(super) fn add_to(&self, band: usize, histogram: &mut [Pair], leaf: usize) {
        let Buffers { order, leaves, pairs, .. } = &*self.buffers;
        self.cells.add_to(band, histogram, &order[leaves[leaf][0].clone()], pairs);
    }

    /// The exact sums of a leaf's gradients, Hessians and weights.
    pub(super) fn sums(&self, leaf: usize) -> [f64; 3] {
        let columns = [&self.slab.gradients, &self.slab.hessians, &self.truth.weights];
        let columns = columns.map(|column| &column[..self.truth.n_rows]);
        let add = |sums: [f64; 3], &row: &u32| {
            std::array::from_fn(|at| sums[at] + f64::from(columns[at][row as usize]))
        };
        self.counted(leaf).flatten().fold([0.0; 3], add)
    }

    pub(super) fn residuals(&self, leaf: usize) -> impl Iterator<Item = (f64, f64)> {
        self.counted(leaf).flatten().map(|&row| self.truth.residual(self.slab, row as usize))
    }

    /// Adds each leaf's step to the scores of all its rows.
    pub(super) fn take_steps(&mut self, steps: &[f64]) {
        let scores = self.slab.scores.as_mut_slice();
        for (leaf, step) in self.buffers.leaves.iter().zip(steps) {
            for rows in leaf.clone() {
                self.buffers.order[rows].iter().for_each(|&row| scores[row as usize] += step);
            }
        }
    }
}
