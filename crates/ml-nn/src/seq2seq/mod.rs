//! A recurrent encoder and decoder with attention, which turns one sequence of tokens into another.

mod beam;
mod network;

use std::collections::HashSet;
use std::path::Path;

pub use beam::Hypothesis;
use ml_core::{Context, Result, Saved, bail, ensure, file, settings};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::network::{BOUNDARY, EncoderDecoder, Trace};
use crate::tokens::{Alphabet, Sequences};
use crate::training::{Examples, Forward, Trained, check_sizes, network_settings};
use crate::{History, Schedule, Solver, UNKNOWN, loss};

/// The most tokens in a source or a target.
pub const MAX_SEQUENCE: usize = 512;
const MAX_BEAM: usize = 100;
/// About how many outputs a thread decodes at once.
const BLOCK_BRANCHES: usize = 128;

network_settings! {
    /// Learns to turn one sequence of token numbers into another, by teacher forcing.
    pub struct Seq2Seq {
        /// The length of a token's vector.
        embedding_size: usize = 64,
        /// The units of the decoder, and of the encoder's two directions together; rounded up to a
        /// multiple of 32.
        hidden_size: usize = 256,
        /// The outputs that a prediction follows at once; 1 is greedy decoding.
        beam_width: usize = 4,
    }
    defaults {
        dropout: 0.1,
        solver: Solver::Adam,
        learning_rate: 0.004,
        schedule: Schedule::Cosine,
        epochs: 10,
        usual_batch: [8, 128],
        early_stopping: Some(false),
        n_iter_no_change: None,
    }
}

impl Seq2Seq {
    /// Learns to give each source's target.
    pub fn fit(
        &self,
        sources: &[impl AsRef<[u32]>],
        targets: &[impl AsRef<[u32]>],
    ) -> Result<Seq2SeqModel> {
        self.fit_with(sources, targets, &Context::new())
    }

    /// As [`fit`](Self::fit), with progress and cancelling.
    pub fn fit_with(
        &self,
        sources: &[impl AsRef<[u32]>],
        targets: &[impl AsRef<[u32]>],
        context: &Context,
    ) -> Result<Seq2SeqModel> {
        self.teach(None, &slices("source", sources)?, &slices("target", targets)?, context)
    }

    /// Trains a copy of `model` for `epochs` more. It keeps its layers, and the tokens that it knows.
    pub fn resume(
        &self,
        model: &Seq2SeqModel,
        sources: &[impl AsRef<[u32]>],
        targets: &[impl AsRef<[u32]>],
        context: &Context,
    ) -> Result<Seq2SeqModel> {
        self.teach(Some(model), &slices("source", sources)?, &slices("target", targets)?, context)
    }

    /// Refuses settings that are out of range, whatever the data.
    pub fn check_settings(&self) -> Result<()> {
        check_sizes("embedding_size", &[self.embedding_size])?;
        check_sizes("hidden_size", &[self.hidden_size])?;
        settings::between("beam_width", self.beam_width, 1, MAX_BEAM)?;
        self.plan().check()
    }

    fn untrained(&self, sources: &[&[u32]], targets: &[&[u32]]) -> Result<Seq2SeqModel> {
        let [mut known, given] = [sources, targets]
            .map(|side| side.iter().copied().flatten().copied().collect::<HashSet<_>>());
        known.remove(&UNKNOWN);
        let (source_tokens, target_tokens) = (Alphabet::new(known), Alphabet::new(given));
        let n_codes = [source_tokens.n_codes() + 1, target_tokens.n_codes()];
        let network =
            EncoderDecoder::new(n_codes, [self.embedding_size, self.hidden_size], self.seed)?;
        let (beam_width, trained) = (self.beam_width, Trained::new(network));
        Ok(Seq2SeqModel { source_tokens, target_tokens, longest_target: 0, beam_width, trained })
    }

