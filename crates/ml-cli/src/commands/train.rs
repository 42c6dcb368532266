//! `ml train`: read, split, prepare, fit, score and save.

use std::io;
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::{
    Design, Evaluation, Insights, Leak, LeftOut, Pipeline, Reader, Report, Result, Table,
    TableModel, Task,
};
use serde_json::{Value, json};

use crate::args::{ColumnArgs, FitArgs};
use crate::files;
use crate::holdout::{self, HoldoutArgs};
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
    #[command(flatten)]
    holdout: HoldoutArgs,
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
        Self { data, target, model, ..Self::default() }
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
        let inputs = [&self.data].into_iter().chain(&self.holdout.test);
        files::check_inputs("DATA and --test", inputs.clone())?;
        self.columns.check_target(&self.target.column)?;
        self.report.check(&[("--out", &self.out)], inputs)
    }

    pub(super) fn train(&self, table: Table, output: &mut Output) -> Result<Trained> {
        let target = table.column(&self.target.column)?;
        let task = self.target.task(&[&self.model])?.unwrap_or_else(|| Task::of_target(target));
        let pipeline = self
            .fit
            .configure(Pipeline::named(&self.model, task, target.name())?, &self.columns)?;
        let table = self.target.labelled(table, &pipeline)?;
        let (share, seed) = (self.holdout.share(), self.fit.seed);
        let (train, mut test) =
            output.time("prepare", || self.target.split(table, task, share, seed))?;
        let share = self.decision.calibration_share(train.n_rows())?;
        let (train, unseen) =
            output.time("prepare", || self.target.split(train, task, share, seed))?;
        let design = output.prepare(&pipeline, &train)?;
        let leaks = output.time("leaks", || judged::leaks(&pipeline, &train))?;
        if let Some(path) = &self.holdout.test {
            let table = output
                .time("read", || self.columns.format.read(path, self.test_reader(&design)))?;
            test = Some(self.target.labelled(table, &pipeline)?);
        }

        let positive = self.inspect.positive.as_ref();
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
        let n_test = trained.test.as_ref().map(Table::n_rows);
        let mut object = json!({
            "task": model.task(),
            "target": model.target(),
            "rows": holdout::rows_json(n_train, n_test),
            "text": words::to_json(model.text()),
            "leaks": judged::leaks_json(&trained.leaks),
            "classes": Some(model.labels()).filter(|labels| !labels.is_empty()),
            "metrics": fitted::metrics_json(&trained.evaluation),
        });
        trained.judged.add_to(&mut object);
        fitted::add_model(&mut object, model, &trained.left_out, &trained.insights);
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
        let mut rows = files::rows_of(trained.train.n_rows(), &self.data);
        rows.extend(self.columns.weight.as_ref().map(|name| format!(", weighted by {name}")));
        let facts = [["task".into(), task]].into_iter().chain(fitted::facts(rows, model, insights));
        let title = format!(
            "Trained {}{} in {}",
            model.name(),
            changes.concat(),
            duration(output.seconds("fit"))
        );
        output.section(title, grid("ll", facts))?;

        let title = holdout::title(trained.test.as_ref().map(Table::n_rows));
        output.section(title, &trained.evaluation)?;
        trained.judged.print(model, output)?;
        fitted::print_insights(output, insights)?;
        let rows = trained.n_refitted.map(|n_rows| count(n_rows, "row"));
        let again = rows.map(|rows| format!(", trained again on all {rows}"));
        output.saved(self.out.as_deref(), &again.unwrap_or_default())
    }
}
