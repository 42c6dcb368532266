use std::collections::BTreeMap;

use ml_core::{Context, ErrorKind, FeatureMatrix, Precision, file};
use ml_nlp::{Analyzer, Stemmer, StopWords, Vectorizer, VectorizerModel, Vocabulary};
use proptest::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Fixture {
    train: Vec<String>,
    test: Vec<String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    settings: Vectorizer,
    terms: Vec<String>,
    places: Vec<usize>,
    values: Vec<f64>,
}

fn terms(settings: Vectorizer, documents: &[&str]) -> Vec<String> {
    settings.fit(documents).unwrap().terms().map(String::from).collect()
}

/// Enough text for several threads.
fn corpus() -> Vec<String> {
    let word = |n: usize| format!("w{}{} ", n * n % 1013, "é".repeat(n % 11));
    (0..600).map(|row| (row..row + row % 90).map(word).collect()).collect()
}

#[test]
fn weights_equal_scikit_learns_before_and_after_saving() {
    let Fixture { train, test, cases } =
        serde_json::from_str(include_str!("../fixtures/vectorizers.json")).unwrap();
    for Case { settings, terms, places, values } in cases {
        let (model, x) = settings.fit_transform(&train).unwrap();
        assert_eq!(Vec::from_iter(model.terms()), terms, "{settings:?}");
        let model: VectorizerModel = file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
        assert_eq!(model.transform(&train).unwrap(), x);
        let mut cells = [x.to_vec(), model.transform(&test).unwrap().to_vec()].concat();
        places.into_iter().zip(values).for_each(|(place, value)| cells[place] -= value);
        assert!(cells.iter().all(|gap| gap.abs() < 1e-12), "{settings:?}");
    }
}

#[test]
fn a_capped_vocabulary_does_not_depend_on_the_order_of_documents() {
    for documents in [["pear fig", "kiwi date"], ["kiwi date", "pear fig"]] {
        assert_eq!(terms(Vectorizer::new().max_features(2), &documents), ["date", "fig"]);
    }
    let documents = ["zz zz zz yy", "yy aa"];
    assert_eq!(terms(Vectorizer::new().max_features(1), &documents), ["zz"]);
    assert_eq!(terms(Vectorizer::new().max_features(1).binary(true), &documents), ["yy"]);
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    let fit = |threads: usize| -> (Vec<u8>, FeatureMatrix) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let settings = Vectorizer::new().ngram_range((1, 2)).min_df(2).max_features(5000);
        let (model, x) = pool.install(|| settings.fit_transform(&corpus())).unwrap();
        assert_eq!(pool.install(|| model.transform(&corpus())).unwrap(), x);
        (file::to_bytes(&model).unwrap(), x)
    };
    assert!(fit(1) == fit(2) && fit(1) == fit(7));
}

#[test]
fn other_scripts_give_words_or_pairs_of_characters() {
    let of = |text| terms(Vectorizer::new(), &[text]);
    assert_eq!(of("Cafe\u{301}, CAFÉ—ﬁn é"), ["café", "fin"]);
    assert_eq!(of("हिन्दी में"), ["में", "हिन्दी"]);
    assert_eq!(of("我爱北京。猫 iPhone手机"), ["iphone", "北京", "我爱", "手机", "爱北", "猫"]);
}

#[test]
fn stop_words_go_before_stems_and_pairs_are_formed() {
    let settings = Vectorizer::new()
        .stop_words(StopWords::EnglishKeepNegations)
        .stemmer(Stemmer::English)
        .ngram_range((2, 2));
    assert_eq!(terms(settings, &["This was not at all pleasing"]), ["not pleas"]);
    let tokens = terms(Vectorizer::new().analyzer(Analyzer::Token), &["Don't!"]);
    assert_eq!(tokens, ["!", "do", "n't"]);
    assert_eq!(terms(Vectorizer::new().analyzer(Analyzer::Whitespace), &["a c++"]), ["a", "c++"]);
}

#[test]
fn a_very_long_word_and_a_very_long_line_are_counted() {
    let documents = [format!("go {}", "z".repeat(1_000_000)), "go ".repeat(300_000), String::new()];
    let (_, x) = Vectorizer::counts().fit_transform(&documents).unwrap();
    assert_eq!(x.to_vec(), [1.0, 1.0, 300_000.0, 0.0, 0.0, 0.0]);
}