    fn teach(
        &self,
        model: Option<&Seq2SeqModel>,
        sources: &[&[u32]],
        targets: &[&[u32]],
        context: &Context,
    ) -> Result<Seq2SeqModel> {
        self.check_settings()?;
        let (n_sources, n_targets) = (sources.len(), targets.len());
        ensure!(n_sources > 0, Shape, "expected at least 1 source to fit, got 0");
        ensure!(
            n_targets == n_sources,
            Shape,
            "expected {n_sources} targets, one a source, got {n_targets}"
        );
        let model =
            model.map_or_else(|| self.untrained(sources, targets), |model| Ok(model.clone()))?;
        let (source_tokens, target_tokens) = (&model.source_tokens, &model.target_tokens);
        let codes = |row: usize| targets[row].iter().map(|&token| target_tokens.code(token));
        if let Some(row) = (0..n_targets).find(|&row| codes(row).any(|code| code == BOUNDARY)) {
            bail!(Data, "target {row} has a token that the model has no output for");
        }
        let forward: &Forward<'_, EncoderDecoder> = &|network, rows, noise, trace| {
            read(source_tokens, rows.iter().map(|&row| sources[row]), &mut trace.sources);
            trace.targets.clear();
            rows.iter()
                .for_each(|&row| trace.targets.push([BOUNDARY].into_iter().chain(codes(row))));
            // Each position's answer is the next one's input, and a start is also the end before it.
            let answers = [&trace.targets.codes[1..], &[BOUNDARY]].concat();
            network.encode(trace);
            loss::cross_entropy(network.decode(&|at| at, noise, trace), &|at| (answers[at], 1.0))
        };
        let examples = Examples::new(n_sources, None, None);
        let trained = model.trained.train(&self.plan(), &examples, forward, context)?;
        let longest_target =
            targets.iter().map(|target| target.len()).fold(model.longest_target, usize::max);
        Ok(Seq2SeqModel { trained, longest_target, beam_width: self.beam_width, ..model })
    }
}

fn slices<'a>(name: &str, sequences: &'a [impl AsRef<[u32]>]) -> Result<Vec<&'a [u32]>> {
    let slices: Vec<&[u32]> = sequences.iter().map(AsRef::as_ref).collect();
    for (at, len) in slices.iter().map(|tokens| tokens.len()).enumerate() {
        ensure!(
            len <= MAX_SEQUENCE,
            Limit,
            "{name} {at} has {len} tokens, past the limit of {MAX_SEQUENCE}"
        );
    }
    Ok(slices)
}

/// A fitted [`Seq2Seq`]. An output holds only tokens of the training targets, and at most twice as
/// many as the longest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seq2SeqModel {
    source_tokens: Alphabet,
    target_tokens: Alphabet,
    longest_target: usize,
    beam_width: usize,
    trained: Trained<EncoderDecoder>,
}

impl Seq2SeqModel {
    /// The cross-entropy of a token, epoch by epoch.
    pub fn history(&self) -> &History {
        &self.trained.history
    }

    /// The width of the beam in [`predict`](Self::predict).
    pub fn beam_width(&self) -> usize {
        self.beam_width
    }

    /// The best output for each source.
    pub fn predict(&self, sources: &[impl AsRef<[u32]>]) -> Result<Vec<Vec<u32>>> {
        let found = self.decode(sources, self.beam_width, &Context::new())?;
        Ok(found.into_iter().map(|mut outputs| outputs.swap_remove(0).tokens).collect())
    }

    /// From 1 to `beam_width` outputs for each source, the likeliest first.
    pub fn decode(
        &self,
        sources: &[impl AsRef<[u32]>],
        beam_width: usize,
        context: &Context,
    ) -> Result<Vec<Vec<Hypothesis>>> {
        settings::between("beam_width", beam_width, 1, MAX_BEAM)?;
        self.search(&slices("source", sources)?, beam_width, context)
    }

    /// Writes the model file atomically, gzipped if the name ends in `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }

    /// Reads and validates a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }

    fn search(
        &self,
        sources: &[&[u32]],
        width: usize,
        context: &Context,
    ) -> Result<Vec<Vec<Hypothesis>>> {
        let stage = context.stage("sequences", sources.len());
        let search = |trace: &mut Trace, sources: &[&[u32]]| {
            read(&self.source_tokens, sources.iter().copied(), &mut trace.sources);
            let found = beam::search(
                &self.trained.network,
                trace,
                [width, 2 * self.longest_target],
                context,
            )?;
            stage.advance(sources.len()).map(|()| found)
        };
        let blocks = sources.par_chunks(BLOCK_BRANCHES / width).map_init(Trace::default, search);
        let mut found: Vec<_> = blocks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        for code in found.iter_mut().flatten().flat_map(|output| &mut output.tokens) {
            *code = self.target_tokens.token(*code);
        }
        Ok(found)
    }
}

/// Each source's codes, and then the one past them all, which marks its end.
fn read<'a>(tokens: &Alphabet, sources: impl Iterator<Item = &'a [u32]>, out: &mut Sequences) {
    out.clear();
    for source in sources {
        out.push(source.iter().map(|&token| tokens.code(token)).chain([tokens.n_codes() as u32]));
    }
}

impl Saved for Seq2SeqModel {
    const KIND: &'static str = "seq2seq";

    fn validate(&self) -> Result<()> {
        self.source_tokens.validate()?;
        self.target_tokens.validate()?;
        settings::between("beam_width", self.beam_width, 1, MAX_BEAM)?;
        settings::between("longest_target", self.longest_target, 0, MAX_SEQUENCE)?;
        self.trained
            .network
            .validate([self.source_tokens.n_codes() + 1, self.target_tokens.n_codes()])
    }
}
