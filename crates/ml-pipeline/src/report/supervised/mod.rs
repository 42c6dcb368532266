//! The pages on models that predict a target.

mod classes;
mod ols;
mod reasons;
mod selection;
mod slices;
mod values;

use ml_core::distributions::t_critical;
use ml_core::{Moments, Result, ensure};
use ml_data::Table;
use ml_eval::{Predicted, Truth};
use ml_plot::Page;
use ml_plot::words::{count, percent, quoted};

use super::{Report, about, amount, sentence};
use crate::{Predictions, TableModel};

/// On fewer rows than this, any score is rough.
const FEW_ROWS: usize = 30;

/// Predictions beside their truth.
#[derive(Clone, Copy)]
struct Scored<'a> {
    model: &'a str,
    target: &'a str,
    truth: &'a Truth,
    predicted: &'a Predicted,
    rows: Rows,
}

/// Which rows were scored.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    Training,
    Test,
    /// Those that each fold left out.
    Folds,
}

/// How a model compares with one that looks at no column.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Better,
    /// Better, but by no more than chance could give.
    Unclear,
    NoBetter,
}

impl Verdict {
    /// From how much better the model does on each row. If it were no better, each gain would as
    /// likely be a loss, so their sum is set against the spread that random signs would give it.
    fn of(gains: &[f64]) -> Self {
        let largest = gains.iter().fold(f64::MIN_POSITIVE, |most, gain| gain.abs().max(most));
        let scaled = || gains.iter().map(|gain| gain / largest);
        let (sum, spread) =
            (scaled().sum::<f64>(), scaled().map(|gain| gain * gain).sum::<f64>().sqrt());
        match sum > 1e-9 * spread {
            true if gains.len() > 1
                && sum > t_critical(0.025, gains.len() as f64 - 1.0) * spread =>
            {
                Self::Better
            }
            true => Self::Unclear,
            false => Self::NoBetter,
        }
    }
}

impl Scored<'_> {
    fn weight(&self, row: usize) -> f64 {
        self.truth.weights().map_or(1.0, |weights| weights[row])
    }

    /// The rows, within a sentence.
    fn rows(&self) -> String {
        let n_rows = self.truth.n_rows();
        match self.rows {
            Rows::Training => format!("the {} that it learnt from", count(n_rows, "row")),
            Rows::Test => format!("{} that it had not seen", count(n_rows, "test row")),
            Rows::Folds => {
                format!("{}, each predicted by a fit that had not seen it", count(n_rows, "row"))
            }
        }
    }

    /// A page whose headline says how well the target is predicted, if the verdict bears it out.
    fn page(&self, verdict: Verdict, how_well: &str) -> Page {
        let (target, n_rows) = (quoted(self.target), self.truth.n_rows());
        let few = (n_rows < FEW_ROWS).then(|| format!("on only {}", count(n_rows, "row")));
        let mut page = Page::new(match (verdict, self.rows, few) {
            (Verdict::NoBetter, _, None) => {
                format!("{target} is predicted no better than by guessing")
            }
            (Verdict::NoBetter, _, Some(few)) => {
                format!("{target} is predicted no better than by guessing, {few}")
            }
            (_, Rows::Training, _) => {
                format!("{target} is fitted {how_well}, but has not been tested")
            }
            (Verdict::Unclear, _, Some(few)) => {
                format!("{target} is predicted {how_well}, but {few}")
            }
            (Verdict::Unclear, _, None) => {
                format!("{target} is predicted {how_well}, which may be luck")
            }
            (Verdict::Better, ..) => format!("{target} is predicted {how_well}"),
        });
        self.add_doubts(&mut page, verdict);
        page
    }

    fn add_doubts(&self, page: &mut Page, verdict: Verdict) {
        page.topic(if self.truth.classes().is_some() { "Classification" } else { "Regression" });
        page.topic(self.model);
        let n_rows = self.truth.n_rows();
        if self.rows == Rows::Training {
            page.warn("These scores are on the rows that the model learnt from, which flatter it.");
        } else if n_rows < FEW_ROWS {
            let advice = if self.rows == Rows::Test {
                " Cross-validation would score every row."
            } else {
                ""
            };
            page.warn(format!(
                "With only {} to score on, these figures are rough.{advice}",
                count(n_rows, "row")
            ));
        } else if verdict == Verdict::Unclear {
            page.warn("The lead over guessing is within what chance could give on this many rows.");
        }
    }

    /// The opening and the scores. In a regression, doing nothing is predicting the mean of `known`.
    fn report(&self, known: &Truth) -> Result<Page> {
        let mut page = match known.values() {
            Some(values) => values::opening(self, Moments::of(values, known.weights()).mean)?,
            None => classes::opening(self)?,
        };
        self.add_scores(&mut page, "How well it predicts")?;
        Ok(page)
    }

    fn add_scores(&self, page: &mut Page, title: &str) -> Result<()> {
        page.section(title);
        match self.truth.values() {
            Some(actual) => values::add_errors(
                page,
                self.target,
                actual,
                &self.predicted.outputs,
                self.truth.weights(),
            ),
            None => classes::add_scores(page, self),
        }
    }
}

