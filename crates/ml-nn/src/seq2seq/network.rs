//! A GRU over the source in each direction, and a GRU with attention over the target.

use ml_core::{Result, file};
use serde::{Deserialize, Serialize};

use crate::layers::attention::Attention;
use crate::layers::{
    Activation, Direction, Embedding, Gru, GruTrace, Input, Lookup, Noise, Signal, Stack,
    StackTrace,
};
use crate::matrix::{LINE, Matrix};
use crate::parameter::{Gradient, Initializer, Parameter, Role};
use crate::tokens::Sequences;
use crate::training::Network;

/// The target code that starts the decoder, and that it gives to stop.
pub(super) const BOUNDARY: u32 = 0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct EncoderDecoder {
    source: Embedding,
    /// Forward and backward, each of half the decoder's size.
    encoders: [Gru; 2],
    target: Embedding,
    decoder: Gru,
    /// From the decoder's state and its context to the score of each next code.
    head: Stack,
}

#[derive(Default)]
pub(super) struct Trace {
    /// Each ends with a code for its end, so none is empty.
    pub(super) sources: Sequences,
    source: Lookup,
    encoders: [GruTrace; 2],
    /// Both directions' states at each source position.
    memory: Signal,
    /// For each target, the decoder's state before it.
    pub(super) states: Matrix,
    /// What the decoder reads.
    pub(super) targets: Sequences,
    target: Lookup,
    decoder: GruTrace,
    attention: Attention,
    /// The decoder's state after each target position, then its context.
    pub(super) joined: Signal,
    head: StackTrace,
}

impl EncoderDecoder {
    pub(super) fn new(
        [n_source_codes, n_target_codes]: [usize; 2],
        [embedding_size, hidden_size]: [usize; 2],
        seed: u64,
    ) -> Result<Self> {
        let (size, first) = (hidden_size.next_multiple_of(2 * LINE), &mut Initializer::new(seed));
        let bounds = [1.0, (3.0 / embedding_size as f32).sqrt()];
        Ok(Self {
            source: Embedding::new([n_source_codes, embedding_size, 3 * size], bounds, first)?,
            encoders: [Gru::new(size / 2, first)?, Gru::new(size / 2, first)?],
            target: Embedding::new([n_target_codes, embedding_size, 3 * size], bounds, first)?,
            decoder: Gru::new(size, first)?,
            head: Stack::new(2 * size, [(size, Activation::Tanh)], n_target_codes, first)?,
        })
    }

    pub(super) fn validate(&self, [n_source_codes, n_target_codes]: [usize; 2]) -> Result<()> {
        let half = self.encoders[0].size();
        self.source.validate(n_source_codes, 6 * half)?;
        self.encoders.iter().try_for_each(|encoder| encoder.validate(half))?;
        self.target.validate(n_target_codes, 6 * half)?;
        self.decoder.validate(2 * half)?;
        self.head.validate()?;
        file::check_len("the layer after the decoder", self.head.n_inputs(), 4 * half)?;
        file::check_len("the last layer", self.head.n_outputs(), n_target_codes)
    }

    /// Reads the trace's sources, and leaves each direction's last state as the decoder's first.
    pub(super) fn encode(&self, trace: &mut Trace) {
        let Trace { sources, source, encoders, memory, states, .. } = trace;
        let (size, memory) = (self.decoder.size(), &mut memory.values);
        self.source.forward(&sources.codes, source);
        memory.reshape(sources.codes.len(), size);
        for direction in [Direction::Forward, Direction::Backward] {
            let (encoder, trace) =
                (&self.encoders[direction as usize], &mut encoders[direction as usize]);
            encoder.forward((sources, direction), source, None, memory, trace);
        }
        states.reshape(sources.len(), size);
        for sequence in 0..sources.len() {
            let (span, (forward, backward)) =
                (sources.span(sequence), states.row_mut(sequence).split_at_mut(size / 2));
            forward.copy_from_slice(&memory.row(span.end - 1)[..size / 2]);
            backward.copy_from_slice(&memory.row(span.start)[size / 2..]);
        }
    }

