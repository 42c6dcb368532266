//! What `ml compare`, `ml validate` and `ml tune` share: a table, its target and its folds.

use std::path::{Path, PathBuf};

use clap::Args;
use ml_pipeline::eval::{CrossValidation, Folds, Metric};
use ml_pipeline::{Leak, LeftOut, Pipeline, Report, Result, Table, Task};
use serde_json::{Value, json};

use crate::args::{ColumnArgs, FitArgs};
use crate::output::text::count;
use crate::output::{Output, judged, notice, progress};
use crate::report::ReportArgs;
use crate::target::TargetArgs;

#[derive(Args)]
pub(crate) struct StudyArgs {
    /// A table; - is standard input
    data: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    folds: FoldArgs,
    #[command(flatten)]
    pub(crate) fit: FitArgs,
    #[command(flatten)]
    columns: ColumnArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Cross-validation")]
struct FoldArgs {
    /// accuracy, balanced_accuracy, precision, recall, f1, mcc, roc_auc, average_precision or
    /// log_loss; r2, rmse or mae [default: accuracy or r2]
    #[arg(long, value_name = "NAME")]
    metric: Option<Metric>,
    /// The class that a metric of one class is about [default: the later of two; of more, the mean]
    #[arg(long, value_name = "LABEL")]
    positive: Option<String>,
    /// The number of folds
    #[arg(long, alias = "cv", value_name = "N", default_value_t = 5)]
    folds: usize,
    /// Keep the rows of each value of this column in one fold; it is then not a feature
    #[arg(long, value_name = "COL", group = "dealing")]
    group: Option<String>,
    /// Test each fold on later rows than it learns from, by this column of dates or numbers
    #[arg(long, value_name = "COL", group = "dealing")]
    time: Option<String>,
    /// As --time, by the order of the rows in the file
    #[arg(long, group = "dealing")]
    in_order: bool,
}

/// A table that is ready to be cross-validated.
pub(crate) struct Study {
    pub(crate) table: Table,
    pub(crate) how: CrossValidation,
    leaks: Vec<Leak>,
    task: Task,
    target: String,
    left_out: Vec<LeftOut>,
    /// The folds in words.
    folds: String,
    /// The class that the metric is about.
    positive: Option<String>,
}

impl StudyArgs {
    /// Reads the table. Gives it with its task, which one of `models` may decide, and its target.
    pub(crate) fn read(
        &self,
        models: &[String],
        output: &mut Output,
    ) -> Result<(Table, Task, String)> {
        let target = &self.target.column;
        self.columns.check_target(target)?;
        let by_metric = |metric: Metric| match metric.judges_classes() {
            true => Task::Classification,
            false => Task::Regression,
        };
        let task = self.target.task(models)?;
        let numeric = (task == Some(Task::Regression)).then_some(target.as_str());
        // A column that decides the folds is read even if no model may use it.
        let reader = self.columns.reader(numeric, |name| self.folds.are_by(name));
        let table = output.time("read", || self.columns.format.read(&self.data, reader))?;
        let column = table.column(target)?;
        // Whole numbers can be either, and then the metric shows which is meant.
        let guess = Task::of_target(column);
        let is_open = guess == Task::Classification && column.as_numbers().is_some();
        let task = task.or(self.folds.metric.filter(|_| is_open).map(by_metric)).unwrap_or(guess);
        let name = column.name().to_owned();
        Ok((table, task, name))
    }

    /// Applies the flags to a pipeline, with `changes` in place of `--set`.
    pub(crate) fn apply(
        &self,
        pipeline: Pipeline,
        changes: &[(String, String)],
    ) -> Result<Pipeline> {
        let unused = self.columns.drop.iter().filter(|name| self.folds.are_by(name));
        Ok(self.fit.apply(pipeline, &self.columns, changes)?.drop(unused))
    }

