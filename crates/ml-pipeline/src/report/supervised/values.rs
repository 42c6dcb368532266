//! The finding and the errors of a regressor.

use ml_core::Result;
use ml_plot::words::percent;
use ml_plot::{self as plot, Page};

use super::{Scored, Verdict};
use crate::report::{amount, score};

/// `guess` is what a model that looks at no column would predict.
pub(super) fn opening(scored: &Scored<'_>, guess: f64) -> Result<Page> {
    let (actual, weights) = (scored.truth.values().unwrap_or_default(), scored.truth.weights());
    let (predicted, guesses) = (&scored.predicted.outputs, vec![guess; actual.len()]);
    let gain = |row: usize| {
        scored.weight(row) * ((actual[row] - guess).abs() - (actual[row] - predicted[row]).abs())
    };
    let errors = |predicted: &[f64]| {
        Result::<_>::Ok([
            ml_eval::mae(actual, predicted, weights)?,
            ml_eval::rmse(actual, predicted, weights)?,
        ])
    };
    let ([mae, rmse], [guessed_mae, guessed_rmse]) = (errors(predicted)?, errors(&guesses)?);
    // A lead must be more than rounding, and both measures must agree on it or on the lack of one.
    let leads = [mae / guessed_mae, rmse / guessed_rmse].map(|ratio| ratio < 1.0 - 1e-9);
    let verdict = match leads {
        [true, true] => Verdict::of(&Vec::from_iter((0..actual.len()).map(gain))),
        [false, false] => Verdict::NoBetter,
        _ => Verdict::Unclear,
    };
    let mut page = scored.page(verdict, &format!("with an average error of {}", amount(mae)));
    let weighted = if weights.is_some() { ", by weight" } else { "" };
    page.say(format!(
        "On {}, the {} model is off by {} on average{weighted}. Always guessing the mean, {}, would be off by {}.",
        scored.rows(),
        scored.model,
        amount(mae),
        amount(guess),
        amount(guessed_mae),
    ));
    let r2 = ml_eval::r2(actual, predicted, weights)?;
    match r2 {
        Some(r2) if r2 > 0.0 => page
            .say(format!("The model accounts for {} of the variance in those rows.", percent(r2))),
        Some(_) => page.say("The model accounts for none of the variance in those rows."),
        None => {}
    }
    page.tile("R²", score(r2), "1 is perfect, and guessing about 0");
    page.tile("Mean absolute error", amount(mae), format!("guessing: {}", amount(guessed_mae)));
    page.tile(
        "Root mean squared error",
        amount(rmse),
        format!("guessing: {}", amount(guessed_rmse)),
    );
    page.tile("Rows scored", amount(actual.len() as f64), "");
    Ok(page)
}

pub(super) fn add_errors(
    page: &mut Page,
    target: &str,
    actual: &[f64],
    predicted: &[f64],
    weights: Option<&[f64]>,
) -> Result<()> {
    let counted = (0..actual.len()).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let (actual, predicted): (Vec<f64>, Vec<f64>) =
        counted.map(|row| (actual[row], predicted[row])).unzip();
    let picture = plot::predicted_against_actual(target, &actual, &predicted)?;
    page.picture(picture, "Each dot is a row. The nearer the diagonal, the better.");
    let picture = plot::residuals(target, &actual, &predicted)?;
    page.picture(
        picture,
        "A curve is a pattern that the model misses, and a funnel means that its errors grow.",
    );
    if actual.len() >= 8 {
        let errors = Vec::from_iter(
            actual.iter().zip(&predicted).map(|(actual, predicted)| actual - predicted),
        );
        page.picture(plot::qq(&errors), "Ends that are steeper than the line mean more large errors than a normal distribution has.");
        let picture = plot::histogram("The errors", "Actual less predicted", &errors, None);
        page.picture(picture, "To the right of zero, the prediction was too low.");
    }
    Ok(())
}
