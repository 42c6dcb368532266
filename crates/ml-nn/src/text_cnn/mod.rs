//! A convolutional classifier of token sequences (Kim, 2014).

mod network;

use std::cell::Cell;
use std::collections::HashSet;

use ml_core::rand::RngExt;
use ml_core::{
    Accepts, ClassModel, ClassWeight, Classes, Classifier, Context, Estimator, FeatureMatrix,
    Features, Label, Model, Predictor, Result, Saved, ensure, settings,
};
use serde::{Deserialize, Serialize};

use self::network::{TextCnn, Trace};
use crate::classes::{Unseen, known_classes};
use crate::rows::ACCEPTS;
use crate::tokens::{Alphabet, Sequences};
use crate::training::{Examples, Forward, Trained, check_sizes, network_settings};
use crate::{History, Schedule, Solver, UNKNOWN, loss};

/// The most tokens in a text of [`token_rows`].
pub const MAX_TOKENS: usize = 10_000;
const MAX_FILTER_WIDTH: usize = 100;
/// About how many tokens are predicted at once.
const BLOCK_TOKENS: usize = 2048;

/// Sequences of token numbers as the input of a [`TextCnnClassifier`]: a sparse row for each, whose
/// column `j` holds the token at position `j`, plus 1.
pub fn token_rows<S: AsRef<[u32]>>(sequences: &[S]) -> Result<FeatureMatrix> {
    let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row, tokens) in sequences.iter().map(S::as_ref).enumerate() {
        let len = tokens.len();
        ensure!(
            len <= MAX_TOKENS,
            Limit,
            "text {row} has {len} tokens, past the limit of {MAX_TOKENS}"
        );
        columns.extend(0..len);
        values.extend(tokens.iter().map(|&token| f64::from(token) + 1.0));
        offsets.push(values.len());
    }
    FeatureMatrix::sparse(MAX_TOKENS, offsets, columns, values)
}

/// Zeros are padding, and what is no token's number is the unknown token.
fn for_each_token(x: Features<'_>, row: usize, mut visit: impl FnMut(u32)) {
    x.for_each_in_row(row, |_, value| match (value - 1.0) as u32 {
        _ if value == 0.0 => {}
        token if f64::from(token) + 1.0 == value => visit(token),
        _ => visit(UNKNOWN),
    });
}

network_settings! {
    /// A convolutional network over the [`token_rows`] of texts, which learns its own word vectors.
    pub struct TextCnnClassifier {
        /// The length of a token's vector.
        embedding_size: usize = 128,
        /// The tokens that each kind of filter spans.
        filter_widths: Vec<usize> = vec![3, 4, 5],
        /// The filters of each width, rounded up to a multiple of 16.
        n_filters: usize = 96,
        /// The share of tokens that each step sees as unknown.
        token_dropout: f64 = 0.2,
        /// `none`, `balanced` or a weight for each label.
        class_weight: ClassWeight = ClassWeight::None,
    }
    defaults {
        dropout: 0.5,
        solver: Solver::Adam,
        learning_rate: 0.001,
        schedule: Schedule::Cosine,
        epochs: 10,
        usual_batch: [8, 64],
        early_stopping: Some(false),
        n_iter_no_change: None,
    }
}

impl TextCnnClassifier {
    ml_core::fit_methods!(classifier);

    /// Trains a copy of `model` for `epochs` more. It keeps its layers, and the tokens that it knows.
    pub fn resume<'a, L: Label>(
        &self,
        model: &Classifier<TextCnnClassifierModel, L>,
        x: impl Into<Features<'a>>,
        y: &[L],
        context: &Context,
    ) -> Result<Classifier<TextCnnClassifierModel, L>> {
        let (x, y) = (x.into(), known_classes(y, model.labels())?);
        self.check(x, &y)?;
        model.check_input(x)?;
        Classifier::new(self.teach((**model).clone(), x, &y, context)?, model.labels().to_vec())
    }

    fn teach(
        &self,
        model: TextCnnClassifierModel,
        x: Features<'_>,
        y: &Classes,
        context: &Context,
    ) -> Result<TextCnnClassifierModel> {
        let weights = self.class_weight.apply(y, x.weights())?;
        let examples = Examples::new(x.n_rows(), Some(y.codes()), weights.as_deref());
        let mut texts = Sequences::default();
        model.read(x, &mut texts);
        let forward: &Forward<'_, TextCnn> = &|network, rows, mut noise, trace| {
            trace.texts.clear();
            let mut is_hidden =
                || noise.as_mut().is_some_and(|noise| noise.random.random_bool(self.token_dropout));
            for &row in rows {
                trace.texts.push(texts.get(row).map(|code| if is_hidden() { 0 } else { code }));
            }
            let truth = |at: usize| (y.codes()[rows[at]], examples.weight(rows[at]));
            loss::cross_entropy(network.forward(noise, trace), &truth)
        };
        let trained = model.trained.train(&self.plan(), &examples, forward, context)?;
        let unseen = model.unseen.after(y, weights.as_deref());
        Ok(TextCnnClassifierModel { trained, unseen, ..model })
    }
}

