//! `ml text tokens`, `sentences` and `stems`, which need no model.

use std::borrow::Cow;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ml_pipeline::nlp::{self, Normalizer, Stemmer, StopWords};
use rayon::prelude::*;

use super::read_text_in;
use crate::output::{Output, documents, progress};

/// A file of one document a line.
#[derive(Args)]
pub(super) struct Documents {
    /// One document a line, or - for standard input
    pub(super) file: PathBuf,
    /// The text's encoding, as windows-1250 [default: found from the bytes]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

/// Which tokens to print, and in what runs.
#[derive(Args)]
pub(super) struct Selection {
    /// Leave out punctuation and symbols
    #[arg(long)]
    words_only: bool,
    /// Leave out common words
    #[arg(long, value_name = "LIST", default_value = "none")]
    stop_words: StopList,
    /// Print each run of N tokens, joined by _
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=16))]
    ngrams: u8,
}

#[derive(Clone, Copy, ValueEnum)]
enum StopList {
    None,
    English,
    EnglishKeepNegations,
}

#[derive(Args)]
#[command(after_help = "Examples:
  ml text tokens notes.txt
  ml text tokens notes.txt --lowercase --words-only --stop-words english --ngrams 2")]
pub(crate) struct Tokens {
    #[command(flatten)]
    documents: Documents,
    /// Normalise the tokens, and put them in lower case
    #[arg(long)]
    lowercase: bool,
    /// Normalise the tokens, and drop their accents
    #[arg(long)]
    strip_accents: bool,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Args)]
#[command(after_help = "Example:\n  ml text sentences notes.txt")]
pub(crate) struct Sentences {
    #[command(flatten)]
    documents: Documents,
}

#[derive(Args)]
#[command(after_help = "Examples:
  ml text stems notes.txt
  ml text stems notes.txt --stemmer porter --words-only")]
pub(crate) struct Stems {
    #[command(flatten)]
    documents: Documents,
    /// porter, or a language for its Snowball stemmer
    #[arg(long, value_name = "NAME", default_value = "english", visible_alias = "algorithm")]
    stemmer: Stemmer,
    /// Take each line's tokens as they stand between spaces
    #[arg(long, visible_alias = "pretokenised")]
    pretokenized: bool,
    #[command(flatten)]
    selection: Selection,
}

impl Documents {
    pub(super) fn read(&self, output: &mut Output) -> ml_pipeline::Result<String> {
        output.time("read", || read_text_in(&self.file, self.encoding.as_deref()))
    }
}

/// What `work` makes of each line, on all threads.
pub(super) fn each_line<'a, T: Send>(
    text: &'a str,
    output: &mut Output,
    work: impl Fn(&'a str) -> T + Sync + Send,
) -> Vec<T> {
    let lines: Vec<_> = text.lines().collect();
    output.time("predict", || {
        progress::show("working", |_| lines.into_par_iter().map(work).collect())
    })
}

impl Selection {
    /// Chooses among tokens, each of which comes with what is to be printed for it.
    pub(super) fn apply<'a>(
        &self,
        tokens: impl Iterator<Item = (&'a str, Cow<'a, str>)>,
    ) -> Vec<Cow<'a, str>> {
        let stop_words = match self.stop_words {
            StopList::None => None,
            StopList::English => Some(StopWords::English),
            StopList::EnglishKeepNegations => Some(StopWords::EnglishKeepNegations),
        };
        let is_wanted = |text| {
            (!self.words_only || nlp::Span { text, start: 0 }.is_word())
                && !stop_words
                    .as_ref()
                    .is_some_and(|list| list.contains(&Normalizer::new().apply(text)))
        };
        let kept: Vec<_> = tokens.filter(|token| is_wanted(token.0)).map(|token| token.1).collect();
        match usize::from(self.ngrams) {
            1 => kept,
            size => nlp::ngrams(&kept, size..=size).map(|run| run.join("_").into()).collect(),
        }
    }
}

impl Tokens {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let text = self.documents.read(output)?;
        let normalizer = (self.lowercase || self.strip_accents)
            .then(|| Normalizer::new().lowercase(self.lowercase).strip_accents(self.strip_accents));
        let shown = |token| normalizer.as_ref().map_or(Cow::Borrowed(token), |n| n.apply(token));
        let found = each_line(&text, output, |line| {
            self.selection.apply(nlp::tokens(line).map(|token| (token.text, shown(token.text))))
        });
        Ok(documents::print(output, &found, " ")?)
    }
}

impl Sentences {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let text = self.documents.read(output)?;
        let found = each_line(&text, output, |line| nlp::sentences(line).map(|s| s.text).collect());
        Ok(documents::print(output, &found, "\n")?)
    }
}

impl Stems {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let text = self.documents.read(output)?;
        let stem = |token| match Normalizer::new().apply(token) {
            Cow::Borrowed(word) => self.stemmer.stem(word),
            Cow::Owned(word) => self.stemmer.stem(&word).into_owned().into(),
        };
        let found = each_line(&text, output, |line| {
            let tokens: Vec<_> = match self.pretokenized {
                true => line.split_ascii_whitespace().collect(),
                false => nlp::tokens(line).map(|token| token.text).collect(),
            };
            self.selection.apply(tokens.into_iter().map(|token| (token, stem(token))))
        });
        Ok(documents::print(output, &found, " ")?)
    }
}
