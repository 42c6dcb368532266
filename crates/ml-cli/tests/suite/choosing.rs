use serde_json::Value;

use crate::Folder;

fn names<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap()).collect()
}

/// Days out of order, over which `y` only rises, and a `copy` of `y` in other units.
fn with_trend() -> Folder {
    let line = |row: usize| {
        let day = row * 11 % 84;
        format!("{:02}/{:02}/2024,{day},{},{}.5\n", day % 28 + 1, day / 28 + 1, day * 100, day)
    };
    let folder = Folder::new();
    folder.write("trend.csv", &format!("day,n,copy,y\n{}", String::from_iter((0..84).map(line))));
    folder
}

#[test]
fn compare_ranks_models_beside_a_baseline_and_saves_the_winner() {
    let folder = Folder::new();
    let board = folder.json("compare penguins.csv --target species --metric log-loss --set n_estimators=9 --out best.json");
    let models = board["models"].as_array().unwrap();
    assert!(models.is_sorted_by_key(|entry| entry["mean"].as_f64()));
    assert!(
        ["baseline", "forest", "logistic", "mlp"].iter().all(|name| names(
            &board["models"],
            "model"
        )
        .contains(name))
    );
    assert!(names(&board["skipped"], "model").contains(&"svm"));
    assert_eq!(folder.json("describe best.json")["model"], board["winner"]);
}

#[test]
fn text_reaches_every_model_that_can_read_it() {
    let folder = Folder::new();
    folder.write("messages.csv", include_str!("../../../ml-pipeline/examples/messages.csv"));
    let board = folder.json(
        "compare messages.csv --target label --text text --folds 2 --set epochs=2 --set n_estimators=3 --set text.ngram_range=1,2",
    );
    let scored = names(&board["models"], "model");
    assert!(
        ["logistic", "perceptron", "mlp", "text-cnn"].iter().all(|name| scored.contains(name)),
        "{board}"
    );
    assert_ne!(scored[0], "baseline");
}

#[test]
fn a_tuned_score_says_whether_it_was_chosen_on() {
    let folder = Folder::new();
    let command = "compare penguins.csv --target species --models tree --tune --candidates 4";
    let tuned = &folder.json(command)["tuned"];
    assert!(tuned["nested"]["mean"].as_f64() > Some(0.85) && tuned["selection"]["mean"].is_f64());
    let text = folder.ml(&format!("{command} --no-nested"));
    assert!(text.contains("the score that they were chosen on") && !text.contains("expect"));
    folder.ml(
        "tune penguins.csv --target species --model tree --try max_depth=1,none --out tree.json.gz",
    );
    assert_eq!(folder.json("describe tree.json.gz")["settings"]["max_depth"], Value::Null);
}

#[test]
fn time_ordered_folds_follow_the_dates_and_not_their_spelling() {
    let (folder, command) =
        (with_trend(), "validate trend.csv --target y --model tree --drop day,copy --metric mae");
    assert!(folder.json(command)["mean"].as_f64() < Some(2.0));
    // A tree cannot see past its last day, so each span of 14 days is off by 1 to 14.
    assert_eq!(folder.json(&format!("{command} --time day"))["mean"], 7.5);
}

#[test]
fn training_points_out_a_leak() {
    let (code, out, err) = with_trend().run("train trend.csv --target y --drop day,n --json", "");
    assert!(code == 0 && err.contains("column \"copy\" by itself predicts the target"), "{err}");
    assert_eq!(names(&serde_json::from_str::<Value>(&out).unwrap()["leaks"], "name"), ["copy"]);
}

#[test]
fn coverage_and_costs_reach_the_predictions() {
    let folder = Folder::new();
    let train = "train penguins.csv --skip-missing-target --out m.json --target";
    folder.ml(&format!("{train} body_mass_g --model ridge --coverage 0.9"));
    assert!(folder.ml("predict m.json penguins.csv").starts_with("prediction,lower,upper\n"));
    folder.ml(&format!("{train} sex --model logistic --coverage 0.97"));
    assert!(folder.ml("predict m.json penguins.csv").contains(",male|female\n"));

    let n_female = |flags: &str| {
        folder.ml(&format!("{train} sex --model logistic {flags}"));
        folder.ml("predict m.json penguins.csv").matches("female").count()
    };
    assert!(n_female("--positive female --false-negative-cost 20 --refit") > n_female("") + 10);
}

#[test]
fn describe_gives_types_gaps_and_ranges() {
    let folder = with_trend();
    let described = folder.json("describe trend.csv");
    assert_eq!(names(&described["columns"], "type"), ["date", "number", "number", "number"]);
    assert_eq!(described["columns"][3]["max"], 83.5);
    assert_eq!(folder.json("describe penguins.csv")["columns"][6]["missing"], 11);
}

#[test]
fn bad_requests_name_their_cause() {
    let folder = Folder::new();
    for (arguments, expected_code, expected) in [
        ("compare --target species --metric r2", 2, "r2 does not judge a classification"),
        ("compare --target species --set depth=2", 2, "none of the models takes depth=2"),
        ("compare --target species --candidates 3", 2, "need --tune"),
        ("compare --target species --group island", 1, "5 groups, got 3"),
        ("compare --target species --group sex", 1, "line 5, column \"sex\""),
        ("compare --target species --time island", 1, "line 2, column \"island\""),
        ("tune --target species --try depth=1,2", 2, "no setting \"depth\""),
        ("train --target species --false-negative-cost 2", 1, "2 classes, got 3"),
        ("train --target species --coverage 0.999", 1, "at least 1998 training rows"),
        ("train --target sex --skip-missing-target --false-negative-cost 2", 2, "--positive"),
    ] {
        let (code, _, err) = folder.run(&format!("{arguments} penguins.csv"), "");
        assert!(code == expected_code && err.contains(expected), "{arguments}: {code} {err}");
    }
}
