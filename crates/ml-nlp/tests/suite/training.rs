use std::sync::Arc;

use ml_core::{Context, ErrorKind, file};
use ml_nlp::{Example, Facts, Lexicon, Recognizer, Tagger, Trainer};

fn example(text: &str) -> Example {
    text.split(' ').map(|pair| pair.split_once('/').unwrap_or((pair, "O"))).collect()
}

fn german() -> Vec<Example> {
    let sentences = [
        "der/D Hund/N bellt/V",
        "die/D Katze/N rennt/V",
        "Vögel/N essen/V",
        "das/D Essen/N dampft/V",
    ];
    sentences.map(example).into()
}

fn drugs() -> Vec<Example> {
    let drugs =
        ["aspirin/B-DRUG", "folic/B-DRUG acid/I-DRUG", "insulin/S-DRUG", "cod/I-DRUG oil/I-DRUG"];
    let frames = |drug| [format!("take {drug} daily"), format!("we gave {drug} to her")];
    drugs.into_iter().flat_map(frames).map(|text| example(&text)).collect()
}

#[test]
fn a_tagger_learns_another_language_and_tags_new_words() {
    let tagger = Trainer::new().fit_tagger(&german()).unwrap();
    assert_eq!(tagger.accuracy(&german()).unwrap(), 1.0);
    assert_eq!(tagger.tag_words(&["die", "Maus", "piept"]), ["D", "N", "V"]);
    assert!(tagger.tag("").is_empty() && tagger.tag_words(&[""; 0]).is_empty());
    assert_eq!(
        tagger.tag_words(&["die", "Maus", "piept"].repeat(20_000))[59_997..],
        ["D", "N", "V"]
    );
}

#[test]
fn a_choice_of_labels_is_settled_by_the_other_examples() {
    let mut examples = german();
    examples.push([("ein", "D N"), ("Hund", ""), ("bellt", "V")].into_iter().collect());
    assert_eq!(
        Trainer::new().fit_tagger(&examples).unwrap().tag_words(&["ein", "Hund"]),
        ["D", "N"]
    );
}

#[test]
fn a_lexicon_carries_over_to_words_that_were_not_seen() {
    let mut lexicon = Lexicon::new();
    for (words, classes) in [(["aa", "bb", "cc"], 1), (["dd", "ee", "ff"], 2)] {
        words.iter().for_each(|word| lexicon.insert(word, Facts { classes, ..Facts::default() }));
    }
    let examples = ["aa/X", "bb/X", "dd/Y", "ee/Y"].map(example);
    let tagger =
        Trainer::new().fit_tagger_with(&examples, Arc::new(lexicon), &Context::new()).unwrap();
    let tagger: Tagger = file::from_bytes(&file::to_bytes(&tagger).unwrap()).unwrap();
    assert_eq!([tagger.tag_words(&["CC"]), tagger.tag_words(&["FF"])], [["X"], ["Y"]]);
}

#[test]
fn a_recognizer_learns_new_kinds_and_adds_the_dates() {
    let recognizer = Trainer::new().fit_recognizer(&drugs()).unwrap();
    let found = recognizer.entities("take heparin daily\n\ntoday");
    let found: Vec<_> = found.iter().map(|e| (e.text, e.label, e.start, e.end)).collect();
    assert_eq!(found, [("heparin", "DRUG", 5, 12), ("today", "DATE", 20, 25)]);
    let test = ["take folic/B-DRUG acid/I-DRUG daily/B-DRUG", "take aspirin/B-DRUG daily/B-X"];
    let scores = recognizer.score(&test.map(example)).unwrap();
    assert_eq!((scores.precision, scores.recall, scores.f1), (Some(1.0), 0.5, 2.0 / 3.0));
}

#[test]
fn every_scheme_of_labels_gives_the_same_entities() {
    for text in
        ["a/B-X b/I-X c/B-X d e/B-Y", "a/I-X b/I-X c/B-X d e/I-Y", "a/B-X b/L-X c/U-X d e/S-Y"]
    {
        assert_eq!(example(text).entities(), [(0..2, "X"), (2..3, "X"), (4..5, "Y")]);
    }
}

#[test]
fn a_seed_gives_one_file_and_a_damaged_one_is_refused() {
    let saved = || file::to_bytes(&Trainer::new().fit_recognizer(&drugs()).unwrap()).unwrap();
    let json = String::from_utf8(saved()).unwrap();
    assert_eq!(json.as_bytes(), saved());
    let loaded: Recognizer = file::from_bytes(json.as_bytes()).unwrap();
    assert_eq!(file::to_bytes(&loaded).unwrap(), json.as_bytes());
    for (sound, damaged) in [
        ("\"weights\":[", "\"weights\":[1,"),
        ("\"transitions\":[", "\"transitions\":[1,"),
        ("\"labels\":[", "\"labels\":[\"Z\","),
        ("word-2", "word-3"),
    ] {
        let error =
            file::from_bytes::<Recognizer>(json.replace(sound, damaged).as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::ModelFile);
    }
}

#[test]
fn bad_examples_and_settings_are_refused() {
    let kind =
        |trainer: Trainer, examples: &[Example]| trainer.fit_tagger(examples).unwrap_err().kind();
    assert_eq!(kind(Trainer::new(), &[]), ErrorKind::Data);
    assert_eq!(kind(Trainer::new().dropout(f64::NAN), &german()), ErrorKind::Setting);
    assert_eq!(
        kind(Trainer::new(), &[Example { words: vec!["a".into()], labels: vec![] }]),
        ErrorKind::Shape
    );
    assert_eq!(
        kind(Trainer::new(), &[(0..600).map(|n| ("a", n.to_string())).collect()]),
        ErrorKind::Limit
    );
    assert!(
        Trainer::new().fit_recognizer(&german()).unwrap_err().to_string().contains("\"D\" is no")
    );
    let context = Context::new();
    context.cancel();
    let cancelled = Trainer::new().fit_tagger_with(&german(), Arc::default(), &context);
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn the_wildest_settings_still_fit() {
    let mut examples = german();
    examples.push(example("der/V Hund/D bellt/N"));
    let trainer = Trainer::new().learning_rate(10.0).epochs(200).dropout(0.9);
    assert!(trainer.fit_tagger(&examples).unwrap().accuracy(&german()).unwrap() > 0.5);
}

/// A change to the attributes or their hashes would lose this model's features.
#[test]
fn a_model_file_of_version_1_gives_the_same_tags() {
    let tagger: Tagger = file::from_bytes(include_bytes!("../fixtures/tagger-1.json")).unwrap();
    let words = ["Vögel", "U.S.", "x-1", "ab", "ba", "abc"];
    assert_eq!(words.map(|word| tagger.tag_words(&[word])[0]), ["A", "B", "C", "D", "E", "F"]);
}
