//! `ml tune`: a search for one model's best settings.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ml_pipeline::eval::{Choices, Search};
use ml_pipeline::ml_core::{ensure, error};
use ml_pipeline::{Pipeline, Report, Result, Table};
use serde_json::Value;

use crate::output::{Output, selection};
use crate::study::StudyArgs;

const EXAMPLES: &str = "Examples:
  ml tune customers.csv --target plan --model boosting --out plan.json
  ml tune customers.csv --target plan --model tree --try max_depth=2,4,none --try criterion=gini,entropy
  ml tune houses.csv --target price --model svm --try c=0.1..100 --candidates 30 --search halving";

const USUAL_CANDIDATES: usize = 20;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Tune {
    /// The model; `ml models` lists them
    #[arg(long, value_name = "NAME", default_value = "forest")]
    model: String,
    /// A setting to vary, over A,B,C or LOW..HIGH [default: those that matter most to the model]
    #[arg(long = "try", value_name = "KEY=VALUES", value_parser = choices)]
    tried: Vec<(String, Choices)>,
    /// [default: grid for lists, random with a range or --candidates, halving without --try]
    #[arg(long, value_name = "HOW")]
    search: Option<Strategy>,
    #[command(flatten)]
    effort: EffortArgs,
    /// Train the best on all rows, and save it
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    #[command(flatten)]
    study: StudyArgs,
}

#[derive(Args)]
pub(super) struct EffortArgs {
    /// How many combinations of settings to draw [default: 20]
    #[arg(long, value_name = "N")]
    candidates: Option<usize>,
    /// Save two thirds of the search's time, and get only the score that it chose on
    #[arg(long)]
    no_nested: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Strategy {
    /// Every combination
    Grid,
    /// Combinations at random
    Random,
    /// Start on few rows, and give more to the best
    Halving,
}

fn choices(text: &str) -> Result<(String, Choices), &'static str> {
    let (key, values) = text.split_once('=').ok_or("expected KEY=A,B,C or KEY=LOW..HIGH")?;
    let key = key.trim().to_lowercase();
    if let Some((low, high)) = values.split_once("..") {
        let (low, high) = (low.trim(), high.trim());
        let choices = match (low.parse(), high.parse(), low.parse::<f64>(), high.parse::<f64>()) {
            (Ok(low), Ok(high), ..) => Choices::Whole(low, high),
            (.., Ok(low), Ok(high)) if low > 0.0 && high > 10.0 * low => Choices::Log(low, high),
            (.., Ok(low), Ok(high)) => Choices::Uniform(low, high),
            _ => return Err("expected a range of two numbers, as 0.1..100"),
        };
        return Ok((key, choices));
    }
    // A comma inside brackets belongs to its value, as in [64],[64,64].
    let mut depth = 0;
    let parts = values.split(|c| {
        depth += i32::from("[({".contains(c)) - i32::from("])}".contains(c));
        c == ',' && depth == 0
    });
    let value = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_else(|_| text.into());
    Ok((
        key,
        Choices::List(parts.map(str::trim).filter(|part| !part.is_empty()).map(value).collect()),
    ))
}

impl EffortArgs {
    pub(super) fn is_usual(&self) -> bool {
        self.candidates.is_none() && !self.no_nested
    }

    /// The search of a model's usual settings that are not `fixed`, if any are left.
    pub(super) fn usual_search(
        &self,
        pipeline: &Pipeline,
        table: &Table,
        fixed: &[(String, String)],
    ) -> Option<Search> {
        let mut choices = pipeline.usual_choices(table);
        choices.retain(|(key, _)| !is_set(key, fixed));
        let search = (!choices.is_empty()).then(|| self.random().vary_all(choices))?;
        Some(search.or_unchanged().halving(true).nested(!self.no_nested))
    }

    fn random(&self) -> Search {
        Search::random(self.candidates.unwrap_or(USUAL_CANDIDATES))
    }
}

fn is_set(key: &str, settings: &[(String, String)]) -> bool {
    settings.iter().any(|(name, _)| name.trim().eq_ignore_ascii_case(key))
}

impl Tune {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.study.check_output(&self.out)?;
        let (study, pipeline) = self.study.of_model(&self.model, output)?;
        let search = self.search(&pipeline, &study.table)?;
        let found = study
            .run(("search", "tuning"), output, |table, how| pipeline.search(table, &search, how))?;
        let scores = &found.ranked[0].scores;
        selection::note_undefined(scores);
        if !output.is_json() {
            selection::print_found(&found, &study.method(scores.metric), output)?;
        }
        study.save(&found.best, self.out.as_deref(), output)?;
        self.study
            .report(&study, output, || Report::of_search(&found, &study.table, &study.how))?;
        if output.is_json() {
            let mut object = study.json(scores.metric);
            object["tuned"] = selection::found_json(&found);
            output.json(object)?;
        }
        Ok(())
    }

    fn search(&self, pipeline: &Pipeline, table: &Table) -> Result<Search> {
        let (fixed, effort) = (&self.study.fit.set, &self.effort);
        let is_grid = self.search == Some(Strategy::Grid);
        ensure!(
            !is_grid || effort.candidates.is_none(),
            Setting,
            "a grid tries every combination; remove --candidates"
        );
        if self.tried.is_empty() {
            ensure!(!is_grid, Setting, "a grid needs its values; give them with --try KEY=A,B,C");
            let none = || {
                error!(
                    Setting,
                    "{} has no usual settings left to tune; name some with --try", self.model
                )
            };
            let search = effort.usual_search(pipeline, table, fixed).ok_or_else(none)?;
            return Ok(search.halving(self.search != Some(Strategy::Random)));
        }
        for (key, _) in &self.tried {
            ensure!(
                !is_set(key, fixed),
                Setting,
                "{key} is named by both --set and --try; remove one"
            );
        }
        let has_range = self.tried.iter().any(|(_, choices)| !matches!(choices, Choices::List(_)));
        let draws =
            has_range || effort.candidates.is_some() || self.search == Some(Strategy::Random);
        let search = if draws && !is_grid { effort.random() } else { Search::grid() };
        let search =
            search.vary_all(self.tried.clone()).halving(self.search == Some(Strategy::Halving));
        Ok(search.nested(!effort.no_nested))
    }
}
