//! `ml compare`: a cross-validated leaderboard.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use ml_pipeline::eval::Found;
use ml_pipeline::ml_core::ensure;
use ml_pipeline::{Comparison, Entry, Leaderboard, Pipeline, Report, Result, Skipped, Task};
use serde_json::{Value, json};

use super::tune::EffortArgs;
use crate::output::text::{bar, count, duration, grid, headed};
use crate::output::{Output, notice, selection};
use crate::study::{Study, StudyArgs};

const EXAMPLES: &str = "Examples:
  ml compare customers.csv --target plan
  ml compare visits.csv --target ill --group patient --metric roc_auc --tune --out ill.json
  ml compare sales.csv --target units --time date --models ridge,forest,boosting

A --set goes to every model that has the setting, or to one: --set forest.max_depth=8.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Compare {
    /// The models to compare [default: all that suit the data, but for bagging, voting and stacking]
    #[arg(long, alias = "model", value_name = "A,B", value_delimiter = ',')]
    models: Vec<String>,
    /// Leave these models out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    skip: Vec<String>,
    /// Stop a model whose folds take longer than this [default: 20, and more for a large table]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Search for better settings of the winner, as `ml tune` does
    #[arg(long)]
    tune: bool,
    #[command(flatten)]
    effort: EffortArgs,
    /// Train the winner on all rows, and save it
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArgs,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    let limit =
        seconds.map(|seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    limit.ok_or("expected a number of seconds above 0")
}

impl Compare {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.study.check_output(&self.out)?;
        self.check_usage()?;
        let (table, task, target) = self.study.read(&self.models, output)?;
        let comparison = self.comparison(task, &target)?;
        let study = self.study.study(table, task, &comparison.pipelines()[0])?;
        let board = study
            .run(("validate", "comparing"), output, |table, how| comparison.run(table, how))?;
        selection::note_undefined(&board.winner().scores);
        if !output.is_json() {
            print(&board, &study, output)?;
            output.flush()?;
        }
        let found = self.tuned(&board.best, &study, output)?;
        if let Some(found) = found.as_ref().filter(|_| !output.is_json()) {
            selection::print_found(found, "on the same folds", output)?;
        }
        study.save(
            found.as_ref().map_or(&board.best, |found| &found.best),
            self.out.as_deref(),
            output,
        )?;
        self.study.report(&study, output, || {
            Ok(found.iter().fold(Report::of_leaderboard(&board)?, Report::search))
        })?;
        if output.is_json() {
            output.json(to_json(&board, &study, found.as_ref()))?;
        }
        Ok(())
    }

    fn check_usage(&self) -> Result<()> {
        ensure!(
            self.tune || self.effort.is_usual(),
            Setting,
            "--candidates and --no-nested need --tune"
        );
        self.skip.iter().try_for_each(|name| Task::of_model(name).map(drop))
    }

    fn comparison(&self, task: Task, target: &str) -> Result<Comparison> {
        let mut names = Vec::new();
        self.models.iter().for_each(|name| names.extend((!names.contains(&name)).then_some(name)));
        let named = names.iter().map(|name| Pipeline::named(name, task, target));
        let comparison = match named.collect::<Result<Vec<_>>>()? {
            none if none.is_empty() => Comparison::new(task, target)?,
            pipelines => Comparison::of(pipelines),
        };
        let comparison = self
            .time_limit
            .into_iter()
            .fold(comparison.without(&self.skip), Comparison::time_limit);
        ensure!(!comparison.pipelines().is_empty(), Setting, "--skip leaves no model to compare");

        let all = &self.study.fit.set;
        for change @ (key, value) in all {
            let takes = |pipeline| !own_settings(pipeline, std::slice::from_ref(change)).is_empty();
            ensure!(
                comparison.pipelines().iter().any(takes),
                Setting,
                "none of the models takes {key}={value}; `ml models NAME` lists their settings"
            );
        }
        comparison.each(|pipeline| {
            let (name, own) = (pipeline.name(), own_settings(&pipeline, all));
            // A model that cannot take the columns is skipped later, but a bad --set is a mistake.
            let suits = self.study.apply(pipeline.clone(), &[])?.check_settings().is_ok();
            let changed = self.study.apply(pipeline, &own).map_err(|error| error.at(name))?;
            changed
                .check_settings()
                .or_else(|error| if suits { Err(error.at(name)) } else { Ok(()) })?;
            Ok(changed)
        })
    }

    fn tuned(
        &self,
        winner: &Pipeline,
        study: &Study,
        output: &mut Output,
    ) -> Result<Option<Found<Pipeline>>> {
        if !self.tune {
            return Ok(None);
        }
        let fixed = own_settings(winner, &self.study.fit.set);
        let Some(search) = self.effort.usual_search(winner, &study.table, &fixed) else {
            notice(format_args!("{} has no settings left to tune", winner.name()));
            return Ok(None);
        };
        study
            .run(("search", "tuning"), output, |table, how| winner.search(table, &search, how))
            .map(Some)
    }
}

