//! The tests of the command, in one binary.

mod bandit;
mod choosing;
mod cluster;
mod dates;
mod endings;
mod ensembles;
mod manual;
mod networks;
mod outliers;
mod predict;
mod reports;
mod rules;
mod statistics;
mod text;
mod train;
mod words;

use std::path::PathBuf;

use serde_json::Value;

/// A folder to run `ml` in, which starts with `penguins.csv`, `customers.csv` and `messages.csv`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("penguins.csv", include_str!("../../../ml-data/data/penguins.csv"));
        folder.write("customers.csv", include_str!("../../../ml-pipeline/examples/customers.csv"));
        folder.write("messages.csv", include_str!("../../../ml-pipeline/examples/messages.csv"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The exit code, standard output and standard error of `ml ARGUMENTS`.
    fn run(&self, arguments: &str, stdin: &str) -> (i32, String, String) {
        let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_ml"));
        let output = command
            .current_dir(&self.0)
            .args(arguments.split_whitespace())
            .write_stdin(stdin)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    /// The standard output of a run that must succeed.
    fn ml(&self, arguments: &str) -> String {
        let (code, out, err) = self.run(arguments, "");
        assert_eq!(code, 0, "ml {arguments}: {err}");
        out
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ml(&format!("{arguments} --json"))).unwrap()
    }
}
