//! The gated recurrent unit (Cho and others, 2014), over sequences of uneven length.
//!
//! The sequences are ranked longest first and their states stored step after step. Each step is then
//! one product over those that are still running, which masks the others at no cost.

use std::cmp::Reverse;
use std::ops::Range;

use ml_core::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Input, Linear, Lookup};
use crate::matrix::{LINE, Matrix};
use crate::parameter::{Gradient, Initializer, Parameter, Role};
use crate::tokens::Sequences;
use crate::vectors::*;

/// A state's delta is clipped here, far above its usual size, so that it cannot explode.
const MAX_DELTA: f32 = 10.0;

/// From the state to the reset gate, the update gate and the candidate, side by side.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Gru(Linear);

/// A backward unit shares its inputs and outputs with a forward one, and has their second halves.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Direction {
    #[default]
    Forward,
    Backward,
}

#[derive(Default)]
pub(crate) struct GruTrace {
    direction: Direction,
    /// The sequences, longest first.
    ranked: Vec<usize>,
    /// The rows of each step, in the matrices below.
    steps: Vec<Range<usize>>,
    /// The position that each row stands for.
    positions: Vec<usize>,
    /// The state before the step.
    before: Matrix,
    /// The two gates and the state's part of the candidate; after the backward pass, their deltas.
    gates: Matrix,
    candidates: Matrix,
    /// By rank, the delta of the state before the step at hand.
    carried: Matrix,
    starts_from_zero: bool,
}

impl Gru {
    pub(crate) fn new(size: usize, first: &mut Initializer) -> Result<Self> {
        Linear::new([size, 3 * size], [(size as f32).sqrt().recip(), 0.0], first).map(Self)
    }

    pub(crate) fn size(&self) -> usize {
        self.0.n_inputs()
    }

    pub(crate) fn validate(&self, size: usize) -> Result<()> {
        ensure!(size.is_multiple_of(LINE), ModelFile, "a state cannot have {size} units");
        self.0.validate([size, 3 * size])
    }

    /// Writes the state after each position to that row of `outputs`. `initial` has a row a sequence.
    pub(crate) fn forward(
        &self,
        (sequences, direction): (&Sequences, Direction),
        inputs: &Lookup,
        initial: Option<&Matrix>,
        outputs: &mut Matrix,
        trace: &mut GruTrace,
    ) {
        trace.arrange(sequences, direction);
        trace.starts_from_zero = initial.is_none();
        let (size, n_rows) = (self.size(), trace.positions.len());
        trace.before.reshape(n_rows, size);
        trace.gates.reshape(n_rows, 3 * size);
        trace.candidates.reshape(n_rows, size);
        for (rank, &sequence) in trace.ranked.iter().enumerate() {
            match initial {
                Some(initial) => trace.before.row_mut(rank).copy_from_slice(initial.row(sequence)),
                None => trace.before.row_mut(rank).fill(0.0),
            }
        }
        for step in 0..trace.steps.len() {
            let rows = trace.steps[step].clone();
            if step == 0 && trace.starts_from_zero {
                self.0.fill_with_bias(trace.gates.rows_mut(rows));
            } else {
                self.0.forward_rows(&trace.before, rows, &mut trace.gates);
            }
            vectorised!(step_forward(step, inputs, outputs, trace));
        }
    }

    /// Adds to the deltas of `inputs`, and leaves [`GruTrace::initial_deltas`].
    pub(crate) fn backward(
        &self,
        output_deltas: &Matrix,
        inputs: &mut Lookup,
        trace: &mut GruTrace,
    ) {
        trace.carried.reset(trace.ranked.len(), self.size());
        for step in (0..trace.steps.len()).rev() {
            vectorised!(step_backward(step, output_deltas, inputs, trace));
            if step > 0 || !trace.starts_from_zero {
                let rows = trace.steps[step].clone();
                let carried = trace.carried.rows_mut(0..rows.len());
                self.0.add_backward(trace.gates.left().rows(rows), carried);
            }
        }
    }

    pub(crate) fn parameters(&mut self) -> [(&mut Parameter, Role); 2] {
        self.0.parameters(Role::Weights)
    }
}

