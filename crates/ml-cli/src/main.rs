//! The `ml` command: arguments in, tables and progress bars out. It holds no learning logic.

mod args;
mod commands;
mod files;
mod format;
#[cfg(test)]
mod help_tests;
mod holdout;
mod judging;
mod output;
mod report;
mod study;
mod target;

use std::io;
use std::process::ExitCode;

use clap::Parser;
use ml_pipeline::ErrorKind;

use crate::commands::Command;
use crate::output::Output;

/// Classical machine learning on CSV, Excel, Parquet and JSON Lines files.
#[derive(Parser)]
#[command(
    name = "ml",
    version,
    after_help = "Start with `ml demo`, then `ml train DATA --target COLUMN`."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// The number of threads [default: one a core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    #[arg(value_parser = clap::value_parser!(u16).range(0..=1024))]
    threads: Option<u16>,
}

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    // Whoever reads the output, such as `head`, has all that it wants.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    match error.downcast_ref::<io::Error>() {
        Some(cause) => output::to_stderr("error", format_args!("cannot write the output: {cause}")),
        None => output::to_stderr("error", &error),
    }
    let is_usage = error
        .downcast_ref::<ml_pipeline::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::Setting);
    ExitCode::from(if is_usage { 2 } else { 1 })
}

fn run(cli: Cli) -> anyhow::Result<()> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    let mut output = Output::new(cli.json);
    cli.command.run(&mut output)?;
    Ok(output.flush()?)
}
