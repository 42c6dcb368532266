//! The files that a command names: `-` for standard input, and outputs that must be safe to write.

use std::path::{Path, PathBuf};

use ml_pipeline::Result;
use ml_pipeline::ml_core::{ensure, file};

use crate::output::text::count;

/// Each flag that writes a file, with that file if it was given.
pub(crate) type Outputs<'a> = [(&'a str, &'a Option<PathBuf>)];

pub(crate) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call an input in messages.
pub(crate) fn name_of(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.display().to_string() }
}

/// Rows with their input, as `344 rows of penguins.csv`.
pub(crate) fn rows_of(n_rows: usize, path: &Path) -> String {
    format!("{} of {}", count(n_rows, "row"), name_of(path))
}

/// The bytes of an input, gzipped or not.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    match is_stdin(path) {
        true => file::read_all(std::io::stdin().lock(), name_of(path).as_ref()),
        false => file::read(path),
    }
}

/// Where a file is or would be, however its path is spelled.
pub(crate) fn place(path: &Path) -> Option<PathBuf> {
    let folder = || Path::new(".").join(path).parent()?.canonicalize().ok();
    path.canonicalize().ok().or_else(|| Some(folder()?.join(path.file_name()?)))
}

/// Refuses to read standard input twice. `names` is what the help calls the `inputs`.
pub(crate) fn check_inputs<'a>(
    names: &str,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let n_stdin = inputs.into_iter().filter(|path| is_stdin(path)).count();
    ensure!(n_stdin < 2, Setting, "only one of {names} can be standard input");
    Ok(())
}

/// Refuses, before any long work, an output that cannot be written, or that would replace one of
/// `inputs` or another output.
pub(crate) fn check_outputs<'a>(
    outputs: &Outputs<'_>,
    inputs: impl IntoIterator<Item = &'a PathBuf> + Clone,
) -> Result<()> {
    for (at, &(flag, out)) in outputs.iter().enumerate() {
        let Some(out) = out else { continue };
        let name = out.display();
        let folder = out.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(!is_stdin(out), Setting, "{flag} needs the name of a file");
        ensure!(
            folder.is_none_or(Path::is_dir),
            Io,
            "cannot write {name}: its folder does not exist"
        );
        ensure!(!out.is_dir(), Io, "cannot write {name}: it is a folder");
        let is_out = |other: &PathBuf| place(other) == place(out);
        ensure!(
            !(out.is_file() && inputs.clone().into_iter().any(is_out)),
            Setting,
            "{name} is an input, which {flag} would replace; choose another name"
        );
        for (earlier, other) in &outputs[..at] {
            ensure!(!other.iter().any(is_out), Setting, "{flag} and {earlier} name the same file");
        }
    }
    Ok(())
}