    /// Checks the table for `pipeline`, and says which columns are left out or give the target away.
    pub(crate) fn study(&self, table: Table, task: Task, pipeline: &Pipeline) -> Result<Study> {
        let (table, how) = (self.target.labelled(table, pipeline)?, self.folds.how(self.fit.seed));
        let pipeline = pipeline.under(&how);
        let truth = pipeline.truth(&table)?.with_positive(how.positive.as_deref())?;
        let is_of_one_class = Metric::for_truth(how.metric, &truth)?.is_of_one_class();
        let positive = truth.positive().zip(truth.classes()).filter(|_| is_of_one_class);
        let left_out = pipeline.left_out(&table)?;
        left_out.iter().for_each(notice);
        pipeline.unnamed_text(&table).iter().for_each(notice);
        Ok(Study {
            leaks: judged::leaks(&pipeline, &table)?,
            folds: how.describe(&truth),
            positive: positive.map(|(class, classes)| classes.names()[class as usize].clone()),
            target: pipeline.target().unwrap_or_default().into(),
            table,
            how,
            task,
            left_out,
        })
    }

    /// Reads the table for the one model called `name`.
    pub(crate) fn of_model(&self, name: &str, output: &mut Output) -> Result<(Study, Pipeline)> {
        let (table, task, target) = self.read(&[name.into()], output)?;
        let pipeline = self.apply(Pipeline::named(name, task, &target)?, &self.fit.set)?;
        pipeline.check_settings()?;
        Ok((self.study(table, task, &pipeline)?, pipeline))
    }

    pub(crate) fn check_output(&self, out: &Option<PathBuf>) -> Result<()> {
        self.report.check(&[("--out", out)], [&self.data])
    }

    /// Writes the page on a study, if one was asked for.
    pub(crate) fn report(
        &self,
        study: &Study,
        output: &mut Output,
        make: impl FnOnce() -> Result<Report>,
    ) -> Result<()> {
        self.report.write(output, &self.data, || Ok(make()?.warnings(&study.leaks)))
    }
}

impl FoldArgs {
    fn are_by(&self, column: &str) -> bool {
        self.group.iter().chain(&self.time).any(|name| name.to_lowercase() == column.to_lowercase())
    }

    fn how(&self, seed: u64) -> CrossValidation {
        let folds = match (&self.group, &self.time) {
            (Some(column), _) => Folds::grouped_by(column),
            (_, Some(column)) => Folds::timed_by(column),
            _ if self.in_order => Folds::Ordered,
            _ => Folds::Stratified,
        };
        let mut how = CrossValidation::new().n_folds(self.folds).folds(folds).metric(self.metric);
        how.positive.clone_from(&self.positive);
        how.seed(seed)
    }
}

impl Study {
    /// Runs `work` under a progress bar, and adds its time to `phase`.
    pub(crate) fn run<T>(
        &self,
        (phase, doing): (&'static str, &str),
        output: &mut Output,
        work: impl FnOnce(&Table, &CrossValidation) -> Result<T>,
    ) -> Result<T> {
        let work = |context: &_| work(&self.table, &self.how.clone().context(context));
        output.time(phase, || progress::show(doing, work))
    }

    /// Fits `pipeline` to every row and saves it, if there is a file to save to.
    pub(crate) fn save(
        &self,
        pipeline: &Pipeline,
        out: Option<&Path>,
        output: &mut Output,
    ) -> anyhow::Result<()> {
        let Some(path) = out else { return Ok(()) };
        let design = output.time("prepare", || pipeline.prepare(&self.table))?;
        design.schema().pooled().for_each(notice);
        let model = output.fit(&design)?;
        output.save(|| model.save(path))?;
        if !output.is_json() {
            let rows = count(self.table.n_rows(), "row");
            output.saved(Some(path), &format!(": {}, trained on all {rows}", model.name()))?;
        }
        Ok(())
    }

    /// How the scores came about: `by F1 of "yes", on 5 stratified folds of 400 rows`.
    pub(crate) fn method(&self, metric: Metric) -> String {
        let class =
            self.positive.as_ref().map(|label| format!(" of {label:?}")).unwrap_or_default();
        format!("by {metric}{class}, on {} of {}", self.folds, count(self.table.n_rows(), "row"))
    }

    /// The keys that all three commands print.
    pub(crate) fn json(&self, metric: Metric) -> Value {
        json!({
            "task": self.task,
            "target": self.target,
            "rows": self.table.n_rows(),
            "folds": self.how.n_folds,
            "metric": metric.name(),
            "positive": self.positive,
            "left_out": self.left_out.iter().map(LeftOut::name).collect::<Value>(),
            "leaks": judged::leaks_json(&self.leaks),
        })
    }
}