impl Estimator for TextCnnClassifier {
    type Target = Classes;
    type Model = TextCnnClassifierModel;

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn check_settings(&self) -> Result<()> {
        check_sizes("embedding_size", &[self.embedding_size])?;
        check_sizes("n_filters", &[self.n_filters])?;
        check_sizes("filter_widths", &self.filter_widths)?;
        let widest = self.filter_widths.iter().copied().max().unwrap_or(0);
        settings::between("the widest of filter_widths", widest, 1, MAX_FILTER_WIDTH)?;
        settings::between("token_dropout", self.token_dropout, 0.0, 0.99)?;
        self.plan().check()
    }

    fn reseed(&mut self, seed: u64) {
        self.seed = seed;
    }

    fn learn(&self, x: Features<'_>, y: &Classes, context: &Context) -> Result<Self::Model> {
        let mut tokens = HashSet::new();
        for row in x.counted_rows() {
            for_each_token(x, row, |token| _ = tokens.insert(token));
        }
        tokens.remove(&UNKNOWN);
        ensure!(
            !tokens.is_empty(),
            Data,
            "no text holds a token, so there is nothing to learn from"
        );
        let tokens = Alphabet::new(tokens);
        let trained = Trained::new(TextCnn::new(self, tokens.n_codes(), y.n_classes())?);
        let (n_features, unseen) = (x.n_cols(), Unseen::all(y.n_classes()));
        self.teach(TextCnnClassifierModel { n_features, tokens, unseen, trained }, x, y, context)
    }
}

/// A fitted [`TextCnnClassifier`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextCnnClassifierModel {
    n_features: usize,
    tokens: Alphabet,
    #[serde(default)]
    unseen: Unseen,
    trained: Trained<TextCnn>,
}

impl TextCnnClassifierModel {
    /// The cross-entropy, epoch by epoch.
    pub fn history(&self) -> &History {
        &self.trained.history
    }

    fn read(&self, x: Features<'_>, texts: &mut Sequences) {
        texts.clear();
        for row in 0..x.n_rows() {
            for_each_token(x, row, |token| texts.codes.push(self.tokens.code(token)));
            texts.push([]);
        }
    }
}

impl Model for TextCnnClassifierModel {
    fn n_features(&self) -> usize {
        self.n_features
    }

    fn accepts(&self) -> Accepts {
        ACCEPTS
    }

    fn converged(&self) -> bool {
        self.history().converged
    }
}

impl Predictor for TextCnnClassifierModel {
    fn n_outputs(&self) -> usize {
        self.trained.network.head.n_outputs()
    }

    fn block_rows(&self, x: Features<'_>) -> usize {
        (BLOCK_TOKENS / (1 + x.n_stored() / x.n_rows().max(1))).clamp(1, 256)
    }

    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]) {
        thread_local!(static SPARE: Cell<Trace> = Cell::default());
        let mut trace = SPARE.take();
        self.read(x, &mut trace.texts);
        self.unseen
            .write_probabilities(&self.trained.network.forward(None, &mut trace).values, out);
        // A warm prediction allocates nothing, but a thread does not hoard a long text's memory.
        if trace.texts.codes.len() <= 2 * BLOCK_TOKENS {
            SPARE.set(trace);
        }
    }
}

impl ClassModel for TextCnnClassifierModel {}

impl Saved for TextCnnClassifierModel {
    const KIND: &'static str = "text-cnn-classifier";

    fn validate(&self) -> Result<()> {
        self.tokens.validate()?;
        self.trained.network.validate(self.tokens.n_codes())?;
        self.unseen.validate(self.n_outputs())
    }
}
