//! `--report`, which every command that fits something has.

use std::path::{Path, PathBuf};

use clap::Args;
use ml_pipeline::ml_core::ensure;
use ml_pipeline::{Report, Result};

use crate::files;
use crate::output::{Output, notice, progress};

#[derive(Args, Default)]
pub(crate) struct ReportArgs {
    /// Write a page with the finding, pictures and tables; it opens in any browser, offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

impl ReportArgs {
    /// As [`files::check_outputs`], for a command that can also write this page.
    pub(crate) fn check<'a>(
        &self,
        outputs: &files::Outputs<'a>,
        inputs: impl IntoIterator<Item = &'a PathBuf> + Clone,
    ) -> Result<()> {
        files::check_outputs(outputs, inputs.clone())?;
        let Some(path) = &self.report else { return Ok(()) };
        // So `--report data.csv`, with the page's name forgotten, cannot replace the data.
        let is_page = ["html", "htm"]
            .iter()
            .any(|end| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(end)));
        ensure!(is_page, Setting, "--report writes a web page, so its name must end in .html");
        files::check_outputs(&[("--report", &self.report)], [])?;
        let mut others = inputs.into_iter().chain(outputs.iter().flat_map(|&(_, out)| out));
        let is_taken = others.any(|other| files::place(other) == files::place(path));
        ensure!(
            !is_taken,
            Setting,
            "--report would replace {}, which this command also uses",
            path.display()
        );
        Ok(())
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
        let source = files::name_of(data.file_name().map_or(data, Path::new));
        output
            .time("report", || progress::show("drawing", |_| make()?.source(source).save(path)))?;
        notice(format_args!("wrote the report {}", path.display()));
        Ok(())
    }
}
