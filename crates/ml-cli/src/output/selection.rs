//! The results of cross-validation and of a search.

use std::io;

use ml_pipeline::Pipeline;
use ml_pipeline::eval::{Candidate, Changes, Found, Scores};
use serde_json::{Value, json};

use super::text::{count, duration, headed, hidden};
use super::{Output, notice};

const MAX_CANDIDATES: usize = 8;

pub(crate) fn scores_json(scores: &Scores) -> Value {
    json!({ "mean": scores.mean(), "std": scores.std(), "scores": scores.folds })
}

/// The mean and the spread, as two cells.
pub(crate) fn cells(scores: &Scores) -> [String; 2] {
    let spread = scores.std().map(|std| format!("± {}", scores.metric.show(Some(std))));
    [scores.metric.show(scores.mean()), spread.unwrap_or_default()]
}

/// Says so if a mean leaves folds out.
pub(crate) fn note_undefined(scores: &Scores) {
    let (metric, n_undefined, n_folds) = (scores.metric, scores.n_undefined(), scores.folds.len());
    if n_undefined > 0 {
        notice(format_args!(
            "the {metric} is undefined in {n_undefined} of {n_folds} folds, which the mean leaves out"
        ));
    }
}

fn changes_json(changes: &Changes) -> Value {
    changes.0.iter().cloned().collect()
}

pub(crate) fn found_json(found: &Found<Pipeline>) -> Value {
    let candidate = |Candidate { changes, scores, share, .. }: &Candidate| json!({ "changes": changes_json(changes), "mean": scores.mean(), "std": scores.std(), "share": share });
    let failure = |(changes, reason): &(Changes, String)| json!({ "changes": changes_json(changes), "reason": reason });
    json!({
        "model": found.best.name(),
        "settings": found.best.settings(),
        "changes": changes_json(&found.ranked[0].changes),
        "selection": scores_json(&found.ranked[0].scores),
        "nested": found.nested.as_ref().map(scores_json),
        "candidates": found.ranked.iter().map(candidate).collect::<Value>(),
        "failed": found.failed.iter().map(failure).collect::<Value>(),
    })
}

pub(crate) fn print_found(
    found: &Found<Pipeline>,
    method: &str,
    output: &mut Output,
) -> io::Result<()> {
    let Found { best, ranked, failed, nested, .. } = found;
    let (chosen, metric) = (&ranked[0].scores, ranked[0].scores.metric);
    let is_shown = |(place, tried): &(usize, &Candidate)| {
        tried.share == 1.0 && (*place < MAX_CANDIDATES || tried.changes.0.is_empty())
    };
    let shown: Vec<_> =
        ranked.iter().enumerate().filter(is_shown).map(|(_, tried)| tried).collect();
    let row =
        |tried: &&Candidate| [&cells(&tried.scores)[..], &[tried.changes.to_string()]].concat();
    let mut body =
        headed("rll", [&metric.to_string(), "spread", "settings"], shown.iter().map(row));
    body += &hidden(ranked.len(), shown.len(), "weaker candidate");
    if let [(changes, reason), ..] = &failed[..] {
        body += &format!("\n{} failed, as {changes}: {reason}", count(failed.len(), "candidate"));
    }
    let (tried, time) =
        (count(ranked.len() + failed.len(), "candidate"), duration(output.seconds("search")));
    output.section(format!("Tuned {} with {tried} in {time}, {method}", best.name()), body)?;

    let flags: Vec<String> =
        ranked[0].changes.as_text().map(|(key, value)| format!("--set {key}={value}")).collect();
    let flags = if flags.is_empty() { "the settings as they were".into() } else { flags.join(" ") };
    let flattered = format!(
        "{} is the score that they were chosen on, which flatters them",
        metric.show(chosen.mean())
    );
    let expected = match nested {
        Some(scores) => format!(
            "{flattered}.\nOn new rows, expect {metric} {scores}: the search was repeated inside each fold \
             and scored on rows that it never saw."
        ),
        None => format!("{flattered}; without --no-nested, a fair one is measured too."),
    };
    output.section("Best settings", format!("{flags}\n{expected}"))
}
