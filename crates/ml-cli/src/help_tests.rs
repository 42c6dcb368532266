//! Every subcommand's help has examples, and each of them parses.

use clap::{Command, CommandFactory, Parser};

use crate::Cli;

/// The words of a shell command, up to any redirection.
fn words(line: &str) -> Vec<String> {
    let words = shlex::split(line).expect(line).into_iter();
    words.take_while(|word| ![">", "|", "&&"].contains(&word.as_str())).collect()
}

fn check(command: &Command) {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples: Vec<&str> = help
        .lines()
        .filter_map(|line| line.find("  ml ").or(line.find("| ml ")).map(|at| &line[at + 2..]))
        .collect();
    let needs_none = command.has_subcommands() || command.get_name() == "demo";
    assert!(needs_none || !examples.is_empty(), "{} has no example", command.get_name());
    for example in examples {
        Cli::try_parse_from(words(example))
            .map(drop)
            .unwrap_or_else(|error| panic!("{example}: {error}"));
    }
    command.get_subcommands().for_each(check);
}

#[test]
fn every_subcommand_has_examples_that_parse() {
    check(&Cli::command());
}
