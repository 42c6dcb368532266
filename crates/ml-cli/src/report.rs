//! `--report`, which every command that fits something has.

use std::path::{Path, PathBuf};

use clap::Args;
use ml_pipeline::ml_core::ensure;
use ml_pipeline::{Report, Result};

use crate::args;
use crate::output::{Output, notice, progress};

#[derive(Args, Default)]
pub(crate) struct ReportArgs {
    /// Write a page with the finding, pictures and tables; it opens in any browser, offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ReportArgs {
    /// Refuses, before any long work, a page that cannot be written or would replace one of the
    /// command's other `files`.
    pub(crate) fn check<'a>(
        &self,
        files: impl IntoIterator<Item = Option<&'a PathBuf>>,
    ) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        // So `--report data.csv`, with the page's name forgotten, cannot replace the data.
        let is_page = ["html", "htm"]
            .iter()
            .any(|end| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(end)));
        ensure!(is_page, Setting, "--report writes a web page, so its name must end in .html");
        let place = |path: &Path| {
            let folder = || Path::new(".").join(path).parent()?.canonicalize().ok();
            path.canonicalize().ok().or_else(|| Some(folder()?.join(path.file_name()?)))
        };
        args::check_output(Some(path), [])?;
        let is_taken = files.into_iter().flatten().any(|other| place(other) == place(path));
        ensure!(
            !is_taken,
            Setting,
            "--report would replace {}, which this command also uses",
            path.display()
        );
        Ok(())
    }

    /// As [`args::check_outputs`], for a command that also writes this page.
    pub(crate) fn check_outputs(
        &self,
        out: Option<&PathBuf>,
        (flag, other): (&str, Option<&PathBuf>),
        data: &PathBuf,
    ) -> Result<()> {
        args::check_outputs(out.map(AsRef::as_ref), (flag, other.map(AsRef::as_ref)), data)?;
        self.check([Some(data), other, out])
    }

    /// Writes the page on the file `data`, if one was asked for.
    pub(crate) fn write(
        &self,
        output: &mut Output,
        data: &Path,
        make: impl FnOnce() -> Result<Report>,
    ) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        // A page is sent on to others, who have no use for the sender's folders.
        let source = args::name_of(data.file_name().map_or(data, Path::new));
        output
            .time("report", || progress::show("drawing", |_| make()?.source(source).save(path)))?;
        notice(format_args!("wrote the report {}", path.display()));
        Ok(())
    }
}
