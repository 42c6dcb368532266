//! The page on a least-squares analysis.

use ml_core::distributions::format_p_value;
use ml_core::{Moments, Result};
use ml_linear::{Diagnostics, Summary};
use ml_plot::words::{count, listed, number, percent, quoted};
use ml_plot::{self as plot, Page};

use super::{slices, values};
use crate::report::{Report, about, amount, capitalised, highest, score};
use crate::{CompleteRows, OlsAnalysis};

impl Report {
    /// The `analysis` of a table's complete `rows`, with its `summary` and its `diagnostics`.
    pub fn of_ols(
        rows: &CompleteRows<'_>,
        analysis: &OlsAnalysis,
        summary: &Summary,
        diagnostics: &Diagnostics,
    ) -> Result<Self> {
        let (model, table) = (analysis.model(), rows.table());
        let (target, truth) = (model.target().unwrap_or_default(), model.truth(table)?);
        let (actual, fitted) = (truth.values().unwrap_or_default(), model.predict(table)?);
        let fitted = fitted.numbers().unwrap_or_default();
        let mut page = opening(target, summary, diagnostics.alpha);
        let mean = Moments::of(actual, truth.weights()).mean;
        let error =
            |predicted: &[f64]| ml_eval::mae(actual, predicted, truth.weights()).map(amount);
        let (own, guessed) = (error(fitted)?, error(&vec![mean; actual.len()])?);
        page.say(format!(
            "On the {} that it was fitted to, the regression is off by {own} on average, against {guessed} for the mean alone.",
            count(summary.n_rows, "row")
        ));
        say_terms(&mut page, target, summary, diagnostics.alpha);
        add_doubts(&mut page, rows, summary, diagnostics);

        page.section("The terms");
        add_terms(&mut page, summary);
        let band = (!summary.robust && !summary.weighted).then_some((analysis, summary.confidence));
        slices::add_curve(&mut page, model, table, None, band)?;
        page.section("The fit and its assumptions");
        values::add_errors(&mut page, target, actual, fitted, truth.weights())?;
        let mut checks =
            plot::Table::new("Assumptions", &["Assumption", "Result", "What the data says"]);
        for assumption in &diagnostics.assumptions {
            let result =
                assumption.holds.map_or("untested", |holds| if holds { "passes" } else { "fails" });
            checks.row([&capitalised(assumption.name), result, &assumption.verdict]);
        }
        page.table(checks, format!("Tested at the level {}.", diagnostics.alpha));
        about::add(&mut page, model, table, &amount(summary.n_rows as f64))?;
        Ok(Self(page))
    }
}

fn p_value(p: Option<f64>) -> String {
    p.map_or("–".into(), |p| if p < 1e-4 { "<0.0001".into() } else { format_p_value(p) })
}

fn opening(target: &str, summary: &Summary, alpha: f64) -> Page {
    let target = quoted(target);
    let mut page = Page::new(match (summary.centred_r2, summary.f_p) {
        (None, _) => format!("{target} does not vary"),
        _ if summary.df_residual == 0 => format!("There are too few rows to explain {target}"),
        (Some(r2), p) if r2 > 0.0 && summary.df_model > 0 && p.is_none_or(|p| p < alpha) => {
            format!("The regression accounts for {} of the variance in {target}", percent(r2))
        }
        _ => format!("The regression explains {target} no better than chance could"),
    });
    page.topic("Least squares");
    let against = if summary.uncentred {
        "against zero, with no intercept".into()
    } else {
        format!("adjusted: {}", score(summary.adj_r2))
    };
    page.tile("R²", score(summary.r2), against);
    page.tile("Residual standard deviation", amount(summary.residual_sd), "");
    page.tile("F test", amount(summary.f), format!("p: {}", p_value(summary.f_p)));
    page.tile("Rows", amount(summary.n_rows as f64), count(summary.df_model, "term"));
    page
}