/// The `--set` flags that are meant for `pipeline`, as it takes them.
fn own_settings(pipeline: &Pipeline, all: &[(String, String)]) -> Vec<(String, String)> {
    let own = |(key, value): &(String, String)| {
        let key = key.trim().to_lowercase();
        let (first, rest) = key.split_once('.').unwrap_or((&key, ""));
        let is_own = match first {
            _ if first == pipeline.name() => return Some((rest.into(), value.clone())),
            "text" => pipeline.clone().set(&key, value).is_ok(),
            _ => pipeline.settings().get(first).is_some(),
        };
        is_own.then(|| (key, value.clone()))
    };
    all.iter().filter_map(own).collect()
}

fn to_json(board: &Leaderboard, study: &Study, found: Option<&Found<Pipeline>>) -> Value {
    let entry = |Entry { model, scores, seconds, converged, .. }: &Entry| {
        let mut object = selection::scores_json(scores);
        (object["model"], object["seconds"]) = (json!(model), json!(seconds));
        object["converged"] = json!(converged);
        object
    };
    let skip =
        |Skipped { model, reason, .. }: &Skipped| json!({ "model": model, "reason": reason });
    let mut object = study.json(board.metric);
    object["models"] = board.entries.iter().map(entry).collect();
    object["skipped"] = board.skipped.iter().map(skip).collect();
    object["winner"] = json!(board.winner().model);
    object["tuned"] = json!(found.map(selection::found_json));
    object
}

fn print(board: &Leaderboard, study: &Study, output: &mut Output) -> io::Result<()> {
    let metric = board.metric;
    // A bar is the way from the baseline to the winner.
    let gain = |entry: &Entry| {
        Some(metric.merit(entry.scores.mean()? - board.baseline().scores.mean().unwrap_or(0.0)))
    };
    let top = gain(board.winner()).filter(|top| *top > 0.0);
    let row = |entry: &Entry| {
        let [mean, spread] = selection::cells(&entry.scores);
        let name = format!("{}{}", entry.model, if entry.converged { "" } else { " *" });
        let line = gain(entry).zip(top).map(|(gain, top)| bar(gain / top));
        [name, mean, spread, duration(entry.seconds), line.unwrap_or_default()]
    };
    let header = ["model", &metric.to_string(), "spread", "time", ""];
    let mut body = headed("lrlrl", header, board.entries.iter().map(row));
    if board.entries.iter().any(|entry| !entry.converged) {
        body += "\n* a fit stopped at its iteration limit";
    }
    let n_models = board.entries.len() - 1;
    output
        .section(format!("Compared {} {}", count(n_models, "model"), study.method(metric)), body)?;
    if !board.skipped.is_empty() {
        output.section(
            "Not scored",
            grid("ll", board.skipped.iter().map(|skip| [skip.model, &skip.reason])),
        )?;
    }
    let caveat = "\nThe winner was chosen on these folds, so its score may flatter it a little.";
    output.section("Finding", board.finding() + if n_models > 1 { caveat } else { "" })
}
