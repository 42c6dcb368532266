use ml_nlp::{Lemmatizer, Recognizer, Tagger};

#[test]
fn tags_depend_on_the_sentence() {
    let tags = |text| Tagger::english().tag(text).iter().map(|t| t.1).collect::<Vec<_>>().join(" ");
    assert_eq!(
        tags("They didn't book the flight to Oslo."),
        "PRON AUX PART VERB DET NOUN ADP PROPN PUNCT"
    );
    assert_eq!(tags("she has a very old book"), "PRON VERB DET ADV ADJ NOUN");
}

#[test]
fn lemmas_depend_on_the_sentence() {
    let lemmatizer = Lemmatizer::english();
    for (text, expected) in [
        ("ran, running and runs", "run , run and run"),
        ("ran running runs", "run run run"),
        ("running", "run"),
        ("She'd never seen it, and he'd go", "she have never see it , and he would go"),
        ("the meeting", "the meeting"),
        ("we are meeting", "we be meet"),
        ("She saw the saws, and left the leaves.", "she see the saw , and leave the leaf ."),
        ("The children weren’t happier in Paris", "the child be not happy in Paris"),
    ] {
        let lemmas: Vec<_> = lemmatizer.lemmas(text).into_iter().map(|pair| pair.1).collect();
        assert_eq!(lemmas.join(" "), expected);
    }
}

#[test]
fn lemmas_follow_a_given_tag() {
    let lemmatizer = Lemmatizer::english();
    let cases = "meeting NOUN meeting|meeting VBG meet|better ADJ good|better adv well|mice NNS mouse|\
        news NOUN news|species NOUN species|hoping VERB hope|hopping VERB hop|seed VERB seed|\
        singing VERB sing|Americans PROPN American|Jones NNP Jones|ex-wives NOUN ex-wife|\
        vlogged VERB vlog|gamifies VERB gamify|tokenizing VERB tokenize|ééed VERB ééed";
    for case in cases.split('|') {
        let [word, tag, lemma] = case.split(' ').collect::<Vec<_>>()[..] else { unreachable!() };
        assert_eq!(lemmatizer.lemma(word, tag), lemma);
    }
}

#[test]
fn entries_of_users_come_first() {
    let mut lemmatizer = Lemmatizer::english();
    lemmatizer
        .insert_lines(
            "word;lemma\r\n# mine\r\nMice, mice\r\n\r\nleft\tleft\tverb\r\nk8s Kubernetes",
        )
        .unwrap();
    let found =
        [("mice", "NOUN"), ("left", "VERB"), ("K8s", "PROPN")].map(|(w, t)| lemmatizer.lemma(w, t));
    assert_eq!(found, ["mice", "left", "Kubernetes"]);
    let message = |text| Lemmatizer::new().insert_lines(text).unwrap_err().to_string();
    assert!(message("a b\nc").starts_with("line 2: expected"));
    assert!(message("Lemma,Word").contains("must come before"));
    assert!(message("a b c").starts_with("line 1: \"c\" is no part of speech"));
}

#[test]
fn entities_have_kinds_and_byte_offsets() {
    let text = "Café talk: Dr. Maria Lopez of Acme Corp. flew to New York on 3 May 2024 at 5 pm.";
    let found = Recognizer::english().entities(text);
    assert!(found.iter().all(|entity| &text[entity.start..entity.end] == entity.text));
    assert_eq!(
        found.iter().map(|entity| (entity.text, entity.label)).collect::<Vec<_>>(),
        [
            ("Maria Lopez", "PERSON"),
            ("Acme Corp.", "ORGANIZATION"),
            ("New York", "LOCATION"),
            ("3 May 2024", "DATE"),
            ("5 pm", "TIME")
        ]
    );
}

#[test]
fn empty_foreign_and_endless_texts_are_labelled() {
    let long = format!("go {}", "z".repeat(1_000_000));
    for (text, n_tokens) in
        [("", 0), ("Привет мир 東京", 4), (&long, 2), (&"so on ".repeat(10_000), 20_000)]
    {
        assert_eq!(Lemmatizer::english().lemmas(text).len(), n_tokens);
        assert!(Recognizer::english().entities(text).len() <= 2);
    }
}

#[test]
fn the_models_stay_under_five_megabytes() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models")).unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 5_000_000);
}
