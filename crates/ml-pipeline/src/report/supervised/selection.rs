//! The pages on cross-validation: of one model, of many, and of a search for settings.

use ml_core::split::Partition;
use ml_core::{Context, Result, error};
use ml_data::Table;
use ml_eval::{
    Changes, CrossValidation, Experiment, Found, LearningPoint, Metric, Scores, Validated,
};
use ml_plot::words::{count, fixed, listed, number, quoted};
use ml_plot::{self as plot, Axis, Bar, Line, Page};

use super::{Rows, Scored};
use crate::report::{Report, about, amount, capitalised, score, share};
use crate::selection::Baseline;
use crate::{Leaderboard, Pipeline};

const FEW_ROWS: usize = 100;
const MAX_CANDIDATES: usize = 12;
const SPREAD: &str =
    "The dot is the mean over the folds, and the line reaches one standard deviation each way.";

impl Report {
    /// A comparison of models, and how the winner did on the rows that each fold left out.
    pub fn of_leaderboard(board: &Leaderboard) -> Result<Self> {
        let (winner, baseline, metric) = (board.winner(), board.baseline(), board.metric);
        let (target, name) = (quoted(&board.target), winner.model);
        let close = listed(board.close_seconds().map(|entry| entry.model.into()), 5);
        let n_models = board.entries.len() - 1;
        let is_useful = winner.is_clearly_ahead_of(baseline);
        let mut page = Page::new(match (is_useful, close.is_empty()) {
            (false, _) => format!("No model predicts {target} clearly better than guessing"),
            _ if n_models == 1 => {
                format!("The {name} model predicts {target} better than guessing")
            }
            (true, true) => format!("The {name} model predicts {target} best"),
            (true, false) => format!("The {name} model predicts {target} best, in a close race"),
        });
        page.topic("Comparison");
        let [best, guessed] = [winner, baseline].map(|entry| shown(metric, entry.scores.mean()));
        let truth = &board.held_out.truth;
        let class = truth.positive().zip(truth.classes()).filter(|_| metric.is_of_one_class());
        let class = class
            .map(|(class, classes)| format!(" for {}", quoted(&classes.names()[class as usize])));
        let always = Baseline { truth, metric }.guess();
        let against = baseline
            .scores
            .mean()
            .map(|_| format!(", against {guessed} for always guessing {always}"));
        page.say(format!(
            "Over {} of {}, the {metric} of {name}{} is {best}{}.",
            board.folds,
            count(board.n_rows, "row"),
            class.unwrap_or_default(),
            against.unwrap_or_default(),
        ));
        if truth.n_rows() < FEW_ROWS {
            page.warn(format!(
                "With only {} to score on, the order is uncertain.",
                count(truth.n_rows(), "row")
            ));
        }
        if is_useful && !close.is_empty() {
            page.say(format!("Its lead over {close} may be chance."));
        }
        page.tile("Best model", name, format!("of {}", count(n_models, "model")));
        page.tile(&title(metric), best, format!("guessing: {guessed}"));
        page.tile("Spread", shown(metric, winner.scores.std()), "from fold to fold");
        page.tile("Rows", amount(board.n_rows as f64), &board.folds);
        add_board(&mut page, board);
        let held_out = scored(name, &board.target, &board.held_out);
        held_out
            .add_scores(&mut page, &format!("How {name} predicts the rows that it had not seen"))?;
        Ok(Self(page))
    }

    /// How `pipeline` did in a cross-validation.
    pub fn of_validation(pipeline: &Pipeline, validated: &Validated) -> Result<Self> {
        let target = pipeline
            .target()
            .ok_or_else(|| error!(Unsupported, "{} has no target", pipeline.name()))?;
        let mut page = scored(pipeline.name(), target, validated).report(&validated.truth)?;
        let Scores { metric, folds, .. } = &validated.scores;
        let dots = (1..)
            .zip(folds)
            .map(|(at, fold)| Bar::new(format!("fold {at}"), fold.unwrap_or(f64::NAN)));
        let [mean, std] =
            [validated.scores.mean(), validated.scores.std()].map(|value| shown(*metric, value));
        page.section("How far the score can be trusted");
        let caption = format!("Their mean is {mean}, and their standard deviation {std}.");
        page.picture(
            plot::dots("The score on each fold", axis(*metric), &Vec::from_iter(dots)),
            caption,
        );
        about::settings(&mut page, pipeline.name(), &pipeline.settings());
        Ok(Self(page))
    }

