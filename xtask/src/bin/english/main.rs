//! Trains the embedded English models, and scores them on corpora that they never learn from.
//! `cargo xtask codegen --data DIR` runs it.

mod corpora;
mod forms;
mod lexicon;
mod names;
mod substitutes;
mod tags;
mod wordnet;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use ml_core::Context;
use ml_nlp::conll::Column;
use ml_nlp::{Lemmatizer, Recognizer, Tagger, Trainer};

use crate::corpora::{Corpus, Training};

const MODELS: &str = "crates/ml-nlp/models";

fn main() -> Result<()> {
    let [data, wordnet, split] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        bail!("run this through `cargo xtask codegen --data DIR`");
    };
    let (data, context) = (Path::new(data), Context::new());
    let (corpora, wordnet) = (Training::read(data)?, wordnet::WordNet::read(Path::new(wordnet))?);
    let forms = forms::inflect(&wordnet);
    let mut dictionary = lexicon::Dictionary::new(&wordnet, &forms);
    let tagged = tags::examples(&corpora, &dictionary)?;
    tags::add_grammar_words(&mut dictionary, &tagged);
    let named = names::examples(&corpora, &wordnet, &dictionary)?;
    let (lexicon, lemmas) =
        (Arc::new(dictionary.to_lexicon(&wordnet)), forms::lemma_table(&forms)?);

    let trainer = Trainer::new().learning_rate(0.15);
    let for_tags = trainer.clone().epochs(8).dropout(0.3).max_features(60_000);
    let for_names = trainer.epochs(6).lowercase(0.2).eagerness(0.3).max_features(80_000);
    let tagger = for_tags.fit_tagger_with(&tagged, lexicon.clone(), &context)?;
    let recognizer = for_names.fit_recognizer_with(&named, lexicon.clone(), &context)?;

    write("lexicon.bin", &postcard::to_allocvec(&*lexicon)?)?;
    write("lemmas.tsv", lemmas.as_bytes())?;
    write("tagger.bin", &postcard::to_allocvec(&tagger.clone().with_lexicon(Arc::default()))?)?;
    write(
        "recognizer.bin",
        &postcard::to_allocvec(&recognizer.clone().with_lexicon(Arc::default()))?,
    )?;
    print_scores(data, split, (&tagger, &lemmas, &recognizer))
}

fn write(name: &str, bytes: &[u8]) -> Result<()> {
    std::fs::write(Path::new(MODELS).join(name), bytes)?;
    println!("wrote {MODELS}/{name}: {} bytes", bytes.len());
    Ok(())
}

fn print_scores(data: &Path, split: &str, models: (&Tagger, &str, &Recognizer)) -> Result<()> {
    let ((tagger, lemmas, recognizer), mut lemmatizer) = (models, Lemmatizer::new());
    lemmatizer.insert_lines(lemmas)?;
    let ewt = Corpus::read(data, &[&format!("en_ewt-ud-{split}.conllu")])?;
    println!("EWT {split}: tags {:.4}", tagger.accuracy(&ewt.column(Column::Tags)?)?);
    let (mut n_right, mut n_words) = (0.0, 0.0);
    for example in ewt.column(Column::Number(3))? {
        let found = lemmatizer.lemmas_of_words(&example.words, tagger);
        for (found, lemma) in found.iter().zip(&example.labels) {
            n_right += f64::from(found.to_lowercase() == lemma.to_lowercase());
            n_words += 1.0;
        }
    }
    println!("EWT {split}: lemmas {:.4}", n_right / n_words);
    let uner =
        Corpus::read(data, &[&format!("uner_ewt_{split}.iob2")])?.column(Column::Entities)?;
    let uner: Vec<_> = uner.iter().map(|each| names::Sentence::new(each).to_example()).collect();
    println!("Universal NER {split}: {:.4?}", recognizer.score(&uner)?);
    Ok(())
}