impl GruTrace {
    /// No sequence may be empty.
    fn arrange(&mut self, sequences: &Sequences, direction: Direction) {
        self.direction = direction;
        self.ranked.clear();
        self.ranked.extend(0..sequences.len());
        self.ranked.sort_by_key(|&sequence| Reverse(sequences.span(sequence).len()));
        self.steps.clear();
        self.positions.clear();
        for step in 0..sequences.span(self.ranked[0]).len() {
            let start = self.positions.len();
            let spans = self.ranked.iter().map(|&sequence| sequences.span(sequence));
            self.positions.extend(spans.map_while(|mut span| match direction {
                Direction::Forward => span.nth(step),
                Direction::Backward => span.nth_back(step),
            }));
            self.steps.push(start..self.positions.len());
        }
    }

    /// Each sequence, with the delta of its initial state.
    pub(crate) fn initial_deltas(&self) -> impl Iterator<Item = (usize, &[f32])> {
        self.ranked.iter().copied().zip(self.carried.iter())
    }

    pub(crate) fn gradients(&self) -> [Gradient<'_>; 2] {
        Linear::gradients(Input::Dense(&self.before), &self.gates)
    }
}

#[inline(always)]
fn step_forward<S: Simd>(
    simd: S,
    step: usize,
    inputs: &Lookup,
    outputs: &mut Matrix,
    trace: &mut GruTrace,
) {
    let size = trace.before.n_cols();
    let first = trace.direction as usize * size;
    let mut next_rows = trace.steps.get(step + 1).cloned().unwrap_or_default();
    for row in trace.steps[step].clone() {
        let position = trace.positions[row];
        let input = &inputs.projected.values.row(inputs.places[position] as usize)[3 * first..];
        let (gates, candidates) = (trace.gates.row_mut(row), trace.candidates.row_mut(row));
        let (before, after) =
            (trace.before.row(row), &mut outputs.row_mut(position)[first..][..size]);
        // Two short loops overlap their long chains of arithmetic better than one.
        for at in starts(simd, 2 * size) {
            store(simd, gates, at, sigmoid(simd, load(simd, input, at) + load(simd, gates, at)));
        }
        for at in starts(simd, size) {
            let (reset, update) = (load(simd, gates, at), load(simd, gates, size + at));
            let recalled = load(simd, gates, 2 * size + at);
            let candidate = tanh(simd, reset.mul_add(recalled, load(simd, input, 2 * size + at)));
            store(simd, candidates, at, candidate);
            store(simd, after, at, update.mul_add(load(simd, before, at) - candidate, candidate));
        }
        if let Some(next) = next_rows.next() {
            trace.before.row_mut(next).copy_from_slice(after);
        }
    }
}

#[inline(always)]
fn step_backward<S: Simd>(
    simd: S,
    step: usize,
    output_deltas: &Matrix,
    inputs: &mut Lookup,
    trace: &mut GruTrace,
) {
    let (size, one) = (trace.before.n_cols(), splat(simd, 1.0));
    let first = trace.direction as usize * size;
    for (rank, row) in trace.steps[step].clone().enumerate() {
        let position = trace.positions[row];
        let place = inputs.places[position] as usize;
        let input_deltas = &mut inputs.projected.deltas.row_mut(place)[3 * first..];
        let (gates, carried) = (trace.gates.row_mut(row), trace.carried.row_mut(rank));
        let (before, candidates) = (trace.before.row(row), trace.candidates.row(row));
        let output_deltas = &output_deltas.row(position)[first..];
        for at in starts(simd, size) {
            let (reset, update) = (load(simd, gates, at), load(simd, gates, size + at));
            let (recalled, candidate) =
                (load(simd, gates, 2 * size + at), load(simd, candidates, at));
            let delta = load(simd, output_deltas, at) + load(simd, carried, at);
            let delta = flushed(simd, delta.clamp(-MAX_DELTA, MAX_DELTA));
            let renewed = delta * (one - update);
            let of_candidate = renewed * (one - candidate * candidate);
            let of_update = renewed * update * (load(simd, before, at) - candidate);
            let of_reset = of_candidate * recalled * reset * (one - reset);
            store(simd, carried, at, delta * update);
            store(simd, gates, at, of_reset);
            store(simd, gates, size + at, of_update);
            store(simd, gates, 2 * size + at, of_candidate * reset);
            add(simd, input_deltas, at, of_reset);
            add(simd, input_deltas, size + at, of_update);
            add(simd, input_deltas, 2 * size + at, of_candidate);
        }
    }
}
