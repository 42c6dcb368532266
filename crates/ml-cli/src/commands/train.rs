//! `ml train`: read, split, prepare, fit, score and save.

use std::io;
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::ml_core::ensure;
use ml_pipeline::{
    Design, Evaluation, Insights, Leak, LeftOut, Pipeline, Reader, Report, Result, Table,
    TableModel, Task,
};
use serde_json::{Value, json};

use crate::args::{self, ColumnArgs, FitArgs};
use crate::judging::{DecisionArgs, InspectArgs};
use crate::output::judged::{self, Judged};
use crate::output::text::{count, duration, grid};
use crate::output::{Output, fitted, notice, progress, words};
use crate::report::ReportArgs;
use crate::target::TargetArgs;

const EXAMPLES: &str = "Examples:
  ml train customers.csv --target plan --out plan.json --report plan.html
  ml train houses.csv --target price --model tree --set max_depth=3
  ml train messages.csv --target label --text text --model naive-bayes
  ml train train.csv.gz --test test.csv --target income --json";

#[derive(Args, Default)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Train {
    /// A CSV, Excel, Parquet or JSON Lines file; - is standard input
    data: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    /// The model; `ml models` lists them
    #[arg(long, value_name = "NAME", default_value = "forest")]
    model: String,
    /// Score on this file, and train on all of DATA
    #[arg(long, value_name = "FILE", conflicts_with = "test_size")]
    test: Option<PathBuf>,
    /// The share of rows to score on; 0 trains and scores on all
    #[arg(long, value_name = "SHARE", default_value_t = 0.2, value_parser = share)]
    test_size: f64,
    /// Save the model that was scored; a name that ends in .gz compresses it
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// Train again on all rows, the test rows too, before saving
    #[arg(long, requires = "out")]
    refit: bool,
    /// The levels of a tree's rules to show
    #[arg(long, value_name = "N", default_value_t = 4)]
    rule_depth: usize,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    inspect: InspectArgs,
    #[command(flatten)]
    decision: DecisionArgs,
    #[command(flatten)]
    fit: FitArgs,
    #[command(flatten)]
    columns: ColumnArgs,
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..1.0).contains(share));
    share.ok_or("expected a share of at least 0 and below 1, as 0.2")
}

/// A model with its scores.
pub(super) struct Trained {
    pub(super) model: TableModel,
    /// The rows that were set aside, if any were.
    pub(super) test: Option<Table>,
    pub(super) train: Table,
    left_out: Vec<LeftOut>,
    leaks: Vec<Leak>,
    evaluation: Evaluation,
    judged: Judged,
    insights: Insights,
    n_refitted: Option<usize>,
}

