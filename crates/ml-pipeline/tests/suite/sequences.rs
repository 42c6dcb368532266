use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;
use ml_pipeline::{LeftOut, SequenceModel, SequencePipeline, SequenceScores, TextUnits};

fn small() -> Seq2Seq {
    Seq2Seq::new().embedding_size(16).hidden_size(32).dropout(0.0).learning_rate(0.02)
}

fn pairs(sources: Vec<String>, targets: Vec<String>) -> Table {
    Table::new([Column::text("from", sources), Column::text("to", targets)]).unwrap()
}

#[test]
fn letters_are_learnt_as_words_and_keep_their_exact_spelling() {
    let letters = |n: usize| [n % 7, n / 7 % 7, n / 49];
    let names = ["Aʰ", "Be", "Ce", "De", "E²", "Ef", "Ge"];
    let source = |n| String::from_iter(letters(n).map(|at| char::from(b'a' + at as u8)));
    let target = |n| letters(n).map(|at| names[at]).join(" ");
    let table = pairs((0..343).map(source).collect(), (0..343).map(target).collect());
    let (train, test) = table.split(Split::test(0.1)).unwrap();
    let model = SequencePipeline::new("to", small()).fit(&train).unwrap();
    let model: SequenceModel = file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
    assert_eq!(model.units(), [TextUnits::Characters, TextUnits::Words]);
    assert!(model.evaluate(&test).unwrap().accuracy > 0.9);
    assert_eq!(model.predict_text("AEg").unwrap(), "Aʰ E² Ge");
    assert!(model.predict_text("").is_ok() && model.predict_text("✓").is_ok());
}

#[test]
fn dates_are_spelled_out_and_a_long_row_is_named() {
    let dates = Vec::from_iter((0..60).map(|n| format!("{} May 20{}", 10 + n % 5, 10 + n % 3)));
    let pipeline = SequencePipeline::new("to", small().epochs(1));
    let model = pipeline.fit(&pairs(dates.clone(), dates)).unwrap();
    assert_eq!(model.units(), [TextUnits::Characters; 2]);
    let long = pairs(vec!["1".into(), "1".repeat(600)], vec!["a".into(); 2]);
    let message = model.predict(&long).unwrap_err().to_string();
    assert!(message.starts_with("row 1, column \"from\": 600 characters"), "{message}");
    let wide = SequencePipeline::new("species", small()).fit(&ml_pipeline::data::penguins());
    assert!(wide.unwrap_err().to_string().contains("--source"));
}

#[test]
fn the_error_rate_counts_edits_over_true_tokens() {
    let predicted = ["sitting".into(), "é  b".into()];
    let scores = |units| SequenceScores::new(&["kitten", "é b"], &predicted, units).unwrap();
    assert_eq!(scores(TextUnits::Characters).token_error_rate, Some(3.0 / 9.0));
    assert_eq!(scores(TextUnits::Words).token_error_rate, Some(1.0 / 3.0));
    assert_eq!(scores(TextUnits::Words).accuracy, 0.5);
}

#[test]
fn the_text_cnn_reads_the_order_of_words_and_no_other_column() {
    let notes = (0..80).map(|row| ["dog bites man", "man bites dog"][row % 2]);
    let table = Table::new([
        Column::text("note", notes),
        Column::numbers("size", Vec::from_iter((0..80).map(f64::from))),
        Column::text("news", (0..80).map(|row| ["no", "yes"][row % 2])),
    ])
    .unwrap();
    let network = TextCnnClassifier::new().embedding_size(16).n_filters(16).learning_rate(0.01);
    let pipeline = Pipeline::classify("news", network.clone());
    assert!(pipeline.fit(&table).unwrap_err().to_string().contains("--text"));
    let pipeline = pipeline.text(["note"]).set("text.max_tokens", "100").unwrap();
    assert_eq!(pipeline.prepare(&table).unwrap().left_out(), [LeftOut::NotText("size".into())]);
    let model = pipeline.fit(&table).unwrap();
    let model: TableModel = file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
    assert_eq!(model.evaluate(&table).unwrap().score(), Some(1.0));
    let label = |note: &str| model.predict_record(&[("note", note.into())]).unwrap().to_string();
    assert_eq!(label("Man bites DOG"), "yes");
    assert!(!label(&"dog ".repeat(11_000)).is_empty() && !label("").is_empty());
    let bagging = BaggingClassifier::new(ClassMember::of(network));
    let refusal = Pipeline::classify("news", bagging).text(["note"]).fit(&table).unwrap_err();
    assert!(refusal.to_string().contains("member"));
}
