//! Project tasks: `cargo xtask bench` and `cargo xtask codegen`.

mod python;
mod tables;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Race the peers on the same inputs; `bench --help` lists the options
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Write the reference fixtures and the docs' generated tables
    Codegen {
        /// Write only this crate's fixtures
        #[arg(value_name = "CRATE", conflicts_with_all = ["tables", "check"])]
        package: Option<String>,
        /// Write only the tables, which needs no Python
        #[arg(long)]
        tables: bool,
        /// Write nothing, and fail unless the tables are current
        #[arg(long)]
        check: bool,
        /// Train the English models, and nothing else, on the corpora below this folder
        #[arg(long, value_name = "DIR", conflicts_with_all = ["package", "tables", "check"])]
        data: Option<PathBuf>,
        /// WordNet 3.0's database files
        #[arg(long, value_name = "DIR", default_value = "/usr/share/wordnet", requires = "data")]
        wordnet: PathBuf,
        /// Score the English models on the test sets, and not on the development sets
        #[arg(long, requires = "data")]
        test: bool,
    },
}

fn main() -> Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    let shell = Shell::new()?;
    shell.change_dir(root);
    match Task::parse() {
        Task::Bench { arguments } => python::run(&shell, "benches/peers/race.py", arguments),
        Task::Codegen { data: Some(data), wordnet, test, .. } => {
            let (data, wordnet) = (std::path::absolute(data)?, std::path::absolute(wordnet)?);
            let split = if test { "test" } else { "dev" };
            let trainer =
                cmd!(shell, "cargo run --release -p xtask --features training --bin english");
            trainer.arg("--").args([data, wordnet]).arg(split).run()?;
            Ok(ExitCode::SUCCESS)
        }
        Task::Codegen { package, tables, check, .. } => {
            if package.is_none() {
                tables::update(&shell, check)?;
            }
            if tables || check {
                return Ok(ExitCode::SUCCESS);
            }
            python::run(&shell, "xtask/write_fixtures.py", package)
        }
    }
}
