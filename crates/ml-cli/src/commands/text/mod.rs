//! `ml text`: its subcommands, and how they read a file of text.

mod annotate;
mod audio;
mod rules;
mod tfidf;
mod train;
mod words;

use std::path::Path;

use ml_pipeline::data::Schema;
use ml_pipeline::{Reader, Result};

use crate::files::is_stdin;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Text {
    /// Split each line into words, numbers, addresses and marks
    Tokens(words::Tokens),
    /// Split each line into sentences
    Sentences(words::Sentences),
    /// Cut the endings off each line's words
    Stems(words::Stems),
    /// Give each word's dictionary form
    Lemmas(annotate::Lemmas),
    /// Give each word's part of speech
    Tags(annotate::Tags),
    /// Find people, places, organisations, dates and times
    Entities(annotate::Entities),
    /// Train a tagger or an entity recogniser on CoNLL or CoNLL-U files
    Train(train::Train),
    /// Print the sources and licences of the English models
    #[command(after_help = "Example:\n  ml text credits")]
    Credits,
    /// Turn a text column into TF-IDF weights, counts or hashed counts
    Tfidf(tfidf::Tfidf),
    /// Label or answer each document by handwritten rules
    Rules(rules::Rules),
    /// Turn WAV files into features, a spectrogram or a spectrum
    Audio(audio::Audio),
}

impl Text {
    pub(crate) fn run(self, output: &mut Output) -> anyhow::Result<()> {
        match self {
            Self::Tokens(command) => command.run(output),
            Self::Sentences(command) => command.run(output),
            Self::Stems(command) => command.run(output),
            Self::Lemmas(command) => command.run(output),
            Self::Tags(command) => command.run(output),
            Self::Entities(command) => command.run(output),
            Self::Train(command) => command.run(output),
            Self::Credits => annotate::print_credits(output),
            Self::Tfidf(command) => command.run(output),
            Self::Rules(command) => command.run(output),
            Self::Audio(command) => command.run(output),
        }
    }
}

/// A reader of one column of text, which passes over the others.
fn column_reader(name: &str) -> Reader {
    Reader::new().schema(&Schema::learn([]).with_text([name]))
}

/// Reads a file, or standard input for `-`, gzipped or not and in any encoding.
fn read_text(path: &Path) -> Result<String> {
    read_text_in(path, None)
}

/// As [`read_text`], in the encoding that `--encoding` gives.
fn read_text_in(path: &Path, encoding: Option<&str>) -> Result<String> {
    let reader = Reader::new().encoding(encoding);
    match is_stdin(path) {
        true => reader.read_text_from(std::io::stdin().lock(), "standard input"),
        false => reader.read_text(path),
    }
}
