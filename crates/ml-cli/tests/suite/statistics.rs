//! `ml ols`, `ml reduce`, `ml test` and the linear models of `ml train`.

use serde_json::{Value, json};

use crate::Folder;

#[track_caller]
fn assert_near(actual: &Value, expected: f64) {
    assert!((actual.as_f64().unwrap() / expected - 1.0).abs() < 1e-5, "{actual}, not {expected}");
}

#[test]
fn ols_says_which_rows_and_terms_it_left_out() {
    let folder = Folder::new();
    folder.write("d.csv", "a,b,y\n1,0.4,1\n2,0.5,3\n9,,7\n3,0.6,2\n4,0.7,4\n5,0.8,\n");
    let (code, out, err) = folder.run("ols d.csv --target y", "");
    let omitted = "left out 2 of 6 rows for missing values (1 in b, 1 in y)";
    assert!(code == 0 && out.contains(omitted) && err.contains(omitted), "{out}{err}");
    let fit = folder.json("ols d.csv --target y --influence");
    assert_eq!((&fit["aliased"], &fit["incomplete_rows"]), (&json!(["b"]), &json!(2)));
    assert_eq!(
        (&fit["terms"][0]["name"], &fit["influence"][2]["row"]),
        (&json!("intercept"), &json!(4))
    );
    assert_near(&fit["terms"][1]["p"], 0.2);
    assert_near(&fit["r2"], 0.64);
    assert_near(
        &folder.json("ols d.csv --target y --drop b --no-intercept")["terms"][0]["coef"],
        92.0 / 111.0,
    );
}

#[test]
fn ols_predicts_what_its_saved_model_does_but_gives_no_interval_for_a_guess() {
    let folder = Folder::new();
    folder.write("d.csv", "x,g,y\n1,a,1\n2,b,6\n3,a,8\n4,b,19\n5,a,26\n6,b,37\n");
    let fit = folder.json("ols d.csv --target y --degree 2 --predict d.csv --out m.json");
    assert_eq!(fit["reference_levels"], json!(["g=a"]));
    assert_eq!(
        fit["predictions"][3]["prediction"],
        folder.json("predict m.json d.csv")["predictions"][3]
    );
    let (code, _, err) = folder.run("ols d.csv --target y --predict -", "x,g\n1,c\n");
    assert!(code == 1 && err.contains("line 2"), "{err}");
}

#[test]
fn unpenalised_logistic_gives_odds_ratios_or_reports_separation() {
    let folder = Folder::new();
    folder.write("d.csv", "g,y\na,0\na,0\na,1\nb,0\nb,1\nb,1\nb,1\n");
    let train = "train d.csv --target y --model logistic --set penalty=none --test-size 0";
    let term = &folder.json(train)["wald_tests"]["terms"][1];
    assert_eq!(term["name"], "g=b");
    assert_near(&term["odds_ratio"], 6.0);
    assert_near(&term["std_err"], (0.5f64 + 2.0 + 1.0 / 3.0).sqrt());
    folder.write("d.csv", "g,y\na,0\na,0\na,1\nb,1\nb,1\n");
    let (_, out, err) = folder.run(train, "");
    assert!(err.contains("quasi-complete separation") && !out.contains("odds ratio"), "{out}{err}");
}

#[test]
fn reduce_reports_components_and_writes_scores() {
    let folder = Folder::new();
    folder.write("d.csv", "a,b\n-3,-4\n0,0\n3,4\n");
    let found = folder.json("reduce d.csv --set n_components=1 --scores s.csv");
    assert_near(&found["explained_variance"][0], 25.0);
    assert_near(&found["components"][0][1], 0.8);
    assert_near(&folder.read("s.csv").lines().last().unwrap().parse().unwrap(), 5.0);
}

#[test]
fn tests_take_groups_or_columns() {
    let folder = Folder::new();
    folder.write("long.csv", "v,g\n1,a\n2,a\n3,a\n4,b\n6,b\n8,b\n,b\n9,c\n");
    folder.write("wide.csv", "b,a\n4,1\n6,2\n8,3\n");
    for command in ["long.csv --columns v --by g --groups b,a", "wide.csv --columns b,a"] {
        assert_near(
            &folder.json(&format!("test welch {command}"))["statistic"],
            4.0 / (5.0f64 / 3.0).sqrt(),
        );
    }
    assert_eq!(folder.run("test welch long.csv --columns v --by g", "").0, 1);
    assert_eq!(folder.run("test paired long.csv --columns v --by g", "").0, 2);
    folder.write("pairs.csv", &format!("a,b\n{}no,no\n", "yes,no\n".repeat(6)));
    assert_near(
        &folder.json("test mcnemar pairs.csv --columns a,b --alternative greater")["p"],
        1.0 / 64.0,
    );
}
