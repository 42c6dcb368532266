//! The virtual environment that holds the pinned peers.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

const REQUIREMENTS: &str = "benches/peers/requirements.txt";

/// Runs one of the project's scripts, from the caller's folder so that relative paths hold.
pub(crate) fn run(
    shell: &Shell,
    script: &str,
    arguments: impl IntoIterator<Item = String>,
) -> Result<ExitCode> {
    let status = Command::new(interpreter(shell)?)
        .arg("-u")
        .arg(shell.current_dir().join(script))
        .args(arguments)
        // These would hold OpenBLAS to the kernels of another processor.
        .env_remove("OPENBLAS_CORETYPE")
        .env_remove("OPENBLAS_L2_SIZE")
        .status()
        .with_context(|| format!("cannot run {script}"))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Installs the requirements, unless the environment's stamp lists them all.
fn interpreter(shell: &Shell) -> Result<PathBuf> {
    let venv = match shell.var_os("ML_PEERS_VENV") {
        Some(venv) => std::path::absolute(venv)?,
        None => shell.current_dir().join("target/peers"),
    };
    let (python, stamp) = (venv.join("bin/python"), venv.join("installed.txt"));
    if !python.exists() {
        cmd!(shell, "python3 -m venv {venv}").run()?;
    }
    let (wanted, installed) = (shell.read_file(REQUIREMENTS)?, shell.read_file(&stamp));
    let installed = installed.unwrap_or_default();
    if !wanted.lines().all(|line| installed.lines().any(|other| other == line)) {
        cmd!(shell, "{python} -m pip install --quiet --requirement {REQUIREMENTS}").run()?;
        shell.write_file(stamp, wanted)?;
    }
    Ok(python)
}
