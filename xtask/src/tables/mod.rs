//! The generated parts of the docs. Each is the rest of its page, below a marker.

mod settings;
mod speed;

use anyhow::{Context, Result, ensure};
use xshell::Shell;

const MARKER: &str = "<!-- The rest is written by `cargo xtask codegen`. -->\n";

/// Rewrites the pages that are out of date or, with `check`, fails at the first.
pub(crate) fn update(shell: &Shell, check: bool) -> Result<()> {
    write(shell, "docs/speed.md", &speed::tables(shell)?, check)?;
    write(shell, "docs/settings.md", &settings::tables(shell)?, check)
}

fn write(shell: &Shell, path: &str, generated: &str, check: bool) -> Result<()> {
    let page = shell.read_file(path)?;
    let (prose, _) =
        page.split_once(MARKER).with_context(|| format!("{path} lacks the line {MARKER}"))?;
    let current = format!("{prose}{MARKER}{generated}");
    if page != current {
        ensure!(!check, "{path} is out of date; run `cargo xtask codegen --tables`");
        shell.write_file(path, current)?;
        println!("wrote {path}");
    }
    Ok(())
}

/// A Markdown table, after an empty line.
fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let head = [header, ["---"; N]].map(|cells| cells.map(String::from));
    format!("\n{}", head.into_iter().chain(rows).map(line).collect::<String>())
}
