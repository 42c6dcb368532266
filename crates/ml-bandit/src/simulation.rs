//! Trying a bandit on rewards that are known: once, or with many seeds in parallel.

use std::ops::Range;

use ml_core::settings::at_least;
use ml_core::{Context, Features, Moments, Result, blocks, ensure, seed, settings};

use crate::environment::read_row;
use crate::{Bandit, Environment, Policy};

const DEFAULT_ROUNDS: usize = 10_000;
const MAX_POINTS: usize = 200;
const ROUNDS_BETWEEN_CHECKS: usize = 1 << 12;

settings! {
    /// How a bandit is played against an [`Environment`].
    pub struct Simulation {
        /// The rounds in a run. Without it, all of a table's, or else 10,000.
        n_rounds: Option<usize> = None,
        /// The number of runs.
        n_runs: usize = 100,
        /// Rewards arrive together, after this many choices.
        batch_size: usize = 1,
        /// The seed of the rewards, and of the bandit of each run.
        seed: u64 = 0,
    }
}

/// One run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    /// The sum of the rewards.
    pub total_reward: f64,
    /// How much more the best single arm would have earned.
    pub regret: f64,
    /// How often each arm was chosen, in the order of the bandit's.
    pub selections: Vec<u64>,
    /// The place of the arm chosen in each round.
    pub choices: Vec<u32>,
}

/// The regret so far, over the runs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RegretPoint {
    /// The number of rounds played.
    pub round: usize,
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub sd: f64,
}

/// Many runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The mean of the runs' total rewards.
    pub mean_reward: f64,
    /// Their standard deviation.
    pub sd_reward: f64,
    /// How often each arm was chosen in a run, on average.
    pub selections: Vec<f64>,
    /// The regret at up to 200 evenly spaced rounds, the last among them.
    pub regret: Vec<RegretPoint>,
}

impl<P: Policy> Bandit<P> {
    /// Plays every row of a table with a column for each arm, seeing only the chosen arm's reward.
    pub fn replay<'a>(&mut self, rewards: impl Into<Features<'a>>) -> Result<Replay> {
        Simulation::new().play(self, &Environment::table(rewards))
    }
}

impl Simulation {
    /// Plays one run with `bandit` itself, which keeps what it learns.
    pub fn play(
        &self,
        bandit: &mut Bandit<impl Policy>,
        environment: &Environment<'_>,
    ) -> Result<Replay> {
        let game = Game::new(self, bandit, environment)?;
        let mut choices = Vec::with_capacity(environment.n_rounds().map_or(0, |_| game.n_rounds));
        let run =
            game.play(bandit, self.seed, &Context::new(), |place, _| choices.push(place as u32))?;
        Ok(Replay { choices, ..run })
    }

    /// Plays `n_runs` copies of `bandit`, each with a seed of its own.
    pub fn run(
        &self,
        bandit: &Bandit<impl Policy>,
        environment: &Environment<'_>,
    ) -> Result<Outcome> {
        self.run_with(bandit, environment, &Context::new())
    }

    /// As [`run`](Self::run), with progress and cancelling.
    pub fn run_with(
        &self,
        bandit: &Bandit<impl Policy>,
        environment: &Environment<'_>,
        context: &Context,
    ) -> Result<Outcome> {
        at_least("n_runs", self.n_runs, 1)?;
        let game = Game::new(self, bandit, environment)?;
        let step = game.n_rounds.div_ceil(MAX_POINTS);
        let rounds: Vec<usize> =
            (step..game.n_rounds).step_by(step).chain([game.n_rounds]).collect();
        let stage = context.stage("runs", self.n_runs);
        // The regret at each of those rounds, then each arm's selections, then the total reward.
        let one_run = |runs: Range<usize>| {
            let (seed, mut figures, mut played) =
                (seed::derive(self.seed, runs.start as u64), Vec::new(), 0);
            let run = game.play(&mut bandit.clone().seed(seed), seed, context, |_, regret| {
                played += 1;
                figures.extend((rounds[figures.len()] == played).then_some(regret));
            })?;
            figures
                .extend(run.selections.iter().map(|&count| count as f64).chain([run.total_reward]));
            stage.advance(1)?;
            Ok(figures
                .into_iter()
                .map(|mean| Moments { weight: 1.0, mean, squares: 0.0 })
                .collect())
        };
        let merge = |left: Result<Vec<Moments>>, right: Result<Vec<Moments>>| {
            Ok(left?.into_iter().zip(right?).map(|(left, right)| left.merge(right)).collect())
        };
        let figures = blocks::reduce(self.n_runs, 1, one_run, merge)?;
        let sd = |moments: &Moments| (moments.squares / (moments.weight - 1.0).max(1.0)).sqrt();
        let point = |(&round, regret): (&usize, &Moments)| RegretPoint {
            round,
            mean: regret.mean,
            sd: sd(regret),
        };
        let (selections, total) = figures[rounds.len()..].split_at(bandit.arms().len());
        Ok(Outcome {
            mean_reward: total[0].mean,
            sd_reward: sd(&total[0]),
            selections: selections.iter().map(|count| count.mean).collect(),
            regret: rounds.iter().zip(&figures).map(point).collect(),
        })
    }
}

/// A simulation whose input has been checked.
struct Game<'a> {
    environment: &'a Environment<'a>,
    n_rounds: usize,
    batch_size: usize,
    best: usize,
}

impl<'a> Game<'a> {
    fn new(
        settings: &Simulation,
        bandit: &Bandit<impl Policy>,
        environment: &'a Environment<'a>,
    ) -> Result<Self> {
        at_least("batch_size", settings.batch_size, 1)?;
        at_least("n_rounds", settings.n_rounds.unwrap_or(1), 1)?;
        let n_rounds = settings.n_rounds.or(environment.n_rounds()).unwrap_or(DEFAULT_ROUNDS);
        let n_rows = environment.n_rounds().unwrap_or(n_rounds);
        ensure!(n_rows > 0, Data, "the table of rewards has no rows");
        ensure!(
            n_rounds <= n_rows,
            Setting,
            "n_rounds is {n_rounds}, but the table has {n_rows} rows"
        );
        let best = environment.survey(bandit, n_rounds)?;
        Ok(Self { environment, n_rounds, batch_size: settings.batch_size, best })
    }

    /// Tells `watch` each round's choice and the regret so far.
    fn play(
        &self,
        bandit: &mut Bandit<impl Policy>,
        seed: u64,
        context: &Context,
        mut watch: impl FnMut(usize, f64),
    ) -> Result<Replay> {
        let (mut random, features) = (seed::stream(seed, 1), self.environment.features());
        let mut row = vec![0.0; bandit.policy().n_features()];
        let selections = vec![0; bandit.arms().len()];
        let mut run = Replay { total_reward: 0.0, regret: 0.0, selections, choices: Vec::new() };
        let mut awaited = Vec::new();
        for round in 0..self.n_rounds {
            if round % ROUNDS_BETWEEN_CHECKS == 0 {
                context.check()?;
            }
            let place = bandit.propose(read_row(features, round, &mut row))?;
            bandit.pull(place);
            let (reward, regret) = self.environment.pull(round, place, self.best, &mut random);
            run.total_reward += reward;
            run.regret += regret;
            run.selections[place] += 1;
            watch(place, run.regret);
            awaited.push((round, place, reward));
            if awaited.len() == self.batch_size || round + 1 == self.n_rounds {
                for (round, place, reward) in awaited.drain(..) {
                    bandit.record(place, read_row(features, round, &mut row), reward);
                }
            }
        }
        Ok(run)
    }
}
