//! `ml text tfidf`: a text column as a sparse matrix.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::ml_core::{Features, file};
use ml_pipeline::nlp::{Vectorizer, VectorizerModel};
use ml_pipeline::{Precision, rounded};
use serde_json::json;

use crate::args::{self, FormatArgs};
use crate::files;
use crate::output::records::{self, inert};
use crate::output::text::{count, duration, grid, headed};
use crate::output::{Output, progress, words};

const EXAMPLES: &str = "Examples:
  ml text tfidf messages.csv --text text --out weights.csv
  ml text tfidf messages.csv --text text --set ngram_range=1,2 --set min_df=2 --set stop_words=english";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Tfidf {
    /// A table; - is standard input
    data: PathBuf,
    /// The column of documents
    #[arg(long, value_name = "COL")]
    text: String,
    /// Change a setting; `ml models tfidf` lists them
    #[arg(long, value_name = "KEY=VALUE", value_parser = args::setting)]
    set: Vec<(String, String)>,
    /// How many of the heaviest terms to show
    #[arg(long, value_name = "N", default_value_t = 15)]
    top: usize,
    /// Write the matrix as CSV: row and column from 0, term and weight, for each cell that is not 0
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Save the vectoriser, for a Rust program to load
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
}

impl Tfidf {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        files::check_outputs(&[("--out", &self.out), ("--save", &self.save)], [&self.data])?;
        let settings = args::changed(Vectorizer::new(), "tfidf", &self.set)?;
        settings.check_settings()?;
        let reader = super::column_reader(&self.text);
        let table = output.time("read", || self.format.read(&self.data, reader))?;
        let column = table.column(&self.text)?.to_categories();
        let documents: Vec<&str> = column.iter().map(Option::unwrap_or_default).collect();
        let fit = |context: &_| settings.fit_transform_with(&documents, Precision::F64, context);
        let fitted = output.time("fit", || progress::show("counting", fit));
        let (model, x) = fitted.map_err(|error| table.blame(error))?;
        let x = x.view();
        if let Some(path) = &self.out {
            output.save(|| file::write(path, |out| write_cells(out, &model, x)))?;
        }
        if let Some(path) = &self.save {
            output.save(|| model.save(path))?;
        }

        let heaviest = heaviest(&model, x, self.top);
        if output.is_json() {
            let entry = |(term, n_documents, weight)| json!({ "term": term, "n_documents": n_documents, "weight": weight });
            return Ok(output.json(json!({
                "n_documents": x.n_rows(),
                "n_terms": x.n_cols(),
                "nnz": x.n_stored(),
                "settings": settings,
                "heaviest": Vec::from_iter(heaviest.into_iter().map(entry)),
            }))?);
        }
        let filled = 100.0 * x.n_stored() as f64 / (x.n_rows() as f64 * x.n_cols() as f64);
        let mut facts = vec![
            ["columns".into(), words::describe(std::slice::from_ref(&model))],
            [
                "stored".into(),
                format!("{}, {}% of the cells", count(x.n_stored(), "weight"), rounded(filled, 2)),
            ],
        ];
        for (what, path) in [("matrix", &self.out), ("vectoriser", &self.save)] {
            facts.extend(path.as_ref().map(|path| [what.into(), path.display().to_string()]));
        }
        let (read, took) = (count(x.n_rows(), "document"), duration(output.seconds("fit")));
        output.section(format!("Vectorised {read} in {took}"), grid("ll", facts))?;
        if !heaviest.is_empty() {
            let header = ["term", "documents", "total weight"];
            let rows = (heaviest.into_iter())
                .map(|(term, held, weight)| [term.into(), held.to_string(), rounded(weight, 4)]);
            output.section("The heaviest terms", headed("lrr", header, rows))?;
        }
        Ok(())
    }
}

/// The `top` terms of highest total weight, each with its documents and that weight.
fn heaviest<'a>(
    model: &'a VectorizerModel,
    x: Features<'_>,
    top: usize,
) -> Vec<(&'a str, usize, f64)> {
    let mut terms = Vec::from_iter(model.terms().map(|term| (term, 0, 0.0)));
    for row in (0..x.n_rows()).filter(|_| model.term(0).is_some()) {
        x.for_each_in_row(row, |col, weight| {
            terms[col].1 += 1;
            terms[col].2 += weight;
        });
    }
    terms.sort_by(|a, b| b.2.total_cmp(&a.2));
    terms.truncate(top);
    terms
}

fn write_cells(out: &mut dyn Write, model: &VectorizerModel, x: Features<'_>) -> io::Result<()> {
    let cells = |row: usize| {
        let mut cells = Vec::new();
        x.for_each_in_row(row, |col, weight| {
            cells.push((row, col, inert(model.term(col).unwrap_or_default()), weight));
        });
        cells
    };
    records::write(out, &["row", "column", "term", "weight"], (0..x.n_rows()).flat_map(cells))
}