    /// What a search for settings `found` in `table`, when it was judged as `how` says.
    pub fn of_search(
        found: &Found<Pipeline>,
        table: &Table,
        how: &CrossValidation,
    ) -> Result<Self> {
        let (name, target) = (found.best.name(), quoted(found.best.target().unwrap_or_default()));
        let best =
            found.ranked.first().ok_or_else(|| error!(Data, "the search has no candidates"))?;
        let (metric, scores) = (best.scores.metric, found.nested.as_ref().unwrap_or(&best.scores));
        let truth = found.best.truth(table)?.with_positive(how.positive.as_deref())?;
        let all = Vec::from_iter(0..truth.n_rows());
        let rows = Partition { train: all.clone(), test: all };
        let baseline = Baseline { truth: &truth, metric };
        let guesses = baseline.trial(&Changes::default(), &rows, &Context::new())?;
        let (tuned, guessed) = (scores.mean(), metric.score(&truth, &guesses)?);

        let is_behind =
            tuned.zip(guessed).is_some_and(|(tuned, guessed)| metric.merit(tuned - guessed) <= 0.0);
        let mut page = Page::new(match is_behind {
            true => format!("Even when tuned, {name} predicts {target} no better than guessing"),
            false => format!(
                "When tuned, {name} predicts {target} with the {metric} {}",
                shown(metric, tuned)
            ),
        });
        page.topic("Search");
        page.topic(name);
        if guessed.is_some() {
            page.say(format!(
                "Always guessing {} has the {metric} {}.",
                baseline.guess(),
                shown(metric, guessed)
            ));
        }
        page.tile(
            &title(metric),
            shown(metric, tuned),
            format!("guessing: {}", shown(metric, guessed)),
        );
        page.tile("Spread", shown(metric, scores.std()), "from fold to fold");
        page.tile("Candidates", amount(found.ranked.len() as f64), "");
        page.tile("Rows", amount(table.n_rows() as f64), how.describe(&truth));
        Ok(Self(page).search(found))
    }

    /// Adds what a search for settings `found`.
    pub fn search(mut self, found: &Found<Pipeline>) -> Self {
        let (page, Some(best)) = (&mut self.0, found.ranked.first()) else { return self };
        let (metric, name) = (best.scores.metric, found.best.name());
        let changes =
            |changes: String| if changes.is_empty() { "no change".into() } else { changes };
        page.say(format!(
            "The search for settings of {name} chose {}.",
            changes(best.changes.to_string())
        ));
        let chosen_on = shown(metric, best.scores.mean());
        match &found.nested {
            Some(nested) => page.say(format!(
                "On rows that took no part in the choice, such a search has the {metric} {}; on those that did, {chosen_on}.",
                shown(metric, nested.mean())
            )),
            None => page.warn(format!("The tuned {metric}, {chosen_on}, is what the settings were chosen on, so it flatters them.")),
        }
        // Candidates that were dropped early were scored on fewer rows.
        let finalists = found
            .ranked
            .iter()
            .filter(|candidate| candidate.share == best.share)
            .take(MAX_CANDIDATES);
        let dots = Vec::from_iter(
            finalists
                .map(|candidate| dot(changes(candidate.changes.to_string()), &candidate.scores)),
        );
        page.section("The search for settings");
        page.picture(plot::dots("The best candidates", axis(metric), &dots), SPREAD);
        about::settings(page, &format!("the tuned {name}"), &found.best.settings());
        self
    }