impl Train {
    /// The defaults of the flags, for a table that is already at hand.
    pub(super) fn of(name: &str, target: &str) -> Self {
        let (data, target, model) = (name.into(), TargetArgs::of(target), "forest".into());
        Self { data, target, model, test_size: 0.2, ..Self::default() }
    }

    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.check_usage()?;
        let is_regression = self.target.task(&[&self.model])? == Some(Task::Regression);
        let numeric = is_regression.then_some(self.target.column.as_str());
        let table = output.time("read", || self.columns.read(&self.data, numeric))?;
        let trained = self.train(table, output)?;
        Ok(if output.is_json() {
            output.json(self.json(&trained))
        } else {
            self.print(&trained, output)
        }?)
    }

    fn check_usage(&self) -> Result<()> {
        let inputs = || std::iter::once(&self.data).chain(&self.test).map(PathBuf::as_path);
        let n_stdin = inputs().filter(|path| args::is_stdin(path)).count();
        ensure!(n_stdin < 2, Setting, "only one of DATA and --test can be standard input");
        self.columns.check_target(&self.target.column)?;
        self.report.check([Some(&self.data), self.test.as_ref(), self.out.as_ref()])?;
        args::check_output(self.out.as_deref(), inputs())
    }

    pub(super) fn train(&self, table: Table, output: &mut Output) -> Result<Trained> {
        let target = table.column(&self.target.column)?;
        let task = self.target.task(&[&self.model])?.unwrap_or_else(|| Task::of_target(target));
        let pipeline = self
            .fit
            .configure(Pipeline::named(&self.model, task, target.name())?, &self.columns)?;
        let table = self.target.labelled(table, &pipeline)?;
        let share = Some(self.test_size).filter(|&share| share > 0.0 && self.test.is_none());
        let (train, mut test) = output.time("prepare", || self.split(table, task, share))?;
        let share = self.decision.calibration_share(train.n_rows())?;
        let (train, unseen) = output.time("prepare", || self.split(train, task, share))?;
        let design = output.prepare(&pipeline, &train)?;
        let leaks = output.time("leaks", || judged::leaks(&pipeline, &train))?;
        if let Some(path) = &self.test {
            let table = output
                .time("read", || self.columns.format.read(path, self.test_reader(&design)))?;
            test = Some(self.target.labelled(table, &pipeline)?);
        }

        let (positive, seed) = (self.inspect.positive.as_ref(), self.fit.seed);
        let cutoff = self.decision.cutoff((&pipeline, &train), positive, seed, output)?;
        let model = self.decision.equip(output.fit(&design)?, cutoff.as_ref(), unseen.as_ref())?;
        let left_out = design.left_out().to_vec();
        drop(design);
        let scored = test.as_ref().unwrap_or(&train);
        let x = output.time("prepare", || model.prepare(scored))?;
        let predictions =
            output.time("predict", || progress::show("scoring", |_| model.predict_prepared(&x)))?;
        let evaluation = model.evaluate_predictions(scored, &predictions)?;
        model.schema().unseen(scored)?.iter().for_each(notice);
        let judged = self.inspect.judge(&model, (scored, &predictions), seed, output)?;

        let mut refitted = None;
        if let Some(test) = test.as_ref().filter(|_| self.refit) {
            let all = self.all_rows(&model, &train, test)?;
            // Whatever the scored model used, this one uses too.
            let pipeline = pipeline.keep(model.schema().column_names());
            let fit = output.time("refit", || {
                progress::show("refitting", |context| pipeline.fit_with(&all, context))
            });
            refitted = Some((self.decision.equip(fit?, cutoff.as_ref(), None)?, all.n_rows()));
        }
        if let Some(path) = &self.out {
            let saved = refitted.as_ref().map_or(&model, |(model, _)| model);
            output.save(|| saved.save(path))?;
        }
        self.report.write(output, &self.data, || {
            Ok(Report::of_predictions(&model, &train, test.as_ref(), &predictions)?
                .warnings(&leaks))
        })?;
        let (insights, n_refitted) =
            (model.insights_to_depth(self.rule_depth), refitted.map(|(_, n_rows)| n_rows));
        insights.separation.iter().for_each(notice);
        insights.notes.iter().for_each(notice);
        Ok(Trained {
            model,
            test,
            train,
            left_out,
            leaks,
            evaluation,
            judged,
            insights,
            n_refitted,
        })
    }

    /// The rows that are left, and those of the `share` that is set aside, if there is one.
    fn split(
        &self,
        table: Table,
        task: Task,
        share: Option<f64>,
    ) -> Result<(Table, Option<Table>)> {
        let Some(share) = share else { return Ok((table, None)) };
        let (rest, aside) = self.target.split(&table, task, share, self.fit.seed)?;
        Ok((rest, Some(aside)))
    }

    /// The training rows decide the types of a test file's columns.
    fn test_reader(&self, design: &Design<'_>) -> Reader {
        let reader = Reader::new().schema(design.schema()).optional(&self.columns.weight);
        if design.classes().is_some() {
            reader.categorical([&self.target.column])
        } else {
            reader.numeric([&self.target.column])
        }
    }

    fn all_rows(&self, model: &TableModel, train: &Table, test: &Table) -> Result<Table> {
        let mut names = model.schema().column_names();
        names.extend(
            [&self.target.column].into_iter().chain(&self.columns.weight).map(String::as_str),
        );
        train.stack(test, &names)
    }

    pub(super) fn json(&self, trained: &Trained) -> Value {
        let (model, n_train) = (&trained.model, trained.train.n_rows());
        let members = &trained.insights.members;
        let n_test = trained.test.as_ref().map(Table::n_rows);
        let features: Vec<&str> =
            model.schema().fields().iter().map(|field| field.name.as_str()).collect();
        let mut object = json!({
            "task": model.task(),
            "model": model.name(),
            "settings": model.settings(),
            "target": model.target(),
            "rows": { "train": n_train, "test": n_test.unwrap_or(0), "scored": n_test.unwrap_or(n_train) },
            "features": features,
            "text": words::to_json(model.text()),
            "left_out": trained.left_out.iter().map(LeftOut::name).collect::<Value>(),
            "leaks": judged::leaks_json(&trained.leaks),
            "scaled": model.steps().scales() || members.iter().any(|member| member.steps.scales()),
            "classes": Some(model.labels()).filter(|labels| !labels.is_empty()),
            "converged": model.converged(),
            "metrics": fitted::metrics_json(&trained.evaluation),
        });
        trained.judged.add_to(&mut object);
        fitted::add_insights(&mut object, &trained.insights);
        object
    }

    pub(super) fn print(&self, trained: &Trained, output: &mut Output) -> io::Result<()> {
        let Trained { model, insights, .. } = trained;
        let target = model.target().unwrap_or_default();
        let task = match model.labels().len() {
            0 => format!("regression of {target}"),
            n_classes => format!("classification of {target} into {}", count(n_classes, "class")),
        };
        let changes: Vec<String> =
            self.fit.set.iter().map(|(key, value)| format!(" {key}={value}")).collect();
        let weighted = self
            .columns
            .weight
            .as_ref()
            .map(|name| format!(", weighted by {name}"))
            .unwrap_or_default();
        let mut facts = vec![
            ["task".into(), task],
            [
                "rows".into(),
                format!(
                    "{} of {}{weighted}",
                    count(trained.train.n_rows(), "row"),
                    args::name_of(&self.data)
                ),
            ],
            ["features".into(), fitted::columns(model)],
        ];
        facts.extend(words::fact(model.text()));
        facts.extend(fitted::preparation(model.steps(), insights));
        facts.extend(fitted::figures(insights).map(|figures| ["model".into(), figures]));
        let title = format!(
            "Trained {}{} in {}",
            model.name(),
            changes.concat(),
            duration(output.seconds("fit"))
        );
        output.section(title, grid("ll", facts))?;

        let title = match &trained.test {
            Some(test) => {
                format!("Scores on {} that it has not seen", count(test.n_rows(), "test row"))
            }
            None => "Scores on the training rows, which flatter it".into(),
        };
        output.section(title, &trained.evaluation)?;
        trained.judged.print(model, output)?;
        fitted::print_insights(output, insights)?;
        if let Some(path) = self.out.as_ref().map(|path| path.display()) {
            let again = trained
                .n_refitted
                .map(|n_rows| format!(", trained again on all {}", count(n_rows, "row")));
            output.section(
                format!("Saved {path}{}", again.unwrap_or_default()),
                format!("ml predict {path} NEW.csv"),
            )?;
        }
        Ok(())
    }
}
