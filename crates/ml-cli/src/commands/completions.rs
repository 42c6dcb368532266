//! `ml completions`: a script that lets a shell complete subcommands and flags.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::output::Output;

const EXAMPLES: &str = "Examples:
  ml completions bash > ~/.local/share/bash-completion/completions/ml
  ml completions zsh > ~/.zfunc/_ml
  ml completions fish > ~/.config/fish/completions/ml.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        // The generator panics if a write fails, as at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "ml", &mut script);
        if output.is_json() {
            output.json(serde_json::json!({ "script": String::from_utf8(script)? }))?;
        } else {
            output.raw().write_all(&script)?;
        }
        Ok(())
    }
}
