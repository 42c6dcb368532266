//! Grid and random search, with successive halving (Jamieson and Talwalkar) and a nested score.

use ml_core::split::Partition;
use ml_core::{ErrorKind, Result, ensure};
use serde_json::Value;

use super::space::{self, Changes, Choices};
use super::{Bench, CrossValidation, Experiment, in_fold};
use crate::Scores;

/// Each round of halving keeps one candidate in this many, and gives it as many times the rows.
const FACTOR: usize = 3;
/// Fewer training rows than this say too little of a candidate to drop it.
const FEWEST_ROWS: f64 = 1_000.0;
/// The most folds of each search inside a nested score.
const INNER_FOLDS: usize = 3;

/// The settings to try, each on the same folds.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Search {
    space: Vec<(String, Choices)>,
    n_draws: Option<usize>,
    halving: bool,
    nested: bool,
    tries_unchanged: bool,
}

/// What a search found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found<S = Changes> {
    /// The best settings, not yet fitted.
    pub best: S,
    /// The candidates, best first. The first was chosen for its score, which therefore flatters it.
    pub ranked: Vec<Candidate>,
    /// The candidates that could not be fitted, and why.
    pub failed: Vec<(Changes, String)>,
    /// If it was asked for, the score of searching and then fitting, on rows that neither saw.
    pub nested: Option<Scores>,
}

/// One combination of settings.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The settings that it changes.
    pub changes: Changes,
    /// Its scores, in the last round that it reached.
    pub scores: Scores,
    /// The share of each fold's training rows that it had there: 1, unless halving dropped it.
    pub share: f64,
}

impl Found {
    /// Turns the best changes into the settings that they stand for.
    pub fn resolve<S>(self, apply: impl FnOnce(&Changes) -> Result<S>) -> Result<Found<S>> {
        let Self { best, ranked, failed, nested } = self;
        Ok(Found { best: apply(&best)?, ranked, failed, nested })
    }
}

impl Search {
    /// Tries every combination.
    pub fn grid() -> Self {
        Self::default()
    }

    /// Tries so many different combinations, drawn at random.
    pub fn random(n_candidates: usize) -> Self {
        Self { n_draws: Some(n_candidates), ..Self::default() }
    }

    /// Varies a setting over a list of values.
    pub fn values(self, key: &str, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        self.vary(key, Choices::List(values.into_iter().map(Into::into).collect()))
    }

    /// Varies a setting over a list or a range.
    pub fn vary(mut self, key: &str, choices: Choices) -> Self {
        self.space.push((key.into(), choices));
        self
    }

    /// Varies each of several settings.
    pub fn vary_all(self, settings: impl IntoIterator<Item = (impl AsRef<str>, Choices)>) -> Self {
        settings.into_iter().fold(self, |search, (key, choices)| search.vary(key.as_ref(), choices))
    }

    /// Starts on few rows, and gives three times as many to the best third in each round.
    pub fn halving(self, halving: bool) -> Self {
        Self { halving, ..self }
    }

    /// Also repeats the search inside each fold, for a score that the choice does not flatter.
    /// That takes about three times as long in all.
    pub fn nested(self, nested: bool) -> Self {
        Self { nested, ..self }
    }

    /// Also tries the settings as they are, in every round. They win a tie.
    pub fn or_unchanged(self) -> Self {
        Self { tries_unchanged: true, ..self }
    }

    /// Searches an experiment. For a matrix, see [`run`](Self::run).
    pub fn run_experiment(
        &self,
        experiment: &dyn Experiment,
        how: &CrossValidation,
    ) -> Result<Found> {
        let bench = Bench::new(how, experiment)?;
        let mut candidates = Vec::from_iter(self.tries_unchanged.then(Changes::default));
        candidates.extend(space::candidates(&self.space, self.n_draws, how.seed)?);
        candidates.iter().try_for_each(|changes| experiment.check(changes))?;
        let folds = how.partitions(&bench.truth)?;
        let mut found = self.choose(&bench, &candidates, &folds)?;
        if self.nested {
            let score = |(at, fold)| {
                let score = self.score_within(&bench, &candidates, fold);
                score.map_err(|error| in_fold(error, at).at("the nested search"))
            };
            let scores = folds.iter().enumerate().map(score).collect::<Result<_>>()?;
            found.nested = Some(bench.scores(scores));
        }
        Ok(found)
    }

