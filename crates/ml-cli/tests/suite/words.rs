use serde_json::json;

use crate::Folder;

fn folder(text: &str) -> Folder {
    let folder = Folder::new();
    folder.write("notes.txt", text);
    folder
}

#[test]
fn each_line_is_a_document_even_if_it_is_empty() {
    let folder = folder("\u{feff}It isn't Running. Stop!\r\n\r\nponies\r\n");
    let documents =
        |command: &str| folder.json(&format!("text {command} notes.txt"))["documents"].take();
    assert_eq!(
        documents("tokens"),
        json!([["It", "is", "n't", "Running", ".", "Stop", "!"], [], ["ponies"]])
    );
    assert_eq!(documents("sentences"), json!([["It isn't Running.", "Stop!"], [], ["ponies"]]));
    let stems = "text stems notes.txt --words-only --stop-words english-keep-negations";
    assert_eq!(folder.ml(stems), "n't run stop\n\nponi\n");
    assert_eq!(folder.run("text tokens - --lowercase --ngrams 2", "A B C").1, "a_b b_c\n");
}

#[test]
fn printed_text_runs_in_no_terminal_or_spreadsheet() {
    let folder = folder("=1+1,@SUM(A1);\"-x \x1b[2J\x07\ty");
    assert_eq!(folder.ml("text sentences notes.txt"), "'=1+1,'@SUM(A1);\"'-x  [2J  y\n");
}

const CONLL: &str =
    "Take VERB O\naspirin NOUN B-DRUG\n\nTake VERB O\nfolic ADJ B-DRUG\nacid NOUN I-DRUG\n";

#[test]
fn the_commands_of_the_page_on_words_run() {
    let folder = folder("Take heparin\n");
    [("lemmas.txt", "heparin drug"), ("train.conll", CONLL), ("test.conll", CONLL)]
        .into_iter()
        .for_each(|(name, text)| folder.write(name, text));
    let commands = include_str!("../../../../docs/words.md")
        .lines()
        .filter_map(|line| line.strip_prefix("ml "));
    let printed: Vec<_> = commands.map(|command| folder.ml(command)).collect();
    assert_eq!(printed[2], "take drug\n");
    assert_eq!(printed[7], "line,label,text,start,end\n1,DRUG,heparin,5,12\n");
    assert_eq!(folder.ml("text tags notes.txt --model tagger.json"), "Take/VERB heparin/NOUN\n");
    assert!(folder.ml("text credits").contains("Princeton University"));
}

#[test]
fn tags_lemmas_and_entities_come_as_json() {
    let folder = folder("\nWe met Zoë Smith today.\n");
    let second =
        |command: &str| folder.json(&format!("text {command} notes.txt"))["documents"][1].take();
    assert_eq!(second("tags"), json!(["PRON", "VERB", "PROPN", "PROPN", "NOUN", "PUNCT"]));
    assert_eq!(second("lemmas"), json!(["we", "meet", "Zoë", "Smith", "today", "."]));
    assert_eq!(second("tags --pretokenized").as_array().unwrap().len(), 5);
    let entities = json!([
        {"text": "Zoë Smith", "label": "PERSON", "start": 7, "end": 17},
        {"text": "today", "label": "DATE", "start": 18, "end": 23},
    ]);
    assert_eq!(second("entities"), entities);
}

#[test]
fn training_scores_and_names_what_is_wrong() {
    let folder = folder("Take O\naspirin\n");
    folder.write("a.conll", CONLL);
    let summary = folder.json("text train entities a.conll --test a.conll --out m.json");
    assert_eq!((&summary["labels"], &summary["metrics"]["f1"]), (&json!(["DRUG"]), &json!(1.0)));
    for (arguments, code, message) in [
        ("train entities notes.txt --out n.json", 1, "notes.txt: lines 1 and 2 differ"),
        ("train tags a.conll --out a.conll", 2, "is an input"),
        ("train tags a.conll --out n.json --set epoch=3", 2, "`epochs`"),
        ("train tags - --test -", 2, "only one of FILES and --test can be standard input"),
        ("lemmas - --dictionary -", 2, "only one of FILE and --dictionary can be standard input"),
        ("audio - -", 2, "only one of FILES can be standard input"),
        ("tags notes.txt --model m.json", 1, "expected a tagger"),
    ] {
        let (found, _, error) = folder.run(&format!("text {arguments}"), "");
        assert!(found == code && error.contains(message), "{arguments}: {found} {error}");
    }
}
