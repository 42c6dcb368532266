//! `ml demo`: train, score, save, load and predict, on data that is built in.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{self, PathBuf};

use ml_pipeline::ml_core::file;
use ml_pipeline::{Error, Report, Result, TableModel, data};

use super::train::Train;
use crate::output::text::grid;
use crate::output::{Output, notice};

const ABOUT: &str = "Which of three species is a penguin, given its island and its measurements?
The data: 344 birds measured by Kristen Gorman at Palmer Station, Antarctica,
published by Allison Horst and Alison Hill under CC0.";

const CREDIT: &str = "the Palmer penguins (Gorman, Horst and Hill; CC0)";

const NEXT: &str = "ml train DATA.csv --target COLUMN --out model.json --report report.html
ml predict model.json NEW.csv --proba
ml models";

pub(super) fn run(output: &mut Output) -> anyhow::Result<()> {
    let command = Train::of("the Palmer penguins", "species");
    let table = output.time("read", data::penguins);
    let trained = command.train(table, output)?;
    let report =
        Report::of_model(&trained.model, &trained.train, trained.test.as_ref())?.source(CREDIT);
    // The rest of the demo is still worth seeing in a folder that cannot be written to.
    let page = save(&report).map_err(notice).ok().map(|path| path.display().to_string());
    if output.is_json() {
        let mut object = command.json(&trained);
        object["report"] = page.into();
        return Ok(output.json(object)?);
    }
    output.section("The Palmer penguins", ABOUT)?;
    command.print(&trained, output)?;

    // Through the model file and back, but in memory: the page is all that the demo leaves.
    let model: TableModel = file::from_bytes(&file::to_bytes(&trained.model)?)?;
    if let Some(test) = &trained.test {
        let birds = test.select_rows(&(0..test.n_rows()).step_by(14).collect::<Vec<_>>())?;
        let predicted = model.predict(&birds)?;
        let shown = ["island", "bill_length_mm", "flipper_length_mm", "species"];
        let mut rows = vec![
            shown.iter().chain(&["predicted", "probability"]).map(ToString::to_string).collect(),
        ];
        rows.resize(1 + birds.n_rows(), Vec::new());
        for name in shown {
            let cells = birds.column(name)?.to_categories();
            rows[1..]
                .iter_mut()
                .zip(cells.iter())
                .for_each(|(row, cell)| row.push(cell.unwrap_or("-").into()));
        }
        let chances = predicted.probabilities().unwrap_or_default().chunks(model.labels().len());
        for ((row, label), chances) in
            rows[1..].iter_mut().zip(predicted.labels().unwrap_or_default()).zip(chances)
        {
            row.extend([
                label.into(),
                format!("{:.2}", chances.iter().copied().fold(0.0, f64::max)),
            ]);
        }
        output
            .section("Saved, loaded again and asked about some test rows", grid("lrrllr", rows))?;
    }
    if let Some(page) = page {
        output.section("Wrote a report with pictures; open it in a browser", page)?;
    }
    Ok(output.section("Now with your own file", NEXT)?)
}

/// Saves the page in the current folder, under a name that is free or already has this very page.
fn save(report: &Report) -> Result<PathBuf> {
    let (html, mut path) = (report.page().html(), PathBuf::from("ml-demo.html"));
    for next in 2.. {
        match File::create_new(&path) {
            Ok(_) => {
                report.save(&path).inspect_err(|_| drop(fs::remove_file(&path)))?;
                break;
            }
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                return Err(Error::io("write", &path, cause));
            }
            Err(_) if path.is_file() && fs::read(&path).is_ok_and(|old| old == html.as_bytes()) => {
                break;
            }
            Err(_) => path = format!("ml-demo-{next}.html").into(),
        }
    }
    Ok(path::absolute(&path).unwrap_or(path))
}
