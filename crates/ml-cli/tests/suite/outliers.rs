use crate::Folder;

/// A lattice, and one row far from it in a column of small units.
fn with_planted_row() -> Folder {
    let usual = (0..120)
        .map(|row| format!("{},0.00{},{}\n", row / 10 * 1000, row % 10, ["a", "b"][row % 2]));
    let folder = Folder::new();
    folder.write("rows.csv", &format!("cost,rate,kind\n{}5500,0.2,a\n", usual.collect::<String>()));
    folder
}

#[test]
fn every_detector_finds_a_planted_row() {
    let folder = with_planted_row();
    for model in ["isolation-forest", "lof", "one-class-svm", "autoencoder"] {
        let found = folder.json(&format!("outliers rows.csv --model {model}"));
        let scores: Vec<f64> = serde_json::from_value(found["scores"].clone()).unwrap();
        assert_eq!(
            (scores.len(), ml_pipeline::ml_core::math::argmax(&scores)),
            (121, 120),
            "{model}"
        );
        let above = scores.iter().filter(|&&score| score > found["threshold"].as_f64().unwrap());
        assert_eq!(found["n_outliers"], above.count());
        assert!(found["seconds"]["fit"].is_number());
    }
}

#[test]
fn rows_are_shown_and_written_and_new_ones_scored() {
    let folder = with_planted_row();
    let report = folder.ml("outliers rows.csv --model lof --top 1 --scores all.csv --out lof.json");
    assert!(report.contains("1 row (0.8%)") && report.contains("5500"), "{report}");
    let written = folder.read("all.csv");
    assert!(written.starts_with("cost,rate,kind,score,outlier\n") && written.ends_with("true\n"));
    folder.write("new.csv", "rate,kind,cost\n0.004,a,5000\n0.004,a,90000\n");
    assert_eq!(folder.json("predict lof.json new.csv")["n_outliers"], 1);
}

#[test]
fn bad_usage_is_named() {
    let folder = with_planted_row();
    for (flags, cause) in [
        ("--model knn", "lof"),
        ("--model lof --set n_neighbors=-1", "n_neighbors"),
        ("--model lof --set n_neighbors=500", "only 120 rows"),
        ("--scores rows.csv", "is an input, which --scores would replace"),
        ("--scores -", "--scores needs the name of a file"),
        ("--scores new --out ./new", "--scores and --out name the same file"),
    ] {
        let (code, _, error) = folder.run(&format!("outliers rows.csv {flags}"), "");
        assert!(code == 2 && error.contains(cause), "{flags}: {error}");
    }
}

#[test]
fn an_svm_regresses_in_the_targets_own_units() {
    let rows = (0..200).map(|row| format!("{},{}\n", row * 1000, 5_000_000 + row * row * 20));
    let folder = Folder::new();
    folder.write("prices.csv", &format!("area,price\n{}", rows.collect::<String>()));
    for model in ["svm", "linear-svm", "knn"] {
        let trained = folder.json(&format!("train prices.csv --target price --model {model}"));
        assert!(trained["metrics"]["r2"].as_f64().unwrap() > 0.9, "{model}");
    }
}
