//! `ml text tags`, `lemmas` and `entities`: with the English models, or with the user's own.

use std::borrow::Cow;
use std::path::PathBuf;

use clap::Args;
use ml_pipeline::Result;
use ml_pipeline::nlp::{self, Lemmatizer, Recognizer, Tagger};
use serde_json::json;

use super::read_text;
use super::words::{Documents, Selection, each_line};
use crate::files::{check_inputs, name_of};
use crate::output::{Output, documents};

/// How to tag.
#[derive(Args)]
struct Tagging {
    /// A tagger from `ml text train tags` [default: the English one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Take each line as one sentence, whose tokens have spaces between them
    #[arg(long, visible_alias = "pretokenised")]
    pretokenized: bool,
}

#[derive(Args)]
#[command(after_help = "Examples:
  ml text tags notes.txt
  ml text tags notes.txt --model tagger.json --json")]
pub(crate) struct Tags {
    #[command(flatten)]
    documents: Documents,
    #[command(flatten)]
    tagging: Tagging,
}

#[derive(Args)]
#[command(after_help = "Examples:
  ml text lemmas notes.txt
  ml text lemmas notes.txt --dictionary lemmas.txt --words-only --stop-words english")]
pub(crate) struct Lemmas {
    #[command(flatten)]
    documents: Documents,
    /// Your own entries, as lines of WORD LEMMA or WORD LEMMA TAG
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    #[command(flatten)]
    tagging: Tagging,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Args)]
#[command(after_help = "Examples:
  ml text entities notes.txt
  ml text entities notes.txt --model names.json --json")]
pub(crate) struct Entities {
    #[command(flatten)]
    documents: Documents,
    /// A recogniser from `ml text train entities` [default: the English one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
}

impl Tagging {
    fn tagger(&self) -> Result<Cow<'static, Tagger>> {
        Ok(match &self.model {
            Some(path) => Cow::Owned(Tagger::load(path)?),
            None => Cow::Borrowed(Tagger::english()),
        })
    }

    /// Each token of a line with a value: from `of_words` if the tokens are given, else `of_text`.
    fn annotate<'a, T>(
        &self,
        line: &'a str,
        of_words: impl Fn(&[&str]) -> Vec<T>,
        of_text: impl Fn(&'a str) -> Vec<(nlp::Span<'a>, T)>,
    ) -> Vec<(&'a str, T)> {
        if !self.pretokenized {
            return of_text(line).into_iter().map(|(token, value)| (token.text, value)).collect();
        }
        let words: Vec<_> = line.split_ascii_whitespace().collect();
        words.iter().copied().zip(of_words(&words)).collect()
    }
}

impl Tags {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let tagger = output.time("load", || self.tagging.tagger())?;
        let text = self.documents.read(output)?;
        let is_json = output.is_json();
        let found = each_line(&text, output, |line| {
            let tagged = self.tagging.annotate(
                line,
                |words| tagger.tag_words(words),
                |text| tagger.tag(text),
            );
            match is_json {
                true => tagged.into_iter().map(|(_, tag)| Cow::Borrowed(tag)).collect(),
                false => {
                    let pieces = tagged.into_iter().flat_map(|(word, tag)| [" ", word, "/", tag]);
                    vec![pieces.skip(1).collect()]
                }
            }
        });
        Ok(documents::print(output, &found, " ")?)
    }
}

impl Lemmas {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        check_inputs(
            "FILE and --dictionary",
            self.dictionary.iter().chain([&self.documents.file]),
        )?;
        let tagger = output.time("load", || self.tagging.tagger())?;
        let mut lemmatizer = output.time("load", Lemmatizer::english);
        if let Some(path) = &self.dictionary {
            lemmatizer.insert_lines(&read_text(path)?).map_err(|error| error.at(name_of(path)))?;
        }
        let text = self.documents.read(output)?;
        let found = each_line(&text, output, |line| {
            let lemmas = self.tagging.annotate(
                line,
                |words| lemmatizer.lemmas_of_words(words, &tagger),
                |text| lemmatizer.lemmas_with(text, &tagger),
            );
            let shown = |word, lemma: String| {
                if word == lemma { Cow::Borrowed(word) } else { lemma.into() }
            };
            self.selection.apply(lemmas.into_iter().map(|(word, lemma)| (word, shown(word, lemma))))
        });
        Ok(documents::print(output, &found, " ")?)
    }
}

impl Entities {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let own = output.time("load", || self.model.as_ref().map(Recognizer::load).transpose())?;
        let recognizer =
            output.time("load", || own.as_ref().unwrap_or_else(|| Recognizer::english()));
        let text = self.documents.read(output)?;
        let found = each_line(&text, output, |line| recognizer.entities(line));
        Ok(documents::print_entities(output, &found)?)
    }
}

pub(super) fn print_credits(output: &mut Output) -> anyhow::Result<()> {
    match output.is_json() {
        true => output.json(json!({ "credits": nlp::ENGLISH_CREDITS }))?,
        false => output.raw().write_all(nlp::ENGLISH_CREDITS.as_bytes())?,
    }
    Ok(())
}
