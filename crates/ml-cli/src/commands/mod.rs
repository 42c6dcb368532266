//! The subcommands, one to a file.

mod bandit;
mod cluster;
mod compare;
mod completions;
mod demo;
mod describe;
mod evaluate;
mod models;
mod ols;
mod outliers;
mod predict;
mod reduce;
mod rules;
mod seq2seq;
mod test;
mod text;
mod train;
mod tune;
mod validate;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run the whole workflow on the Palmer penguins
    Demo,
    /// Summarise a table's columns, or a saved model
    #[command(aliases = ["summary", "info", "inspect"])]
    Describe(describe::Describe),
    /// Fit a model to a table, score it and save it
    Train(Box<train::Train>),
    /// Apply a saved model to a table, and print CSV
    Predict(predict::Predict),
    /// Score a saved model on a table, and show what it does with each column
    Evaluate(evaluate::Evaluate),
    /// Rank the models that suit a table, by cross-validation
    Compare(Box<compare::Compare>),
    /// Cross-validate one model
    #[command(aliases = ["cv", "cross-validate"])]
    Validate(Box<validate::Validate>),
    /// Search for a model's best settings
    #[command(alias = "search")]
    Tune(Box<tune::Tune>),
    /// Explain a column by least squares, and test the assumptions
    Ols(Box<ols::Ols>),
    /// Find groups of similar rows
    Cluster(Box<cluster::Cluster>),
    /// Find a table's principal components
    Reduce(Box<reduce::Reduce>),
    /// Run a hypothesis test
    Test(Box<test::Test>),
    /// Score how strange each row of a table is
    Outliers(Box<outliers::Outliers>),
    /// Find the items that are bought together
    Rules(Box<rules::Rules>),
    /// Try policies that learn which option pays best, on a table of rewards
    Bandit(Box<bandit::Bandit>),
    /// Take text apart: tokens, stems, lemmas, tags, entities and more
    #[command(subcommand)]
    Text(text::Text),
    /// Learn to write the text of one column from that of another
    Seq2seq(Box<seq2seq::Sequences>),
    /// List the models, or the settings of one
    Models(models::Models),
    /// Print a script that completes subcommands and flags in a shell
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn run(self, output: &mut Output) -> anyhow::Result<()> {
        match self {
            Self::Demo => demo::run(output),
            Self::Train(command) => command.run(output),
            Self::Predict(command) => command.run(output),
            Self::Describe(command) => command.run(output),
            Self::Evaluate(command) => command.run(output),
            Self::Compare(command) => command.run(output),
            Self::Validate(command) => command.run(output),
            Self::Tune(command) => command.run(output),
            Self::Ols(command) => command.run(output),
            Self::Cluster(command) => command.run(output),
            Self::Reduce(command) => command.run(output),
            Self::Test(command) => command.run(output),
            Self::Outliers(command) => command.run(output),
            Self::Rules(command) => command.run(output),
            Self::Bandit(command) => command.run(output),
            Self::Text(command) => command.run(output),
            Self::Seq2seq(command) => command.run(output),
            Self::Models(command) => command.run(output),
            Self::Completions(command) => command.run(output),
        }
    }
}
