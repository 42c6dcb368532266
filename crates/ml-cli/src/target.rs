//! The flags that say what to predict.

use clap::{Args, ValueEnum};
use ml_pipeline::ml_core::ensure;
use ml_pipeline::{Pipeline, Result, Split, Table, Task};

use crate::output::notice;
use crate::output::text::count;

#[derive(Args, Default)]
pub(crate) struct TargetArgs {
    /// The column to predict
    #[arg(long = "target", id = "target", value_name = "COL")]
    pub(crate) column: String,
    /// [default: decided by the model, or else by the target's values]
    #[arg(long)]
    task: Option<TaskArg>,
    /// Leave out rows whose target is missing
    #[arg(long)]
    skip_missing_target: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum TaskArg {
    Classification,
    Regression,
}

impl TargetArgs {
    pub(crate) fn of(column: &str) -> Self {
        Self { column: column.into(), ..Self::default() }
    }

    /// The task, if the flags or one of `models` decide it.
    pub(crate) fn task(&self, models: &[impl AsRef<str>]) -> Result<Option<Task>> {
        let asked = self.task.map(|task| match task {
            TaskArg::Classification => Task::Classification,
            TaskArg::Regression => Task::Regression,
        });
        models.iter().try_fold(asked, |task, name| Ok(task.or(Task::of_model(name.as_ref())?)))
    }

    /// The table, once every row has a target.
    pub(crate) fn labelled(&self, table: Table, pipeline: &Pipeline) -> Result<Table> {
        let table =
            if self.skip_missing_target { with_target(&table, &self.column)? } else { table };
        pipeline.check_target(&table)?;
        Ok(table)
    }

    /// The rows that are left, and any `share` that is set aside: of each class alike, if there are
    /// classes.
    pub(crate) fn split(
        &self,
        table: Table,
        task: Task,
        share: Option<f64>,
        seed: u64,
    ) -> Result<(Table, Option<Table>)> {
        let Some(share) = share else { return Ok((table, None)) };
        let split = Split::test(share).seed(seed);
        let split = if task == Task::Classification { split.stratify(&self.column) } else { split };
        table.into_split(split).map(|(rest, aside)| (rest, Some(aside)))
    }
}

/// The rows that have a target, with a notice of any others.
pub(crate) fn with_target(table: &Table, target: &str) -> Result<Table> {
    let kept = table.without_missing(target)?;
    ensure!(kept.n_rows() > 0, Data, "no row has a value in column {target:?}");
    if kept.n_rows() < table.n_rows() {
        notice(format_args!(
            "left out {} without a target",
            count(table.n_rows() - kept.n_rows(), "row")
        ));
    }
    Ok(kept)
}
