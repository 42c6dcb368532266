use serde_json::json;

use crate::Folder;

#[test]
fn the_seed_reaches_members_that_were_chosen_by_name() {
    let folder = Folder::new();
    let train = |more: &str| {
        let vote = "--model voting --set estimators=forest,forest";
        let result = folder.json(&format!("train penguins.csv --target species {vote} {more}"));
        [0, 1].map(|at| result["settings"]["estimators"][at]["forest"]["seed"].clone())
    };
    let (first, second) = (train("--seed 1"), train("--seed 2"));
    assert!(first[0] != first[1] && first[0] != second[0]);
    assert_eq!(train("--seed 1 --set estimators.0.seed=7"), [json!(7), first[1].clone()]);
}

#[test]
fn adaboost_says_why_it_stopped_early() {
    let folder = Folder::new();
    let train = "train penguins.csv --target species --model adaboost --set estimator=tree";
    assert!(folder.ml(train).contains("fits the training rows perfectly"));
    assert_eq!(folder.json(train)["members"][0]["count"], json!(1));
}

#[test]
fn a_soft_vote_names_the_member_without_probabilities() {
    let folder = Folder::new();
    let train = "train penguins.csv --target species --model voting --set estimators=knn,svm";
    let (code, _, error) = folder.run(&format!("{train} --set voting=soft"), "");
    assert!(code != 0 && error.contains("which member 1 does not give"), "{error}");
    assert!(folder.json(train)["metrics"]["accuracy"].as_f64().unwrap() > 0.95);
}