    /// The scores of the code after each position of the trace's targets, each of which goes on from
    /// its row of the states and attends to the source that `source_of` names.
    pub(super) fn decode<'a>(
        &self,
        source_of: &dyn Fn(usize) -> usize,
        noise: Option<&mut Noise>,
        trace: &'a mut Trace,
    ) -> &'a mut Signal {
        let Trace {
            sources,
            memory,
            states,
            targets,
            target,
            decoder,
            attention,
            joined,
            head,
            ..
        } = trace;
        let joined = &mut joined.values;
        self.target.forward(&targets.codes, target);
        joined.reshape(targets.codes.len(), 2 * self.decoder.size());
        self.decoder.forward((targets, Direction::Forward), target, Some(states), joined, decoder);
        let seen = |at| std::iter::repeat_n(sources.span(source_of(at)), targets.span(at).len());
        attention.forward((0..targets.len()).flat_map(seen), &memory.values, joined);
        self.head.forward(Input::Dense(joined), noise, head)
    }
}

impl Network for EncoderDecoder {
    type Trace = Trace;

    const SHARD_ROWS: usize = 64;
    const USES: usize = 8;

    fn parameters(&mut self) -> Vec<(&mut Parameter, Role)> {
        let embeddings =
            [&mut self.source, &mut self.target].into_iter().flat_map(Embedding::parameters);
        let units = self.encoders.iter_mut().chain([&mut self.decoder]).flat_map(Gru::parameters);
        embeddings.chain(units).chain(self.head.parameters_from(Role::Weights)).collect()
    }

    fn backward(&self, trace: &mut Trace) {
        let Trace { sources, source, memory, target, joined, .. } = trace;
        self.head.backward(&mut trace.head, Some(&mut joined.deltas));
        memory.clear_deltas();
        trace.attention.backward(joined, memory);
        target.projected.clear_deltas();
        self.decoder.backward(&joined.deltas, target, &mut trace.decoder);
        self.target.backward(target);

        let half = self.decoder.size() / 2;
        for (sequence, deltas) in trace.decoder.initial_deltas() {
            let span = sources.span(sequence);
            for (position, cols) in [(span.end - 1, 0..half), (span.start, half..2 * half)] {
                let sums = &mut memory.deltas.row_mut(position)[cols.clone()];
                sums.iter_mut().zip(&deltas[cols]).for_each(|(sum, delta)| *sum += delta);
            }
        }
        source.projected.clear_deltas();
        for (encoder, trace) in self.encoders.iter().zip(&mut trace.encoders) {
            encoder.backward(&memory.deltas, source, trace);
        }
        self.source.backward(source);
    }

    fn gradients(trace: &Trace) -> Vec<Gradient<'_>> {
        let embeddings = [&trace.source, &trace.target].into_iter().flat_map(Lookup::gradients);
        let units = trace.encoders.iter().chain([&trace.decoder]).flat_map(GruTrace::gradients);
        embeddings
            .chain(units)
            .chain(trace.head.gradients(Input::Dense(&trace.joined.values)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loss;
    use crate::training::{Forward, gradient_check};

    #[test]
    fn gradients_of_recurrence_and_attention_over_uneven_sequences_are_right() {
        let pairs: [(&[u32], &[u32]); 4] = [
            (&[1, 2, 4], &[0, 1]),
            (&[4], &[0, 2, 2, 1]),
            (&[3, 0, 1, 2, 4], &[0]),
            (&[2, 4], &[0, 1, 2]),
        ];
        let forward: &Forward<'_, EncoderDecoder> = &|network, _, noise, trace| {
            trace.sources.clear();
            trace.targets.clear();
            for (source, target) in pairs {
                trace.sources.push(source.iter().copied());
                trace.targets.push(target.iter().copied());
            }
            network.encode(trace);
            loss::cross_entropy(network.decode(&|at| at, noise, trace), &|at| (at as u32 % 3, 1.0))
        };
        gradient_check::check(
            EncoderDecoder::new([5, 3], [6, 32], 0).unwrap(),
            forward,
            pairs.len(),
        );
    }
}
