//! Runs that are cut short lose no file and leave none behind.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::Folder;

fn with_model() -> (Folder, Command) {
    let folder = Folder::new();
    folder.ml("train customers.csv --target plan --model tree --out plan.json");
    folder.write("out.csv", "precious");
    let mut command = Command::new(env!("CARGO_BIN_EXE_ml"));
    command.current_dir(folder.path("")).stderr(Stdio::piped());
    (folder, command)
}

fn n_files(folder: &Folder) -> usize {
    std::fs::read_dir(folder.path("")).unwrap().count()
}

/// Several times what is read at once, so that rows have been written before the end.
fn many_rows() -> String {
    format!("age,city,note\n{}", format!("41,Lyon,{}\n", "x".repeat(1000)).repeat(20_000))
}

#[test]
fn an_interrupted_run_leaves_the_old_output_and_nothing_else() {
    let (folder, mut command) = with_model();
    let before = n_files(&folder);
    command.args(["predict", "plan.json", "-", "--out", "out.csv"]).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(many_rows().as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!((folder.read("out.csv"), n_files(&folder)), ("precious".into(), before));
}

#[test]
fn a_fault_far_down_the_input_leaves_the_old_output() {
    let (folder, _) = with_model();
    let (code, _, error) =
        folder.run("predict plan.json - --out out.csv", &(many_rows() + "old,Lyon,x\n"));
    assert!(code == 1 && error.contains("line 20002, column \"age\""), "{error}");
    assert_eq!(folder.read("out.csv"), "precious");
    let (_, rows, _) = folder.run("predict plan.json -", &many_rows());
    assert_eq!((rows.lines().count(), rows.matches("prediction").count()), (20_001, 1));
    folder.write("many.csv", &many_rows());
    let json = folder.json("predict plan.json many.csv --proba");
    let len = |key: &str| json[key].as_array().unwrap().len();
    assert_eq!([len("predictions"), len("probabilities")], [20_000; 2]);
    assert_eq!(len("classes"), json["probabilities"][0].as_array().unwrap().len());
}

#[test]
fn a_full_disk_is_an_error() {
    for arguments in [
        "predict plan.json customers.csv",
        "completions bash",
        "train customers.csv --target plan --out /dev/full",
    ] {
        let (_folder, mut command) = with_model();
        let run = command
            .args(arguments.split(' '))
            .stdout(File::create("/dev/full").unwrap())
            .output()
            .unwrap();
        let error = String::from_utf8(run.stderr).unwrap();
        assert!(
            run.status.code() == Some(1) && error.contains("No space left"),
            "{arguments}: {error}"
        );
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (folder, mut command) = with_model();
    folder.write("desk.rules", "* => other\n");
    folder.write("lines.txt", &"hello\n".repeat(50_000));
    command.args(["text", "rules", "desk.rules", "lines.txt"]).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let run = child.wait_with_output().unwrap();
    assert_eq!((run.status.code(), String::from_utf8(run.stderr).unwrap()), (Some(0), "".into()));
}