    /// Searches a fold's training rows, and scores the best on its test rows.
    fn score_within(
        &self,
        bench: &Bench<'_>,
        candidates: &[Changes],
        fold: &Partition,
    ) -> Result<Option<f64>> {
        let deal = |k| bench.how.folds.deal(&bench.truth, &fold.train, k, bench.how.seed);
        let inner = deal(bench.how.n_folds.min(INNER_FOLDS)).or_else(|_| deal(2))?;
        Ok(bench.trial(&self.choose(bench, candidates, &inner)?.best, fold)?.0)
    }

    fn choose(&self, bench: &Bench<'_>, all: &[Changes], folds: &[Partition]) -> Result<Found> {
        let (mut alive, mut ranked, mut failed) = (all.to_vec(), Vec::new(), Vec::new());
        for (share, n_kept) in self.rounds(all.len(), folds) {
            let (mut scored, mut errors) = (Vec::new(), Vec::new());
            for (changes, result) in alive.iter().zip(round(bench, &alive, folds, share)?) {
                match result {
                    Ok(scores) => {
                        scored.push(Candidate { changes: changes.clone(), scores, share })
                    }
                    Err(error) => errors.push((changes.clone(), error)),
                }
            }
            if scored.is_empty() {
                let (changes, error) = errors.swap_remove(0);
                return Err(error.at(format_args!("no candidate could be fitted; {changes}")));
            }
            failed.extend(errors.into_iter().map(|(changes, error)| (changes, error.to_string())));
            scored.sort_by(|a, b| a.scores.rank(&b.scores));
            let goes_on = |place: usize, candidate: &Candidate| {
                n_kept > 0 && (place < n_kept || candidate.changes.0.is_empty())
            };
            let (kept, dropped): (Vec<_>, Vec<_>) =
                scored.into_iter().enumerate().partition(|(at, next)| goes_on(*at, next));
            ranked.splice(0..0, dropped.into_iter().map(|(_, candidate)| candidate));
            alive = kept.into_iter().map(|(_, candidate)| candidate.changes).collect();
            alive.sort_by_key(|changes| !changes.0.is_empty());
        }
        let Candidate { changes, scores, .. } = &ranked[0];
        ensure!(scores.mean().is_some(), Data, "the {} is undefined in every fold", bench.metric);
        Ok(Found { best: changes.clone(), ranked, failed, nested: None })
    }

    /// For each round, the share of the rows and how many candidates go on.
    fn rounds(&self, n_candidates: usize, folds: &[Partition]) -> Vec<(f64, usize)> {
        let n_rows = folds.iter().map(|fold| fold.train.len()).min().unwrap_or(0) as f64;
        let mut rounds = vec![(1.0, 0)];
        let (mut share, mut n_kept) = (1.0 / FACTOR as f64, FACTOR);
        while self.halving && n_kept < n_candidates && share * n_rows >= FEWEST_ROWS {
            rounds.insert(0, (share, n_kept));
            (share, n_kept) = (share / FACTOR as f64, n_kept * FACTOR);
        }
        rounds
    }
}

/// Scores each candidate on a share of each fold's training rows. One may fail alone.
fn round(
    bench: &Bench<'_>,
    candidates: &[Changes],
    folds: &[Partition],
    share: f64,
) -> Result<Vec<Result<Scores>>> {
    let folds: Vec<Partition> = folds.iter().map(|fold| bench.shrunk(fold, share)).collect();
    let k = folds.len();
    let trial = |at: usize| match bench.trial(&candidates[at / k], &folds[at % k]) {
        Err(error) if error.kind() == ErrorKind::Cancelled => Err(error),
        result => Ok(result.map(|trial| trial.0).map_err(|error| in_fold(error, at % k))),
    };
    let mut results = bench.all(candidates.len() * k, &trial)?.into_iter();
    let of_next = |_| {
        let own: Vec<Result<_>> = results.by_ref().take(k).collect();
        Ok(bench.scores(own.into_iter().collect::<Result<_>>()?))
    };
    Ok(candidates.iter().map(of_next).collect())
}