#[test]
fn hashing_needs_no_documents_and_can_learn_weights() {
    let model = Vectorizer::hashing(64).fit(&[""; 0]).unwrap();
    let x = model.transform_with(&["spam"], Precision::F32).unwrap();
    assert_eq!(x.view().get(0, model.column("spam").unwrap()).abs(), 1.0);
    let documents = ["aa bb", "aa"];
    let listed = Vectorizer::new().fit(&documents).unwrap();
    let hashed = Vectorizer::new().n_features(1000).fit(&documents).unwrap();
    assert_eq!(hashed.idf()[hashed.column("bb").unwrap()], listed.idf()[1]);
}

#[test]
fn mistakes_are_named() {
    let refusal = |settings: Vectorizer, text| settings.fit(&[text]).unwrap_err().to_string();
    assert!(refusal(Vectorizer::new(), "a ? b").contains("no document has a term"));
    assert!(refusal(Vectorizer::new().min_df(2), "aa").contains("lower min_df"));
    assert!(refusal(Vectorizer::new().max_df(1.5), "aa").contains("max_df"));
    assert!(refusal(Vectorizer::new().ngram_range((2, 1)), "aa").contains("ngram_range"));
    assert!(refusal(Vectorizer::hashing(8).min_df(2), "aa").contains("excludes min_df"));
    let context = Context::new();
    context.cancel();
    let cancelled = Vectorizer::new().fit_transform_with(&["aa"], Precision::F64, &context);
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
    let saved = file::to_bytes(&Vectorizer::new().fit(&["aa bb"]).unwrap()).unwrap();
    for (sound, damaged) in [("\"aa\",", ""), ("\"aa\"", "\"cc\""), ("[1.0,", "[0.0,")] {
        let json = String::from_utf8_lossy(&saved).replace(sound, damaged);
        assert!(file::from_bytes::<VectorizerModel>(json.as_bytes()).is_err(), "{json}");
    }
}

#[test]
fn a_vocabulary_numbers_the_commonest_tokens_after_its_marks() {
    let model = Vocabulary::new().max_tokens(7).fit(&["The cat, the dog,", "the ant"]).unwrap();
    let model: ml_nlp::VocabularyModel =
        file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
    assert_eq!(model.encode_all(&["the ant, THE dog", ""]), [vec![4, 6, 5, 4, 1], vec![]]);
    assert_eq!(model.encode_marked("ant"), [Vocabulary::START, 6, Vocabulary::END]);
    assert_eq!(model.decode(&[2, 4, 99, 6, 3, 4]), "the <unk> ant");
    assert_eq!((model.n_numbers(), model.number("ant"), model.number("dog")), (7, 6, 1));
    let letters = Vocabulary::new().analyzer(Analyzer::Char).fit(&["añ b"]).unwrap();
    assert_eq!(letters.decode(&letters.encode("Bañ \n a")), "bañ a");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn counts_equal_a_naive_count(text in "([abAé_1]{1,18}[ .\\x00—]{1,2}){0,30}[ab]{2,3}") {
        let lower = text.to_lowercase();
        let mut expected = BTreeMap::new();
        let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
        for word in words.filter(|word| word.chars().count() > 1) {
            *expected.entry(word).or_insert(0.0) += 1.0;
        }
        let (model, x) = Vectorizer::counts().fit_transform(&[&text]).unwrap();
        let counted = model.terms().zip(x.to_vec());
        prop_assert_eq!(Vec::from_iter(counted), Vec::from_iter(expected));
    }

    #[test]
    fn fitting_and_transforming_agree_on_any_text(text in "\\PC{0,40}", which in 0..5usize) {
        use Analyzer::*;
        let analyzer = [Word, Token, Whitespace, Char, CharWb][which];
        let documents = [&text, "some words"];
        let settings = Vectorizer::new().analyzer(analyzer).ngram_range((1, 3));
        let (model, x) = settings.fit_transform(&documents).unwrap();
        prop_assert_eq!(model.transform(&documents).unwrap(), x);
    }
}