/// Names the terms that are told apart from zero, and reads out the surest if it is a plain slope.
fn say_terms(page: &mut Page, target: &str, summary: &Summary, alpha: f64) {
    let terms = &summary.terms[usize::from(!summary.uncentred).min(summary.terms.len())..];
    let ranked = highest(terms.iter().map(|term| term.t.map_or(f64::NAN, f64::abs)), terms.len());
    let clear = Vec::from_iter(
        ranked.into_iter().map(|at| &terms[at]).filter(|term| term.p.is_some_and(|p| p < alpha)),
    );
    let Some(surest) = clear.first() else {
        if terms.iter().any(|term| term.p.is_some()) {
            page.say(format!("No single term is told apart from zero at the level {alpha}."));
        }
        return;
    };
    if terms.len() > 1 {
        let names = listed(clear.iter().map(|term| quoted(&term.name)), 4);
        let verb = if clear.len() == 1 { "is" } else { "are" };
        page.say(format!(
            "Of {}, {names} {verb} told apart from zero at the level {alpha}.",
            count(terms.len(), "term")
        ));
    }
    if !surest.name.contains('=') && terms.iter().all(|term| !term.name.contains('^')) {
        let (side, others) = (
            if surest.coef > 0.0 { "more" } else { "less" },
            if terms.len() > 1 { ", with the other terms equal" } else { "" },
        );
        page.say(format!(
            "One more of {} goes with {} {side} of {}{others}.",
            quoted(&surest.name),
            amount(surest.coef.abs()),
            quoted(target)
        ));
    }
}

fn add_doubts(
    page: &mut Page,
    rows: &CompleteRows<'_>,
    summary: &Summary,
    diagnostics: &Diagnostics,
) {
    let failed =
        diagnostics.assumptions.iter().filter(|assumption| assumption.holds == Some(false));
    let failed = listed(failed.map(|assumption| assumption.name.into()), 5);
    if !failed.is_empty() {
        page.warn(format!(
            "Of the assumptions behind the p-values and intervals, these fail their test: {failed}."
        ));
    }
    if !summary.eliminated.is_empty() {
        page.warn("The terms were chosen on these same rows, which makes their p-values look smaller than they are.");
    }
    if let Some((at, distance)) =
        diagnostics.most_influential.filter(|&(_, distance)| distance > 1.0)
    {
        let row = rows.rows().get(at).map(|&row| row as f64 + 1.0);
        page.warn(format!(
            "Row {} sways the fit by itself: its Cook’s distance is {}.",
            amount(row),
            amount(distance)
        ));
    }
    if !rows.incomplete().is_empty() {
        let gaps = rows
            .incomplete()
            .iter()
            .map(|(name, count)| format!("{} in {}", amount(*count as f64), quoted(name)));
        page.warn(format!("Rows with missing values were left out: {}.", listed(gaps, 4)));
    }
}

fn add_terms(page: &mut Page, summary: &Summary) {
    let interval = format!("{}% interval", (1e8 * summary.confidence).round() / 1e6);
    let mut table = plot::Table::new(
        "Coefficients",
        &["Term", "Estimate", "Standard error", "t", "p", &interval],
    );
    for term in &summary.terms {
        let ends = term.interval.map_or("–".into(), |[low, high]| {
            format!("{} to {}", number(low, 4), number(high, 4))
        });
        table.row([
            &term.name,
            &number(term.coef, 4),
            &amount(term.std_err),
            &amount(term.t),
            &p_value(term.p),
            &ends,
        ]);
    }
    let named = |opening: &str, names: &[String]| match names {
        [] => String::new(),
        _ => format!("{opening} {}. ", listed(names.iter().map(|name| quoted(name)), 8)),
    };
    let robust = if summary.robust { "The standard errors are robust (HC3). " } else { "" };
    let notes = [
        named("Categories are compared with", &summary.reference_levels),
        named("Left out, as earlier terms determine them:", &summary.aliased),
    ];
    page.table(table, robust.to_owned() + &notes.concat());
    if !summary.eliminated.is_empty() {
        let mut steps = plot::Table::new("Eliminated, in order", &["Term", "F", "p"]);
        summary
            .eliminated
            .iter()
            .for_each(|step| steps.row([&step.name, &amount(step.f), &p_value(Some(step.p))]));
        page.table(steps, "");
    }
}
