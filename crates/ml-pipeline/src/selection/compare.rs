//! Many models on the same folds, none of which can sink the rest.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use ml_core::{Context, ErrorKind, Estimator, Result, bail, ensure, error};
use ml_data::{Column, Table};
use ml_eval::{CrossValidation, Experiment, Metric, Validated};

use super::baseline::Baseline;
use super::{Entry, Leaderboard, Skipped, TableExperiment};
use crate::pipeline::{Goal, with_model};
use crate::{Pipeline, Task, TextInput};

/// These only combine models that are compared anyway, at several times their cost.
const COMBINATIONS: [&str; 3] = ["bagging", "voting", "stacking"];
/// A kernel machine's time grows with the square of the rows.
const MAX_KERNEL_ROWS: usize = 50_000;
/// The default time limit for five folds, and the cells that earn one second more than that.
const LEAST_SECONDS: f64 = 20.0;
const CELLS_A_SECOND: f64 = 100_000.0;

/// Pipelines to score on the same folds, beside a baseline. It needs a clock and a thread.
#[derive(Clone, Debug)]
#[must_use]
pub struct Comparison {
    pipelines: Vec<Pipeline>,
    only_suitable: bool,
    time_limit: Option<Duration>,
}

impl Comparison {
    /// The models for `task` that suit the table, with their default settings.
    pub fn new(task: Task, target: &str) -> Result<Self> {
        let names = task.models().iter().map(|model| model.name);
        let single = names.filter(|name| !COMBINATIONS.contains(name));
        let pipelines = single.map(|name| Pipeline::named(name, task, target));
        Ok(Self { only_suitable: true, ..Self::of(pipelines.collect::<Result<Vec<_>>>()?) })
    }

    /// These pipelines, which must share their target and their weights.
    pub fn of(pipelines: impl IntoIterator<Item = Pipeline>) -> Self {
        Self { pipelines: pipelines.into_iter().collect(), only_suitable: false, time_limit: None }
    }

    /// The pipelines.
    pub fn pipelines(&self) -> &[Pipeline] {
        &self.pipelines
    }

    /// Changes every pipeline, as in `each(|pipeline| Ok(pipeline.drop(["name"])))`.
    pub fn each(self, change: impl FnMut(Pipeline) -> Result<Pipeline>) -> Result<Self> {
        Ok(Self {
            pipelines: self.pipelines.into_iter().map(change).collect::<Result<_>>()?,
            ..self
        })
    }

    /// Leaves out the models of these names.
    pub fn without(mut self, names: &[impl AsRef<str>]) -> Self {
        self.pipelines.retain(|pipeline| names.iter().all(|name| name.as_ref() != pipeline.name()));
        self
    }

    /// Stops a model whose folds take longer than this in all. The default for five folds is 20
    /// seconds, or one for every 100,000 cells or words if that is more.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Cross-validates the models, one after another. It fails only if none has a score.
    pub fn run(&self, table: &Table, how: &CrossValidation) -> Result<Leaderboard> {
        let Some(first) = self.pipelines.first() else {
            bail!(Setting, "there is no model to compare");
        };
        let (experiment, resolved) = TableExperiment::new(first, table, how)?;
        let truth = experiment.truth();
        let metric = Metric::for_truth(how.metric, truth)?;
        let is_alike = |other: &Pipeline| {
            (other.task(), other.target(), &other.weight)
                == (first.task(), first.target(), &first.weight)
        };
        let fine = self.pipelines.iter().all(is_alike);
        ensure!(fine, Setting, "the pipelines to compare must share a task, a target and weights");

        let start = Instant::now();
        let quiet = resolved.context(&how.context.quiet());
        let guessed = quiet.run_experiment(&Baseline { truth, metric });
        let guessed = guessed.map_err(|error| table.blame(error))?;
        if !matches!(metric, Metric::Mcc | Metric::Precision) {
            check_defined(&guessed)?;
        }
        let (mut entries, mut skipped) =
            (vec![entry(Entry::BASELINE, &guessed, start)], Vec::new());
        let mut best: Option<(&Pipeline, Validated)> = None;
        let limit = self.time_limit.unwrap_or_else(|| usual_limit(table, how.n_folds));
        let lacks_text = |pipeline: &Pipeline| {
            pipeline.text.input == TextInput::Tokens && pipeline.text.columns.is_empty()
        };
        let tried = || {
            self.pipelines.iter().filter(|pipeline| !(self.only_suitable && lacks_text(pipeline)))
        };
        let stage = how.context.stage("models", tried().count());
        stage.advance(0)?;
        for pipeline in tried() {
            let (model, start) = (pipeline.name(), Instant::now());
            let validate = |context: &Context| {
                self.check_suits(pipeline, table, metric)?;
                pipeline.cross_validate(table, &how.clone().context(context))
            };
            match within(limit, &how.context, validate) {
                Ok(validated) => {
                    entries.push(entry(model, &validated, start));
                    if best
                        .as_ref()
                        .is_none_or(|(_, top)| validated.scores.rank(&top.scores).is_lt())
                    {
                        best = Some((pipeline, validated));
                    }
                }
                Err(error) => skipped.push(Skipped { model, reason: error.to_string() }),
            }
            stage.advance(1)?;
        }
        let Some((best, held_out)) = best else {
            let first = skipped.first().map(|skip| format!("; {}: {}", skip.model, skip.reason));
            bail!(Data, "no model could be scored{}", first.unwrap_or_default());
        };
        check_defined(&held_out)?;
        entries.sort_by(|a, b| a.scores.rank(&b.scores));
        Ok(Leaderboard {
            task: first.task(),
            target: first.target().unwrap_or_default().into(),
            metric,
            n_rows: table.n_rows(),
            folds: how.describe(truth),
            entries,
            skipped,
            best: best.under(how),
            held_out,
        })
    }

