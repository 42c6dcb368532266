//! Any text has tokens, sentences, dates and entities that lie in it, in order; and is a file of
//! rules or of CoNLL, or an error.

#![no_main]

use std::sync::LazyLock;

use ml_nlp::conll::{self, Column};
use ml_nlp::{Lemmatizer, Normalizer, Recognizer, Rules, Stemmer, Vectorizer};

static LEMMATIZER: LazyLock<Lemmatizer> = LazyLock::new(Lemmatizer::english);

fn check<'a>(text: &str, spans: impl IntoIterator<Item = (usize, &'a str)>) {
    let mut end = 0;
    for (start, span) in spans {
        assert!(start >= end && !span.is_empty());
        end = start + span.len();
        assert_eq!(&text[start..end], span);
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    check(text, ml_nlp::tokens(text).map(|token| (token.start, token.text)));
    check(text, ml_nlp::sentences(text).map(|sentence| (sentence.start, sentence.text)));
    check(text, Recognizer::english().entities(text).iter().map(|one| (one.start, one.text)));
    check(text, LEMMATIZER.lemmas(text).iter().map(|(one, _)| (one.start, one.text)));
    for token in ml_nlp::tokens(&Normalizer::new().apply(text)) {
        Stemmer::English.stem(token.text);
    }
    let _ = Vectorizer::new().fit_transform(&[text]);
    let _ = conll::parse(text, Column::Entities);
    if let Ok(rules) = text.parse::<Rules>() {
        rules.apply(text);
    }
});
