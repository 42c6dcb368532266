//! Examples as numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use ml_core::rand::RngExt;
use ml_core::{Context, Result, seed};

use super::attributes::{WINDOW, describe};
use super::{Example, Lexicon, Templates, Trainer, allows};

/// From this many words on, features that occur once are left out.
const MANY_WORDS: usize = 100_000;
/// The most words of one step, so that a file without sentence breaks is learned as well.
const LONGEST_STEP: usize = 100;

#[derive(Default)]
pub(super) struct Encoded {
    /// Where each sentence's words lie among all the words.
    pub(super) sentences: Vec<Range<usize>>,
    /// For each word, a row of weights for each template. Row 0 stands for features left out.
    pub(super) rows: Vec<u32>,
    /// For each word, a place in `choices`.
    pub(super) targets: Vec<u32>,
    /// For each distinct target, 1 for the labels that it allows and 0 for the others.
    pub(super) choices: Vec<Vec<f32>>,
    /// The feature of each row.
    pub(super) keys: Vec<u32>,
}

impl Encoded {
    pub(super) fn new(
        trainer: &Trainer,
        examples: &[Example],
        labels: &[String],
        templates: &Templates,
        lexicon: &Lexicon,
        context: &Context,
    ) -> Result<Self> {
        let (mut encoded, mut random) = (Self::default(), seed::stream(trainer.seed, 0));
        let mut places = BTreeMap::<&str, u32>::new();
        for example in examples {
            context.check()?;
            let small: Option<Vec<_>> = (random.random_bool(trainer.lowercase))
                .then(|| example.words.iter().map(|word| word.to_lowercase()).collect());
            for words in [&example.words].into_iter().chain(&small) {
                let described = describe(words, lexicon);
                encoded.rows.extend(described.windows(WINDOW).flat_map(|at| templates.keys(at)));
                let (start, end) = (encoded.targets.len(), encoded.targets.len() + words.len());
                let pieces = (start..end).step_by(LONGEST_STEP);
                encoded.sentences.extend(pieces.map(|from| from..end.min(from + LONGEST_STEP)));
                encoded.targets.extend(example.labels.iter().map(|target| {
                    *places.entry(target).or_insert_with(|| {
                        encoded
                            .choices
                            .push(labels.iter().map(|l| f32::from(allows(target, l))).collect());
                        encoded.choices.len() as u32 - 1
                    })
                }));
            }
        }
        encoded.number_features();
        Ok(encoded)
    }

    /// Replaces each key in `rows` by the number of its row.
    fn number_features(&mut self) {
        const SEEN_ONCE: u32 = 0;
        let (mut rows, keeps_all) = (HashMap::default(), self.targets.len() < MANY_WORDS);
        self.keys.push(0);
        for &key in &self.rows {
            let mut is_new = false;
            let row = rows.entry(key).or_insert_with(|| {
                is_new = true;
                SEEN_ONCE
            });
            if *row == SEEN_ONCE && (keeps_all || !is_new) {
                *row = self.keys.len() as u32;
                self.keys.push(key);
            }
        }
        self.rows.iter_mut().for_each(|key| *key = rows[key]);
    }
}