impl Report {
    /// How well a classifier or a regressor that was fitted to `train` predicts `test`, and why.
    /// Without `test` it is scored on `train`, and the page says so.
    pub fn of_model(model: &TableModel, train: &Table, test: Option<&Table>) -> Result<Self> {
        Self::of_predictions(model, train, test, &model.predict(test.unwrap_or(train))?)
    }

    /// As [`of_model`](Self::of_model), with the predictions of the scored rows already made.
    pub fn of_predictions(
        model: &TableModel,
        train: &Table,
        test: Option<&Table>,
        predictions: &Predictions<'_>,
    ) -> Result<Self> {
        let (known, truth) = (model.truth(train)?, model.truth(test.unwrap_or(train))?);
        let truth = truth.with_positive(model.cutoff().map(|cutoff| cutoff.positive.as_str()))?;
        let predicted = predictions.clone().into_predicted()?;
        let (expected, got) = (truth.n_rows(), predicted.n_rows());
        ensure!(
            expected == got && got > 0,
            Shape,
            "expected predictions for {expected} rows, got {got}"
        );
        let rows = if test.is_some() { Rows::Test } else { Rows::Training };
        let target = model.target().unwrap_or_default();
        let scored =
            Scored { model: model.name(), target, truth: &truth, predicted: &predicted, rows };
        let mut page = scored.report(&known)?;
        say_decisions(&mut page, model, test.unwrap_or(train), predictions)?;
        about::warn_unless_converged(&mut page, model);
        let insights = model.insights_to_depth(0);
        insights.separation.iter().for_each(|separation| page.warn(sentence(separation)));
        reasons::add(&mut page, model, &insights, train, test)?;
        let n_train = amount(train.n_rows() as f64);
        let rows = test.map(|test| {
            format!("{n_train} to train on, {} to test on", amount(test.n_rows() as f64))
        });
        about::add(&mut page, model, train, &rows.unwrap_or(n_train))?;
        Ok(Self(page))
    }
}

/// How a threshold that was set by costs, and a promise of coverage, did on the scored rows.
fn say_decisions(
    page: &mut Page,
    model: &TableModel,
    scored: &Table,
    predictions: &Predictions<'_>,
) -> Result<()> {
    if let Some((cutoff, costs)) = model.cutoff().zip(model.mean_costs(scored, predictions)?) {
        page.say(format!(
            "To keep costs down it answers {} from a threshold of {}, so that a row costs {} on average, against {} without.",
            quoted(&cutoff.positive),
            amount(cutoff.threshold),
            amount(costs.with_cutoff),
            amount(costs.without),
        ));
    }
    if let Some((promise, kept)) = model.conformal().zip(model.coverage(scored, predictions)?) {
        let what = match model.labels() {
            [] => format!("intervals, which are {} wide,", amount(kept.size)),
            _ => format!("sets, of {} labels on average,", amount(kept.size)),
        };
        let [kept, promised] = [kept.share, promise.coverage].map(percent);
        page.say(format!(
            "Its {what} hold the truth for {kept} of the rows, where {promised} was the aim."
        ));
    }
    Ok(())
}