    /// Refuses, before any long work, a model that cannot be scored or is not worth waiting for.
    fn check_suits(&self, pipeline: &Pipeline, table: &Table, metric: Metric) -> Result<()> {
        let has_probabilities = with_model!(&pipeline.goal, |model| model.gives_probabilities());
        ensure!(
            has_probabilities || metric != Metric::LogLoss,
            Unsupported,
            "it gives no probabilities"
        );
        let is_slow = pipeline.name() == "svm" && table.n_rows() > MAX_KERNEL_ROWS;
        ensure!(
            !(is_slow && self.only_suitable),
            Limit,
            "it is slow past 50,000 rows (--models tries it)"
        );
        Ok(())
    }
}

fn check_defined(validated: &Validated) -> Result<()> {
    ensure!(
        validated.scores.mean().is_some(),
        Data,
        "the {} is undefined in every fold, whose true or predicted values are all alike; use \
         fewer folds or another metric",
        validated.scores.metric
    );
    Ok(())
}

fn entry(model: &'static str, validated: &Validated, start: Instant) -> Entry {
    let (scores, converged) = (validated.scores.clone(), validated.predicted.converged);
    Entry { model, scores, seconds: start.elapsed().as_secs_f64(), converged }
}

fn usual_limit(table: &Table, n_folds: usize) -> Duration {
    const BYTES_A_WORD: usize = 6;
    let n_words = |column: &Column| match column.as_numbers() {
        Some(_) => 0,
        None => {
            column.to_categories().levels().iter().map(String::len).sum::<usize>() / BYTES_A_WORD
        }
    };
    let n_cells: usize =
        table.columns().iter().map(|column| column.n_rows() + n_words(column)).sum();
    let seconds = LEAST_SECONDS.max(n_cells as f64 / CELLS_A_SECOND);
    Duration::from_secs_f64(seconds * n_folds.max(5) as f64 / 5.0)
}

/// Runs `work` under a context of its own, which is cancelled with `outer` or once time is up.
fn within<T>(
    limit: Duration,
    outer: &Context,
    work: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let (context, start, (running, ended)) = (&Context::new(), Instant::now(), channel::<()>());
    let result = std::thread::scope(|scope| {
        scope.spawn(move || {
            while start.elapsed() < limit && outer.check().is_ok() {
                if ended.recv_timeout(Duration::from_millis(20)) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
            context.cancel();
        });
        let _running = running;
        work(context)
    });
    result.map_err(|error| match error.kind() {
        ErrorKind::Cancelled => {
            let seconds = ml_core::math::rounded(limit.as_secs_f64(), 2);
            error!(Limit, "it was stopped after {seconds} s (--time-limit allows more)")
        }
        _ => error,
    })
}
