//! Results go to standard output, as text or as one JSON object. Notices go to standard error.

pub(crate) mod bandit;
pub(crate) mod clusters;
pub(crate) mod documents;
pub(crate) mod fitted;
pub(crate) mod judged;
pub(crate) mod predictions;
pub(crate) mod progress;
pub(crate) mod records;
pub(crate) mod rules;
pub(crate) mod selection;
pub(crate) mod text;
pub(crate) mod words;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use ml_pipeline::ml_core::file;
use ml_pipeline::{Design, Pipeline, Table, TableModel};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// Standard output, and the time that each phase of the command took.
pub(crate) struct Output {
    out: BufWriter<io::Stdout>,
    json: bool,
    bold: bool,
    has_sections: bool,
    seconds: BTreeMap<&'static str, f64>,
}

impl Output {
    /// Prepares a table for its model, and says which columns were left out or pooled.
    pub(crate) fn prepare<'a>(
        &mut self,
        pipeline: &'a Pipeline,
        table: &Table,
    ) -> ml_pipeline::Result<Design<'a>> {
        let design = self.time("prepare", || pipeline.prepare(table))?;
        design.left_out().iter().for_each(notice);
        design.schema().pooled().for_each(notice);
        pipeline.unnamed_text(table).iter().for_each(notice);
        Ok(design)
    }

    /// Fits a prepared table, and says so if the fit did not converge.
    pub(crate) fn fit(&mut self, design: &Design<'_>) -> ml_pipeline::Result<TableModel> {
        let model =
            self.time("fit", || progress::show("fitting", |context| design.fit(context)))?;
        if !model.converged() {
            notice_unconverged(model.settings());
        }
        Ok(model)
    }

    pub(crate) fn new(json: bool) -> Self {
        let bold = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        Self { out, json, bold, has_sections: false, seconds: BTreeMap::new() }
    }

    /// Whether `--json` was given.
    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// Runs `work`, and adds its time to `phase`: `read`, `prepare`, `fit`, `predict` or another.
    pub(crate) fn time<T>(&mut self, phase: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        *self.seconds.entry(phase).or_default() += start.elapsed().as_secs_f64();
        result
    }

    /// Writes a file under a spinner, and adds the time to the phase `save`.
    pub(crate) fn save<T>(&mut self, write: impl FnOnce() -> T) -> T {
        self.time("save", || progress::show("saving", |_| write()))
    }

    /// The time spent in `phase` so far.
    pub(crate) fn seconds(&self, phase: &str) -> f64 {
        self.seconds.get(phase).copied().unwrap_or(0.0)
    }

    /// Prints the command's one JSON object, with `seconds` added.
    pub(crate) fn json(&mut self, mut object: Value) -> io::Result<()> {
        object["seconds"] = json!(self.seconds);
        serde_json::to_writer(&mut self.out, &object)?;
        writeln!(self.out)
    }

    /// As [`json`](Self::json), with one more `key` whose list may be too long to hold as a `Value`.
    pub(crate) fn json_with_list(
        &mut self,
        mut object: Value,
        key: &str,
        list: impl Iterator<Item: Serialize>,
    ) -> io::Result<()> {
        object["seconds"] = json!(self.seconds);
        let text = object.to_string();
        write!(self.out, "{},{}:", text.strip_suffix('}').unwrap_or(&text), json!(key))?;
        serde_json::Serializer::new(&mut self.out).collect_seq(list)?;
        writeln!(self.out, "}}")
    }

    /// Prints a title and an indented body. Control characters in them never reach the terminal.
    pub(crate) fn section(&mut self, title: impl Display, body: impl Display) -> io::Result<()> {
        let gap = if std::mem::replace(&mut self.has_sections, true) { "\n" } else { "" };
        let (on, off) = if self.bold { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        writeln!(self.out, "{gap}{on}{}{off}", text::printable(title))?;
        for line in body.to_string().lines() {
            writeln!(self.out, "{}", format!("  {}", text::printable(line)).trim_end())?;
        }
        Ok(())
    }

    /// Says how to use the model at `path`, if one was saved. `detail` follows its name.
    pub(crate) fn saved(&mut self, path: Option<&Path>, detail: &str) -> io::Result<()> {
        let Some(path) = path.map(Path::display) else { return Ok(()) };
        self.section(format!("Saved {path}{detail}"), format!("ml predict {path} NEW.csv"))
    }

    /// Writes CSV to the file `out`, or else to standard output unless that is for JSON.
    pub(crate) fn csv(
        &mut self,
        out: Option<&Path>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        match out {
            Some(path) => file::write(path, write)?,
            None if self.json => {}
            None => write(&mut self.out)?,
        }
        Ok(())
    }

    /// Standard output itself, for CSV.
    pub(crate) fn raw(&mut self) -> &mut dyn Write {
        &mut self.out
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Tells the user something that is not a result.
pub(crate) fn notice(message: impl Display) {
    to_stderr("note", message);
}

/// Says that a fit with these settings stopped at its limit, and which of them sets that.
pub(crate) fn notice_unconverged(settings: &Value) {
    notice(match settings.get("epochs") {
        Some(_) => "the loss was still falling at the last epoch; --set epochs=N trains for longer",
        None => "the fit stopped at its iteration limit; raise max_iter with --set",
    });
}

pub(crate) fn to_stderr(kind: &str, message: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{kind}: {}", text::printable(message));
}
