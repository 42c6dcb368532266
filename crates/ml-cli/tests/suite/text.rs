use serde_json::json;

use crate::Folder;

#[test]
fn a_spam_filter_is_trained_shown_saved_and_run() {
    let folder = Folder::new();
    let train = "train messages.csv --target label --text text --model naive-bayes";
    let report = folder.ml(&format!("{train} --out spam.json --refit"));
    assert!(report.contains("for spam") && report.contains("claim"), "{report}");
    let (_, out, _) = folder.run("predict spam.json -", "id,text\n1,WIN a prize\n2,lunch?\n3,\n");
    assert_eq!(out, "prediction\nspam\nham\nham\n");
    let pairs = folder.json(&format!("{train} --set text.ngram_range=2,2 --test messages.csv"));
    assert_eq!(pairs["words"][1]["terms"][0][0], "to claim");
}

#[test]
fn free_text_without_the_flag_gets_a_notice() {
    let folder = Folder::new();
    let rows = folder.read("messages.csv").replace("ham,", "1,ham,").replace("spam,", "2,spam,");
    folder.write("more.csv", &format!("n,{rows}"));
    let (code, _, err) = folder.run("train more.csv --target label", "");
    assert!(code == 0 && err.contains("--text"), "{err}");
}

#[test]
fn text_is_clustered_reduced_and_scored() {
    let folder = Folder::new();
    let flags = "messages.csv --text text";
    let found = folder.json(&format!("cluster {flags} --truth label --set n_clusters=6"));
    assert!(found["agreement"]["purity"].as_f64().unwrap() > 0.85);
    assert!(folder.ml(&format!("reduce {flags} --drop label --model svd")).contains("text:"));
    folder.ml(&format!("outliers {flags} --out usual.json"));
    assert_eq!(folder.ml("predict usual.json messages.csv").lines().count(), 91);
}

#[test]
fn tfidf_counts_and_writes_its_cells() {
    let folder = Folder::new();
    folder.write("notes.csv", "note,n\n=1+1 b b,1\n,oops\nb,3\n");
    let counts = "--set analyzer=whitespace --set use_idf=false --set norm=none";
    let found = folder.json(&format!("text tfidf notes.csv --text note {counts} --out cells.csv"));
    assert_eq!([&found["n_documents"], &found["n_terms"], &found["nnz"]], [3, 2, 3]);
    let expected = "row,column,term,weight\n0,0,'=1+1,1.0\n0,1,b,2.0\n2,1,b,1.0\n";
    assert_eq!(folder.read("cells.csv"), expected);
}

#[test]
fn rules_answer_lines_or_a_column() {
    let folder = Folder::new();
    folder.write("desk.rules", "# replies\nprize, won => spam\n/at (\\d)/ => See you at {1}\n");
    let (_, out, err) = folder.run("text rules desk.rules -", "I WON\n\nmeet at 6");
    assert_eq!(out, "prediction,line,rule\nspam,2,\"prize, won\"\n,,\nSee you at 6,3,/at (\\d)/\n");
    assert!(err.contains("1 of 3"));
    let found = folder.json("text rules desk.rules messages.csv --text text");
    let spam = json!({ "prediction": "spam", "line": 2, "rule": "prize, won" });
    assert!(found["documents"].as_array().unwrap().contains(&spam));
    let (code, _, err) = folder.run("text rules messages.csv -", "");
    assert!(code == 1 && err.contains("messages.csv: line 1"), "{err}");
}

#[test]
fn rules_read_lines_in_the_encoding_that_is_given() {
    let folder = Folder::new();
    folder.write("desk.rules", "да => yes\n* => other\n");
    std::fs::write(folder.path("lines.txt"), b"\xd4\xd0\n").unwrap();
    let answers = folder.ml("text rules desk.rules lines.txt --encoding iso-8859-5");
    assert_eq!(answers, "prediction,line,rule\nyes,1,да\n");
}

/// A tenth of a second of a sine, as a WAV file of 8 bits at 8,000 Hz.
fn tone(hertz: usize) -> Vec<u8> {
    let numbers = |numbers: &[u32]| Vec::from_iter(numbers.iter().flat_map(|n| n.to_le_bytes()));
    let format = numbers(&[16, 0x1_0001, 8000, 8000, 0x8_0001]);
    let header = [b"RIFF", &*numbers(&[836]), b"WAVEfmt ", &format, b"data", &numbers(&[800])];
    let phase = |at: usize| std::f64::consts::TAU * (hertz * at) as f64 / 8000.0;
    header
        .concat()
        .into_iter()
        .chain((0..800).map(|at| (128.0 + 99.0 * phase(at).sin()) as u8))
        .collect()
}

#[test]
fn folders_of_sounds_become_a_table_to_train_on() {
    let folder = Folder::new();
    for (name, lowest) in [("low", 200), ("high", 2000)] {
        std::fs::create_dir(folder.path(name)).unwrap();
        for step in 0..10 {
            std::fs::write(folder.path(&format!("{name}/{step}.wav")), tone(lowest + 10 * step))
                .unwrap();
        }
    }
    folder.ml("text audio low high --out sounds.csv");
    assert_eq!(folder.json("train sounds.csv --target folder")["metrics"]["accuracy"], 1.0);
    let spectrum = folder.json("text audio low/0.wav --show spectrum");
    assert!((spectrum["rows"][20][1].as_f64().unwrap() - 99.0 / 128.0).abs() < 0.01);
    assert_eq!(folder.ml("text audio low/0.wav --show spectrogram").lines().count(), 9);
    assert!(folder.run("text audio messages.csv", "").2.contains("WAV"));
}

#[test]
fn a_sequence_model_keeps_numbers_as_they_are_written() {
    let folder = Folder::new();
    let rows = (0..200).map(|n| format!("{n:03}\t={:03}\n", n % 10));
    folder.write("pairs.tsv", &format!("code\tlast\n{}", String::from_iter(rows)));
    let small = "--set hidden_size=32 --set embedding_size=16 --set learning_rate=0.02";
    let found = folder
        .json(&format!("seq2seq pairs.tsv --target last {small} --out last.json --report r.html"));
    assert!(folder.read("r.html").contains("writes “last” exactly right in 100%"));
    assert_eq!(
        found["metrics"],
        json!({ "accuracy": 1.0, "token_error_rate": 0.0, "units": "characters" })
    );
    let (_, out, _) = folder.run("predict last.json - --keep code", "code\n007\n");
    assert_eq!(out, "code,prediction\n007,'=007\n");
    assert_eq!(folder.json("predict last.json pairs.tsv")["predictions"][13], "=003");
    assert!(folder.ml("describe last.json").contains("code, as characters"));
    assert_eq!(folder.run("predict last.json pairs.tsv --proba", "").0, 1);
    assert!(
        folder.run("train pairs.tsv --target last --model seq2seq", "").2.contains("ml seq2seq")
    );
}
