//! Embeddings, convolutions, the maximum over time and a linear layer.

use ml_core::{Result, ensure, file};
use serde::{Deserialize, Serialize};

use super::{MAX_FILTER_WIDTH, TextCnnClassifier};
use crate::layers::convolution::{Filters, Pooled};
use crate::layers::{Activation, Embedding, Input, Lookup, Noise, Signal, Stack, StackTrace};
use crate::matrix::LINE;
use crate::parameter::{Gradient, Initializer, Parameter, Role};
use crate::tokens::Sequences;
use crate::training::Network;

/// Short first vectors leave a rare word little to say by chance.
const FIRST_VECTORS: f32 = 0.05;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TextCnn {
    widths: Vec<usize>,
    embedding: Embedding,
    pub(super) head: Stack,
}

#[derive(Default)]
pub(super) struct Trace {
    pub(super) texts: Sequences,
    lookup: Lookup,
    pooled: Pooled,
    head: StackTrace,
}

impl TextCnn {
    pub(super) fn new(
        settings: &TextCnnClassifier,
        n_codes: usize,
        n_classes: usize,
    ) -> Result<Self> {
        let (widths, size) = (settings.filter_widths.clone(), settings.embedding_size);
        let (n_filters, n_taps) =
            (settings.n_filters.next_multiple_of(LINE), widths.iter().sum::<usize>());
        let first = &mut Initializer::new(settings.seed);
        let bounds =
            [FIRST_VECTORS, Activation::Relu.bound([size * n_taps / widths.len(), n_filters])];
        Ok(Self {
            embedding: Embedding::new(
                [n_codes, size, n_taps.saturating_mul(n_filters)],
                bounds,
                first,
            )?,
            head: Stack::new(widths.len() * n_filters, [], n_classes, first)?,
            widths,
        })
    }

    pub(super) fn validate(&self, n_codes: usize) -> Result<()> {
        self.head.validate()?;
        let is_sound = |width: &usize| (1..=MAX_FILTER_WIDTH).contains(width);
        let fine = !self.widths.is_empty() && self.widths.iter().all(is_sound);
        ensure!(fine, ModelFile, "its filters cannot have the widths {:?}", self.widths);
        let n_filters = self.filters().n_filters / LINE * LINE;
        file::check_len("the last layer", self.head.n_inputs(), self.widths.len() * n_filters)?;
        self.embedding.validate(n_codes, self.widths.iter().sum::<usize>() * n_filters)
    }

    fn filters(&self) -> Filters<'_> {
        Filters { widths: &self.widths, n_filters: self.head.n_inputs() / self.widths.len() }
    }

    /// The score of each class for each of the trace's texts.
    pub(super) fn forward<'a>(
        &self,
        noise: Option<&mut Noise>,
        trace: &'a mut Trace,
    ) -> &'a mut Signal {
        self.embedding.forward(&trace.texts.codes, &mut trace.lookup);
        self.filters().forward(&trace.texts, &trace.lookup, &mut trace.pooled);
        trace.pooled.best.activate(Activation::Relu, noise);
        self.head.forward(Input::Dense(&trace.pooled.best.values), None, &mut trace.head)
    }
}

impl Network for TextCnn {
    type Trace = Trace;

    const SHARD_ROWS: usize = 32;
    const USES: usize = 12;

    fn parameters(&mut self) -> Vec<(&mut Parameter, Role)> {
        self.embedding
            .parameters()
            .into_iter()
            .chain(self.head.parameters_from(Role::Weights))
            .collect()
    }

    fn backward(&self, trace: &mut Trace) {
        self.head.backward(&mut trace.head, Some(&mut trace.pooled.best.deltas));
        trace.pooled.best.deactivate(Activation::Relu);
        self.filters().backward(&trace.texts, &trace.pooled, &mut trace.lookup);
        self.embedding.backward(&mut trace.lookup);
    }

    fn gradients(trace: &Trace) -> Vec<Gradient<'_>> {
        let head = trace.head.gradients(Input::Dense(&trace.pooled.best.values));
        trace.lookup.gradients().into_iter().chain(head).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::loss;
    use crate::training::{Forward, gradient_check};

    #[test]
    fn gradients_of_embeddings_convolutions_and_pooling_are_right() {
        let texts: [&[u32]; 5] = [&[1, 2, 3, 1, 4, 0], &[], &[5], &[2, 2], &[4, 3, 5, 1, 2, 3, 4]];
        let settings =
            TextCnnClassifier::new().embedding_size(7).filter_widths(vec![1, 3]).n_filters(20);
        let forward: &Forward<'_, TextCnn> = &|network, _, noise, trace| {
            trace.texts.clear();
            texts.iter().for_each(|text| trace.texts.push(text.iter().copied()));
            loss::cross_entropy(network.forward(noise, trace), &|row| (row as u32 % 3, 1.0))
        };
        gradient_check::check(TextCnn::new(&settings, 6, 3).unwrap(), forward, texts.len());
    }
}
