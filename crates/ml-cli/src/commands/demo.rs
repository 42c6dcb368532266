//! `ml demo`: train, score, save, load and predict, on data that is built in.

use ml_pipeline::ml_core::file;
use ml_pipeline::{TableModel, data};

use super::train::Train;
use crate::output::Output;
use crate::output::text::grid;

const ABOUT: &str = "Which of three species is a penguin, given its island and its measurements?
The data: 344 birds measured by Kristen Gorman at Palmer Station, Antarctica,
published by Allison Horst and Alison Hill under CC0.";

const NEXT: &str = "ml train DATA.csv --target COLUMN --out model.json
ml predict model.json NEW.csv --proba
ml models";

pub(super) fn run(output: &mut Output) -> anyhow::Result<()> {
    let command = Train::of("the Palmer penguins", "species");
    let table = output.time("read", data::penguins);
    let trained = command.train(table, output)?;
    if output.is_json() {
        return Ok(output.json(command.json(&trained))?);
    }
    output.section("The Palmer penguins", ABOUT)?;
    command.print(&trained, output)?;

    // Through the model file and back, but in memory: a demo should leave nothing behind.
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
    Ok(output.section("Now with your own file", NEXT)?)
}