    /// Adds a learning curve to the last section.
    pub fn learning_curve(mut self, points: &[LearningPoint]) -> Result<Self> {
        let Some(first) = points.first() else { return Ok(self) };
        let line = |name: &str, of: fn(&LearningPoint) -> &Scores| {
            let at = |sds: f64| {
                Vec::from_iter(points.iter().map(of).map(|scores| {
                    scores.mean().unwrap_or(f64::NAN) + sds * scores.std().unwrap_or(0.0)
                }))
            };
            Line::new(name, Vec::from_iter(points.iter().map(|point| point.n_rows as f64)), at(0.0))
                .band("", at(-1.0), at(1.0))
        };
        let lines =
            [line("unseen rows", |point| &point.test), line("training rows", |point| &point.train)];
        let picture = plot::lines(
            "Learning curve",
            Axis::whole("Training rows"),
            axis(first.test.metric),
            &lines,
        )?;
        self.0.picture(
            picture,
            "If the score on unseen rows still improves at the right, more rows would help.",
        );
        Ok(self)
    }
}

fn scored<'a>(model: &'a str, target: &'a str, validated: &'a Validated) -> Scored<'a> {
    Scored {
        model,
        target,
        truth: &validated.truth,
        predicted: &validated.predicted,
        rows: Rows::Folds,
    }
}

fn title(metric: Metric) -> String {
    capitalised(&metric.to_string())
}

fn is_share(metric: Metric) -> bool {
    matches!(
        metric,
        Metric::Accuracy | Metric::BalancedAccuracy | Metric::Precision | Metric::Recall
    )
}

fn axis(metric: Metric) -> Axis {
    let title = title(metric) + if metric.higher_is_better() { "" } else { "; lower is better" };
    if is_share(metric) { Axis::shares(&title) } else { Axis::from(&title) }
}

fn shown(metric: Metric, value: Option<f64>) -> String {
    match metric.higher_is_better() {
        _ if is_share(metric) => share(value),
        true => score(value),
        false => number(value.unwrap_or(f64::NAN), 4),
    }
}

fn dot(name: String, scores: &Scores) -> Bar {
    let [mean, std] = [scores.mean(), scores.std()].map(|value| value.unwrap_or(f64::NAN));
    Bar::new(name, mean).interval(mean - std, mean + std)
}

fn add_board(page: &mut Page, board: &Leaderboard) {
    let (metric, baseline) = (board.metric, board.baseline());
    // One model that fails wildly would squeeze the others into a single dot.
    let merit = |scores: &Scores| scores.mean().map(|mean| metric.merit(mean));
    let floor = merit(&baseline.scores)
        .zip(merit(&board.winner().scores))
        .map(|(guess, best)| guess.min(best) - 3.0 * (best - guess).abs().max(0.1 * guess.abs()));
    let drawn = board.entries.iter().filter(|entry| merit(&entry.scores) >= floor);
    let dots = Vec::from_iter(
        drawn.map(|entry| dot(entry.model.into(), &entry.scores).muted(entry.is_baseline())),
    );
    let some = if dots.len() < board.entries.len() {
        " Models far behind the baseline are only in the table."
    } else {
        ""
    };
    page.section("The leaderboard");

    page.picture(plot::dots("The models", axis(metric), &dots), format!("{SPREAD}{some}"));

    let mut table =
        plot::Table::new("Scores and times", &["Model", &title(metric), "Spread", "Seconds"]);
    for entry in &board.entries {
        let [mean, std] =
            [entry.scores.mean(), entry.scores.std()].map(|value| shown(metric, value));
        table.row([entry.model, &mean, &std, &fixed(entry.seconds, 2)]);
    }
    let stopped = listed(
        board.entries.iter().filter(|entry| !entry.converged).map(|entry| entry.model.into()),
        8,
    );
    let stopped = if stopped.is_empty() {
        stopped
    } else {
        format!(" The iteration limit stopped {stopped}.")
    };
    page.table(table, format!("The baseline looks at no column. The best of many scores is a little flattered by being chosen.{stopped}"));
    if !board.skipped.is_empty() {
        page.table(
            about::fact_table(
                "Models without a score",
                board.skipped.iter().map(|skip| (skip.model, skip.reason.clone())),
            ),
            "",
        );
    }
}
