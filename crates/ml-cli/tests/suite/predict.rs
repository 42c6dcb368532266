use std::process::{Command, Stdio};

use crate::Folder;

fn trained(file: &str) -> Folder {
    let folder = Folder::new();
    folder.write("train.csv", file);
    folder.ml("train train.csv --target y --model tree --test-size 0 --out m.json");
    folder
}

#[test]
fn columns_match_by_name_with_the_types_of_training() {
    let folder = trained("zip,x,y\n01,1,1.0\n01,1,1.0\n1,1,0.0\nA,1,0.0\nB,1,0.0\nC,1,0.0\n");
    let (_, out, _) =
        folder.run("predict m.json - --proba --keep id", "id,X,zip\n007,1,01\n008,1,1\n");
    assert_eq!(out, "id,prediction,proba_0.0,proba_1.0\n007,1.0,0,1\n008,0.0,1,0\n");
    let (code, _, err) = folder.run("predict m.json -", "zip,x\n01,one\n");
    assert!(code == 1 && err.contains("standard input: line 2, column \"x\""), "{err}");
    assert!(folder.run("predict m.json -", "zip,x\nZ,1\n").2.contains("not seen in training"));
}

#[test]
fn contributions_sum_to_what_is_predicted() {
    let folder = Folder::new();
    type Link = fn(f64) -> f64;
    let links: [(&str, Link); 2] =
        [("forest", |chance| chance), ("boosting", |p| (p / (1.0 - p)).ln())];
    for (model, link) in links {
        folder.ml(&format!("train penguins.csv --target sex --skip-missing-target --model {model} --set n_estimators=5 --out m.json"));
        let out = folder.json("predict m.json penguins.csv --proba --explain");
        let numbers =
            |list: &serde_json::Value| serde_json::from_value::<Vec<f64>>(list.clone()).unwrap();
        for (row, base) in numbers(&out["contributions"]["base"]).into_iter().enumerate() {
            let chance = numbers(&out["probabilities"][row]).into_iter().fold(0.0, f64::max);
            let total = base + numbers(&out["contributions"]["values"][row]).iter().sum::<f64>();
            assert!((total - link(chance)).abs() < 1e-9, "{model}, row {row}");
        }
    }
    assert!(
        folder
            .ml("predict m.json penguins.csv --explain")
            .starts_with("prediction,base,from_species,")
    );
    folder.ml("train penguins.csv --target species --model adaboost --out m.json");
    assert!(folder.run("predict m.json penguins.csv --explain", "").2.contains("not adaboost"));
}

#[test]
fn formulas_stay_text_and_numbers_stay_numbers() {
    let folder = trained("x,y\n1,=1+1\n2,-1\n3,\"@a,b\"\n4,plain\n");
    assert_eq!(folder.ml("predict m.json train.csv"), "prediction\n'=1+1\n-1\n\"'@a,b\"\nplain\n");
    assert_eq!(folder.json("predict m.json train.csv")["predictions"][0], "=1+1");
}

#[test]
fn a_damaged_model_or_a_wrong_request_leaves_the_output_alone() {
    let folder = trained("x,y\n1,0.1\n2,-1e-300\n");
    folder.ml("predict m.json train.csv --out p.csv");
    folder.write("cut.json", &folder.read("m.json")[..200]);
    for (arguments, cause) in [
        ("cut.json train.csv", "damaged"),
        ("train.csv train.csv", "not a model file"),
        ("m.json train.csv --proba", "no probabilities"),
    ] {
        let (code, _, err) = folder.run(&format!("predict {arguments} --out p.csv"), "");
        assert!(code == 1 && err.contains(cause), "{err}");
    }
    assert_eq!(folder.read("p.csv"), "prediction\n0.1\n-1e-300\n");
}

#[test]
fn a_closed_pipe_ends_cleanly() {
    let folder = trained("x,y\n1,first\n2,second\n");
    folder.write("many.csv", &format!("x\n{}", "1\n".repeat(100_000)));
    let mut command = Command::new(env!("CARGO_BIN_EXE_ml"));
    command.current_dir(folder.path("")).args(["predict", "m.json", "many.csv"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}
