//! Project tasks: `cargo xtask bench` and `cargo xtask codegen`.

mod python;
mod tables;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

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
    },
}

fn main() -> Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    let shell = Shell::new()?;
    shell.change_dir(root);
    match Task::parse() {
        Task::Bench { arguments } => python::run(&shell, "benches/peers/race.py", arguments),
        Task::Codegen { package, tables, check } => {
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
