//! From examples to a chain: the settings and the passes.

use std::collections::BTreeSet;

use ml_core::rand::seq::SliceRandom;
use ml_core::settings::{at_least, between};
use ml_core::{Context, Result, ensure, seed};

use super::encoded::Encoded;
use super::learner::{Learner, SCALE};
use super::{Chain, Example, Lexicon, MAX_LABELS, Templates, Weights};

/// The most weights that are held while training: 2 GB of them.
const MAX_WEIGHTS: usize = 500_000_000;

ml_core::settings! {
    /// Trains a [`Tagger`](crate::Tagger) or a [`Recognizer`](crate::Recognizer).
    pub struct Trainer {
        /// The passes over the examples.
        epochs: usize = 10,
        /// The size of the first step of each feature.
        learning_rate: f64 = 0.2,
        /// The share of features that each step leaves out.
        dropout: f64 = 0.25,
        /// The share of examples that are also learned in lower case.
        lowercase: f64 = 0.1,
        /// The most features that the model keeps; the weakest go.
        max_features: usize = 200_000,
        /// Makes a recogniser find more entities, and more false ones, the further it is above 0.
        eagerness: f64 = 0.0,
        /// The seed of the order of the examples and of what is left out.
        seed: u64 = 0,
    }
}

impl Trainer {
    /// Fits a chain. The score of the label `disfavoured` is lowered by the eagerness.
    pub(crate) fn fit(
        &self,
        examples: &[Example],
        (templates, disfavoured): (&[&str], Option<&str>),
        lexicon: &Lexicon,
        context: &Context,
    ) -> Result<Chain> {
        self.check()?;
        Example::check(examples)?;
        let labels = labels(examples)?;
        let templates = Templates::parse(templates)?;
        let encoded = Encoded::new(self, examples, &labels, &templates, lexicon, context)?;
        let (n_labels, n_features) = (labels.len(), encoded.keys.len());
        ensure!(
            n_features * n_labels <= MAX_WEIGHTS,
            Limit,
            "{n_features} features for {n_labels} labels pass the limit of {MAX_WEIGHTS} weights; \
             use fewer examples or labels"
        );
        let mut learner = Learner::new(n_labels, n_features, templates.len());
        let (mut order, mut random) = (encoded.sentences.clone(), seed::stream(self.seed, 1));
        let stage = context.stage("epochs", self.epochs);
        for epoch in 0..self.epochs {
            order.shuffle(&mut random);
            for (done, words) in order.iter().enumerate() {
                context.check()?;
                let progress =
                    (epoch as f64 + done as f64 / order.len() as f64) / self.epochs as f64;
                let rows =
                    &encoded.rows[words.start * templates.len()..words.end * templates.len()];
                let targets = encoded.targets[words.clone()].iter();
                learner.choose_features(rows, self.dropout, &mut random);
                learner.find_gradient(targets.map(|&target| &encoded.choices[target as usize][..]));
                learner.step((self.learning_rate * (1.0 - progress)) as f32);
            }
            stage.advance(1)?;
        }
        let (keys, weights) = learner.strongest(&encoded.keys, self.max_features);
        let mut transitions = learner.transitions();
        if let Some(label) = labels.iter().position(|label| Some(label.as_str()) == disfavoured) {
            let penalty = (self.eagerness as f32 * SCALE) as i16;
            let steps_to_it = transitions.iter_mut().skip(label).step_by(n_labels);
            steps_to_it.for_each(|score| *score = score.saturating_sub(penalty));
        }
        Weights { labels, templates: templates.names().to_vec(), keys, weights, transitions }
            .try_into()
    }

    fn check(&self) -> Result<()> {
        at_least("epochs", self.epochs, 1)?;
        between("learning_rate", self.learning_rate, 1e-4, 10.0)?;
        between("dropout", self.dropout, 0.0, 0.9)?;
        between("lowercase", self.lowercase, 0.0, 1.0)?;
        at_least("max_features", self.max_features, 1)?;
        between("eagerness", self.eagerness, -10.0, 10.0)
    }
}

/// The distinct labels, in order.
fn labels(examples: &[Example]) -> Result<Vec<String>> {
    let all = examples.iter().flat_map(|example| &example.labels);
    let labels: BTreeSet<_> = all.flat_map(|label| label.split_whitespace()).collect();
    let n_labels = labels.len();
    ensure!(n_labels > 0, Data, "there are no labelled words to learn from");
    ensure!(
        n_labels <= MAX_LABELS,
        Limit,
        "there are {n_labels} labels, and the limit is {MAX_LABELS}; is this the column of labels?"
    );
    Ok(labels.into_iter().map(String::from).collect())
}
