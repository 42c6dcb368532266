use serde_json::json;

use crate::Folder;

const PENGUINS: &str = "train penguins.csv --target species --set n_estimators=20";

#[test]
fn json_has_the_promised_keys() {
    let folder = Folder::new();
    let report = folder.json(&format!("{PENGUINS} --set oob_score=true"));
    assert_eq!([&report["task"], &report["model"]], ["classification", "forest"]);
    assert_eq!([&report["rows"]["train"], &report["rows"]["test"]], [275, 69]);
    assert_eq!(report["classes"], json!(["Adelie", "Chinstrap", "Gentoo"]));
    assert_eq!((&report["features"][0], &report["converged"]), (&json!("island"), &json!(true)));
    let confusion: Vec<Vec<u64>> =
        serde_json::from_value(report["metrics"]["confusion"].clone()).unwrap();
    assert_eq!(
        report["metrics"]["accuracy"],
        (0..3).map(|c| confusion[c][c]).sum::<u64>() as f64 / 69.0
    );
    let numbers = [
        "/metrics/log_loss",
        "/metrics/roc_auc",
        "/oob_score",
        "/seconds/read",
        "/seconds/prepare",
        "/seconds/fit",
        "/seconds/predict",
    ];
    assert!(numbers.iter().all(|key| report.pointer(key).unwrap().as_f64().unwrap() > 0.0));

    folder.write("flat.csv", "x,y\n1,0.1\n2,0.1\n");
    let report = folder.json("train flat.csv --target y --test-size 0");
    assert_eq!((&report["task"], &report["metrics"]["r2"]), (&json!("regression"), &json!(null)));
    assert!(
        report["metrics"]["rmse"].as_f64().unwrap() < 1e-12 && report["metrics"]["mae"].is_number()
    );
}

#[test]
fn the_file_depends_on_the_seed_and_not_on_threads() {
    let folder = Folder::new();
    let saved = |flags: &str| {
        folder.ml(&format!("{PENGUINS} --out m.json {flags}"));
        folder.read("m.json")
    };
    assert!(saved("--threads 1") == saved("--threads 7"));
    assert!(saved("--seed 1") != saved(""));
}

#[test]
fn refitting_scores_on_the_split_and_saves_a_model_of_all_rows() {
    let folder = Folder::new();
    folder.write("a.csv", "x,y\n1,0\n2,1\n1,0\n");
    folder.write("b.csv", "y,x\n2,3\n");
    let report =
        folder.json("train a.csv --test b.csv --target y --model tree --out m.json --refit");
    assert_eq!(report["metrics"]["accuracy"], 0.0);
    assert_eq!(folder.ml("predict m.json b.csv"), "prediction\n2\n");
}

#[test]
fn test_rows_teach_nothing() {
    let folder = Folder::new();
    let saved = |test: &str| {
        folder.write("test.csv", &format!("age,city,plan\n{test}\n"));
        folder
            .ml("train customers.csv --test test.csv --target plan --scale standard --out m.json");
        folder.read("m.json")
    };
    assert!(saved("30,Lyon,basic") == saved("9000,Oslo,gold"));
}

#[test]
fn notices_go_to_standard_error() {
    let file = "id,x,y\n1,1,a\n2,1,a\n3,2,b\n4,2,b\n5,2,\n";
    let (code, out, err) = Folder::new()
        .run("train - --target y --model tree --test-size 0 --skip-missing-target", file);
    assert_eq!(code, 0);
    assert!(
        err.contains("left out 1 row without a target")
            && err.contains("\"id\", which looks like an identifier")
    );
    assert!(out.contains("x <= 1.5: a") && !out.contains("note"), "{out}");
}

#[test]
fn bad_input_gets_one_sentence_and_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("m.json", "precious");
    folder.write("ragged.csv", "x,y\n1,a\n2\n");
    folder.write("empty.csv", "");
    for (arguments, expected_code, cause) in [
        ("ragged.csv --target y", 1, "ragged.csv: line 3"),
        ("empty.csv --target y", 1, "empty.csv: the file is empty"),
        ("absent.csv --target y", 1, "cannot read absent.csv"),
        ("penguins.csv --target kind", 1, "no column \"kind\"; the columns are \"species\""),
        ("penguins.csv --target species --drop yaer", 1, "no column \"yaer\""),
        ("penguins.csv --target sex", 1, "line 5, column \"sex\": the target is missing"),
        ("penguins.csv --target species --task regression", 1, "line 2, column \"species\""),
        (
            "penguins.csv --target species --test customers.csv",
            1,
            "customers.csv: there is no column",
        ),
        ("penguins.csv --target species --set trees=3", 2, "n_estimators"),
        ("penguins.csv --target species --set n_estimators=0", 2, "n_estimators must be"),
        ("penguins.csv --target species --model magic", 2, "the models are"),
        ("m.json --target species", 2, "is an input"),
    ] {
        let (code, out, err) = folder.run(&format!("train {arguments} --out m.json --json"), "");
        assert_eq!(
            (code, out.as_str(), err.lines().count()),
            (expected_code, "", 1),
            "{arguments}: {err}"
        );
        assert!(err.contains(cause), "{err}");
        assert_eq!(folder.read("m.json"), "precious");
    }
    assert_eq!(folder.run("train penguins.csv --target species --test-size 1", "").0, 2);
}
