//! The rounds in a table: every arm's reward in each, or one logged arm's.

use std::borrow::Cow;
use std::path::Path;

use clap::Args;
use ml_pipeline::bandit::{Bandit, MAX_VALUE, Policy};
use ml_pipeline::data::Column;
use ml_pipeline::data::spelling::{self, quoted};
use ml_pipeline::ml_core::{DMatrix, Features, bail, ensure, error};
use ml_pipeline::{Reader, Result, Table};

use crate::args::FormatArgs;
use crate::output::notice;

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub(super) struct RoundArgs {
    /// In a log, the column that names the chosen arm
    #[arg(long, value_name = "COL", requires = "reward")]
    arm: Option<String>,
    /// In a log, the column of rewards
    #[arg(long, value_name = "COL", requires = "arm")]
    reward: Option<String>,
    /// In a log, the chance with which each row's arm was chosen [default: its share of the rows]
    #[arg(long, value_name = "COL", requires = "arm")]
    propensity: Option<String>,
    /// Numeric columns that describe the round, for linucb
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(super) features: Vec<String>,
    /// Leave these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    drop: Vec<String>,
    /// Use this first column as an arm, even if it looks like it numbers the rows
    #[arg(long, value_name = "COL")]
    keep: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
}

pub(super) struct Rounds<'a> {
    table: &'a Table,
    pub(super) names: Vec<String>,
    /// Named columns: one for each arm or, in a log, just one.
    pub(super) rewards: Vec<(&'a str, Cow<'a, [f64]>)>,
    /// In a log, the place of each row's arm among `names`.
    pub(super) logged: Option<Vec<usize>>,
    pub(super) propensities: Option<Cow<'a, [f64]>>,
    /// Column after column.
    pub(super) features: Vec<f64>,
}

impl RoundArgs {
    pub(super) fn read(&self, path: &Path) -> Result<Table> {
        self.format.read(path, Reader::new().drop(&self.drop).categorical(&self.arm))
    }

    /// With a `saved` bandit, the arms are its own, in its order.
    pub(super) fn rounds<'a>(
        &self,
        table: &'a Table,
        saved: Option<&Bandit>,
    ) -> Result<Rounds<'a>> {
        let mut features = Vec::new();
        for name in &self.features {
            let values = numbers(table, table.column(name)?)?;
            refuse(
                table,
                name,
                &values,
                |value| value.abs() <= MAX_VALUE,
                "the feature is missing or too large",
            )?;
            features.extend(&*values);
        }
        let mut rounds = Rounds {
            table,
            names: Vec::new(),
            rewards: Vec::new(),
            logged: None,
            propensities: None,
            features,
        };
        let mut columns = match self.arm.as_ref().zip(self.reward.as_ref()) {
            Some((arm, reward)) => {
                self.add_log(&mut rounds, table.column(arm)?)?;
                vec![table.column(reward)?]
            }
            None => self.arm_columns(table)?,
        };
        if rounds.logged.is_none() {
            if let Some(saved) = saved {
                if let Some(error) =
                    columns.iter().find_map(|column| saved.id_of(column.name()).err())
                {
                    bail!(Data, "in the saved bandit {error}; leave that column out with --drop");
                }
                columns = saved
                    .arms()
                    .iter()
                    .map(|arm| table.column(arm.name()))
                    .collect::<Result<_>>()?;
            }
            rounds.names = columns.iter().map(|column| column.name().into()).collect();
        }
        let named = |column: &'a Column| Ok((column.name(), numbers(table, column)?));
        rounds.rewards = columns.into_iter().map(named).collect::<Result<_>>()?;
        Ok(rounds)
    }

    fn arm_columns<'a>(&self, table: &'a Table) -> Result<Vec<&'a Column>> {
        let others = self
            .features
            .iter()
            .map(|name| Ok(table.column(name)?.name()))
            .collect::<Result<Vec<_>>>()?;
        let mut columns: Vec<&Column> =
            table.columns().iter().filter(|column| !others.contains(&column.name())).collect();
        let kept =
            self.keep.as_ref().map(|name| table.column(name).map(Column::name)).transpose()?;
        if columns.first().is_some_and(|first| Some(first.name()) != kept && labels_rows(first)) {
            notice(format_args!(
                "left out column {}, which labels the rows (--keep uses it)",
                quoted(columns.remove(0).name())
            ));
        }
        if let Some(text) = columns.iter().find_map(|column| numbers(table, column).err()) {
            return Err(error!(
                Data,
                "{text}; leave the column out with --drop or, for a log, give --arm and --reward"
            ));
        }
        ensure!(!columns.is_empty(), Data, "no column is left to be an arm");
        Ok(columns)
    }

    fn add_log<'a>(&self, rounds: &mut Rounds<'a>, arms: &Column) -> Result<()> {
        let table = rounds.table;
        if let Some(row) = (0..table.n_rows()).find(|&row| arms.is_missing(row)) {
            return Err(error!(Data, "the arm is missing").at(table.place(row, arms.name())));
        }
        let arms = arms.to_categories();
        rounds.names = arms.levels().to_vec();
        rounds.logged = Some(arms.codes().iter().map(|&code| code as usize).collect());
        if let Some(name) = &self.propensity {
            let chances = table.numbers(name)?;
            refuse(
                table,
                name,
                &chances,
                |chance| chance > 0.0 && chance <= 1.0,
                "a propensity must be above 0 and at most 1",
            )?;
            rounds.propensities = Some(chances);
        }
        Ok(())
    }
}

