//! The page on a model that writes one column's text from another's.

use ml_core::Result;
use ml_data::Table;
use ml_plot::words::{count, quoted, shortened};
use ml_plot::{self as plot, Page};

use super::{Report, about, share};
use crate::SequenceModel;

const N_SHOWN: usize = 20;

impl Report {
    /// How near the texts `predicted` for the rows `scored` are to the true ones. Those rows
    /// `are_new` unless the model learnt from them.
    pub fn of_sequences(
        model: &SequenceModel,
        scored: &Table,
        predicted: &[String],
        are_new: bool,
    ) -> Result<Self> {
        let scores = model.evaluate_predictions(scored, predicted)?;
        let [source, target] = model.columns().map(quoted);
        let counts = scored.column(model.columns()[1])?.to_categories().counts();
        let commonest = counts.into_iter().max().unwrap_or(0) as f64 / scored.n_rows() as f64;
        let (right, rows) = (share(scores.accuracy), count(scored.n_rows(), "row"));

        let mut page =
            Page::new(format!("The model writes {target} exactly right in {right} of rows"));
        page.topic("seq2seq");
        page.say(format!(
            "It read {source} in {rows}. Always writing their commonest text would be right in {}.",
            share(commonest)
        ));
        if !are_new {
            page.warn("These are the rows that it learnt from, which flatter it.");
        }
        page.tile("Exactly right", right, format!("of {rows}"));
        let edits = format!("of the true {} need an edit", scores.units);
        page.tile("Error rate", share(scores.token_error_rate), edits);

        page.section("What it writes");
        let mut listing = plot::Table::new(
            "Some of the rows",
            &[model.columns()[0], model.columns()[1], "Prediction"],
        );
        for row in model.examples(scored, predicted, N_SHOWN)? {
            listing.row(row.map(|text| shortened(&text, 120)));
        }
        page.table(listing, "They are evenly spaced among the scored rows.");

        page.section("How it was made");
        about::loss_curves(&mut page, &model.network().history().into())?;
        about::settings(&mut page, "seq2seq", model.settings());
        Ok(Self(page))
    }
}
