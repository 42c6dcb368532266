//! A label for each word of a sentence, by a linear-chain conditional random field (Lafferty,
//! McCallum and Pereira 2001). The tagger and the entity recogniser are both one of these.
//!
//! A feature is an integer hash that leads to one dense row of 16-bit weights, so scoring a word and
//! each step of Viterbi's search are a few vector additions, and exact on every processor.

mod attributes;
mod encoded;
mod example;
mod lattice;
mod learner;
mod lexicon;
mod templates;
mod train;

use std::array;

pub use example::Example;
pub(crate) use example::allows;
use foldhash::HashMap;
pub use lexicon::{Facts, Lexicon};
use ml_core::file::check_len;
use ml_core::{Error, Result, ensure};
use serde::{Deserialize, Serialize};
use templates::Templates;
pub use train::Trainer;

/// The most labels of one model: time grows with their square.
const MAX_LABELS: usize = 512;
const LANES: usize = 16;
type Lanes = [i16; LANES];

/// A fitted chain, laid out for labelling.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Weights", into = "Weights")]
pub(crate) struct Chain {
    labels: Vec<String>,
    templates: Templates,
    /// From a feature's key to its row.
    rows: HashMap<u32, u32>,
    weights: Vec<Lanes>,
    /// A row for each label, with the score of each label that follows it.
    transitions: Vec<Lanes>,
}

/// The saved form of a chain. Every row has a weight for each label.
#[derive(Serialize, Deserialize)]
struct Weights {
    labels: Vec<String>,
    templates: Vec<String>,
    keys: Vec<u32>,
    weights: Vec<i16>,
    transitions: Vec<i16>,
}

impl Chain {
    pub(crate) fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The likeliest label of each word.
    pub(crate) fn label(
        &self,
        words: &[impl AsRef<str>],
        lexicon: &Lexicon,
    ) -> impl Iterator<Item = &str> {
        let path = self.best_path(&attributes::describe(words, lexicon));
        path.into_iter().map(|label| self.labels[label].as_str())
    }

    /// Viterbi's search.
    fn best_path(&self, described: &[attributes::Attributes]) -> Vec<usize> {
        let (n_labels, width) = (self.labels.len(), self.width());
        let windows = described.windows(attributes::WINDOW);
        let mut scores = vec![[0; LANES]; windows.len() * width];
        let mut rows = Vec::with_capacity(self.templates.len());
        for (window, score) in windows.zip(scores.chunks_exact_mut(width)) {
            // Finding every row before reading any lets their cache misses overlap.
            rows.clear();
            rows.extend(self.templates.keys(window).filter_map(|key| self.rows.get(&key).copied()));
            for (part, sum) in score.iter_mut().enumerate() {
                let weights = rows.iter().map(|&row| self.weights[row as usize * width + part]);
                *sum = weights.fold(*sum, add);
            }
        }
        for start in (width..scores.len()).step_by(width) {
            let (before, score) = scores.split_at_mut(start);
            let before = &before[start - width..].as_flattened()[..n_labels];
            // Scores are kept relative to the best, so that they fit 16 bits however long the path.
            let top = before.iter().copied().max().unwrap_or(0);
            for (part, sum) in score[..width].iter_mut().enumerate() {
                let mut best = [i16::MIN; LANES];
                for (from, &so_far) in before.iter().enumerate() {
                    let so_far = [so_far.saturating_sub(top); LANES];
                    let through = add(so_far, self.transitions[from * width + part]);
                    best = array::from_fn(|lane| best[lane].max(through[lane]));
                }
                *sum = add(*sum, best);
            }
        }
        self.trace_back(&scores)
    }

    /// The best path, given the score of the best path that ends in each label of each word.
    fn trace_back(&self, scores: &[Lanes]) -> Vec<usize> {
        let (width, transitions) = (self.width(), self.transitions.as_flattened());
        let (mut path, mut next) = (vec![0; scores.len() / width], None);
        for (label, score) in path.iter_mut().zip(scores.chunks_exact(width)).rev() {
            let onward = |from| next.map_or(0, |to: usize| transitions[from * width * LANES + to]);
            let total =
                |&from: &usize| i32::from(score.as_flattened()[from]) + i32::from(onward(from));
            *label = (0..self.labels.len()).max_by_key(total).unwrap_or(0);
            next = Some(*label);
        }
        path
    }

    fn width(&self) -> usize {
        self.labels.len().div_ceil(LANES)
    }
}

#[inline(always)]
fn add(a: Lanes, b: Lanes) -> Lanes {
    array::from_fn(|lane| a[lane].saturating_add(b[lane]))
}

impl TryFrom<Weights> for Chain {
    type Error = Error;

    fn try_from(saved: Weights) -> Result<Self> {
        let n_labels = saved.labels.len();
        ensure!((1..=MAX_LABELS).contains(&n_labels), ModelFile, "it has {n_labels} labels");
        check_len("weights", saved.weights.len(), saved.keys.len() * n_labels)?;
        check_len("transitions", saved.transitions.len(), n_labels * n_labels)?;
        let width = n_labels.div_ceil(LANES);
        let padded = |flat: &[i16]| {
            let mut rows = vec![[0; LANES]; flat.len() / n_labels * width];
            for (row, values) in rows.chunks_exact_mut(width).zip(flat.chunks_exact(n_labels)) {
                row.as_flattened_mut()[..n_labels].copy_from_slice(values);
            }
            rows
        };
        let rows: HashMap<u32, u32> = saved.keys.iter().copied().zip(0..).collect();
        ensure!(rows.len() == saved.keys.len(), ModelFile, "a feature is listed twice");
        Ok(Self {
            templates: Templates::parse(&saved.templates)?,
            weights: padded(&saved.weights),
            transitions: padded(&saved.transitions),
            labels: saved.labels,
            rows,
        })
    }
}

impl From<Chain> for Weights {
    fn from(chain: Chain) -> Self {
        let (n_labels, width) = (chain.labels.len(), chain.width());
        let flat = |rows: &[Lanes]| {
            rows.chunks_exact(width)
                .flat_map(|row| &row.as_flattened()[..n_labels])
                .copied()
                .collect()
        };
        let mut keys = vec![0; chain.rows.len()];
        chain.rows.iter().for_each(|(&key, &row)| keys[row as usize] = key);
        Self {
            templates: chain.templates.names().to_vec(),
            weights: flat(&chain.weights),
            transitions: flat(&chain.transitions),
            labels: chain.labels,
            keys,
        }
    }
}