impl Rounds<'_> {
    /// Refuses, by line and column, what `bandit` cannot learn from.
    pub(super) fn check(&self, bandit: &Bandit) -> Result<()> {
        let (expected, got) = (bandit.policy().n_features(), self.features()?.n_cols());
        ensure!(
            expected == 0 || expected == got,
            Setting,
            "this bandit takes {expected} --features, got {got}"
        );
        for (name, rewards) in &self.rewards {
            for (row, &reward) in rewards.iter().enumerate() {
                bandit
                    .check_reward(reward)
                    .map_err(|error| error.at(self.table.place(row, name)))?;
            }
        }
        Ok(())
    }

    pub(super) fn features(&self) -> Result<Features<'_>> {
        let n_rows = self.table.n_rows();
        Features::column_major(&self.features, n_rows, self.features.len() / n_rows)
    }

    pub(super) fn reward_matrix(&self) -> DMatrix<f64> {
        let values = self.rewards.iter().flat_map(|(_, values)| values.iter().copied());
        DMatrix::from_iterator(self.table.n_rows(), self.rewards.len(), values)
    }
}

/// A column's numbers, with true and yes as 1, and false and no as 0.
fn numbers<'a>(table: &'a Table, column: &Column) -> Result<Cow<'a, [f64]>> {
    table.numbers(column.name()).or_else(|error| {
        let truth = |cell: Option<&str>| match cell {
            Some(word) => spelling::truth(word).map(f64::from),
            None => Some(f64::NAN),
        };
        column.to_categories().iter().map(truth).collect::<Option<_>>().ok_or(error)
    })
}

fn refuse(
    table: &Table,
    name: &str,
    values: &[f64],
    is_fine: impl Fn(f64) -> bool,
    why: &str,
) -> Result<()> {
    let row = values.iter().position(|&value| !is_fine(value));
    row.map_or(Ok(()), |row| Err(error!(Data, "{why}").at(table.place(row, name))))
}

/// Whether a column counts up by one, or is text that differs in every row.
fn labels_rows(column: &Column) -> bool {
    column.n_rows() > 2
        && match column.as_numbers() {
            Some(values) => values.array_windows().all(|[a, b]| a + 1.0 == *b),
            None => column.to_categories().levels().len() == column.n_rows(),
        }
}
