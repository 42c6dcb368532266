//! What any command can say of a model's text columns.

use std::io;

use ml_pipeline::nlp::{Analyzer, Norm, StopWords, VectorizerModel};
use ml_pipeline::{Profile, TextEncoder, TextFeatures, Typical, Words, rounded};
use serde_json::{Value, json};

use super::Output;
use super::text::{bar, count, grid, headed};

/// The words in a column of a table, and in a line.
const DOWN: usize = 12;
const ACROSS: usize = 8;
const MAX_LINES: usize = 40;

/// What a vectoriser gives, as `7,700 terms: TF-IDF of words`.
pub(crate) fn describe(models: &[VectorizerModel]) -> String {
    let Some(settings) = models.first().map(VectorizerModel::settings) else {
        return String::new();
    };
    let weights = match () {
        () if settings.use_idf => "TF-IDF",
        () if settings.binary => "presence",
        () if settings.sublinear_tf => "damped counts",
        () if settings.norm != Norm::None => "scaled counts",
        () => "counts",
    };
    let units = match settings.analyzer {
        Analyzer::Char | Analyzer::CharWb => "characters",
        _ if settings.stemmer.is_some() => "stems",
        Analyzer::Word => "words",
        Analyzer::Token | Analyzer::Whitespace => "tokens",
    };
    let runs = match settings.ngram_range {
        (1, 1) => String::new(),
        (least, most) if least == most => format!("runs of {most} "),
        (least, most) => format!("runs of {least} to {most} "),
    };
    let noun = if settings.n_features.is_some() { "hashed column" } else { "term" };
    let stop = if settings.stop_words == StopWords::None { "" } else { ", without stop words" };
    let size = count(models.iter().map(VectorizerModel::n_outputs).sum(), noun);
    format!("{size}: {weights} of {runs}{units}{stop}")
}

/// The fact on the text columns, if there are any.
pub(crate) fn fact(text: Option<&TextFeatures>) -> Option<[String; 2]> {
    let described = match text?.encoder() {
        TextEncoder::Terms(models) => describe(models),
        TextEncoder::Tokens(model) => {
            format!("in its order, of {}", count(model.tokens().len(), "known token"))
        }
    };
    Some(["text".into(), described])
}

/// The same for JSON.
pub(crate) fn to_json(text: Option<&TextFeatures>) -> Value {
    let Some(text) = text else { return Value::Null };
    let (n_terms, settings) = match text.encoder() {
        TextEncoder::Terms(models) => (text.columns().len(), json!(models[0].settings())),
        TextEncoder::Tokens(model) => (model.tokens().len(), json!(model.settings())),
    };
    json!({ "n_terms": n_terms, "settings": settings })
}

/// Up to three lists stand side by side with their weights; more get a line each.
pub(crate) fn print(output: &mut Output, lists: &[Words]) -> io::Result<()> {
    let title = |list: &Words| list.towards.clone().unwrap_or_default();
    let body = match lists {
        [] => return Ok(()),
        [Words { towards: None, terms, .. }] => {
            let row = |(term, weight): &(String, f64)| {
                [term.clone(), format!("{weight:.3}"), bar(weight / terms[0].1)]
            };
            grid("lrl", terms.iter().take(DOWN).map(row))
        }
        _ if lists.len() <= 3 => {
            let cells = |list: &Words, at: usize| match list.terms.get(at) {
                Some((term, weight)) => [term.clone(), rounded(*weight, 3), String::new()],
                None => Default::default(),
            };
            let heading = |list| [format!("for {}", title(list)), String::new(), String::new()];
            let longest = lists.iter().map(|list| list.terms.len()).max().unwrap_or(0);
            let rows = (0..longest.min(DOWN))
                .map(|at| Vec::from_iter(lists.iter().flat_map(|list| cells(list, at))));
            headed(&"lrl".repeat(lists.len()), lists.iter().flat_map(heading), rows)
        }
        _ => lines(lists.iter().map(|list| (title(list), list.terms.iter().map(|term| &term.0)))),
    };
    output.section("The words that weigh most", body)
}

/// The words of each cluster, for each text column.
pub(crate) fn print_typical(output: &mut Output, profiles: &[Profile]) -> io::Result<()> {
    let mut lists = Vec::new();
    for Profile { cluster, values, .. } in profiles {
        for value in values.iter().flatten() {
            let Typical::Text { words } = value else { continue };
            lists.push((
                if *cluster < 0 { "noise".into() } else { cluster.to_string() },
                words.iter(),
            ));
        }
    }
    if lists.is_empty() {
        return Ok(());
    }
    output.section("The words that set each cluster apart", lines(lists.into_iter()))
}

fn lines<'a>(
    lists: impl ExactSizeIterator<Item = (String, impl Iterator<Item = &'a String>)>,
) -> String {
    let hidden = match lists.len().saturating_sub(MAX_LINES) {
        0 => String::new(),
        hidden => format!("\nand {hidden} more (--json lists all)"),
    };
    let rows = lists.take(MAX_LINES).map(|(title, words)| {
        [title, Vec::from_iter(words.take(ACROSS).map(String::as_str)).join(", ")]
    });
    grid("ll", rows) + &hidden
}
