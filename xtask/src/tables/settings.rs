//! The tables of settings, from what `ml models --json` says.

use anyhow::Result;
use serde::Deserialize;
use xshell::{Shell, cmd};

#[derive(Deserialize)]
struct Listing {
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    name: String,
    task: String,
    about: String,
    settings: Vec<Setting>,
}

#[derive(Deserialize, PartialEq)]
struct Setting {
    name: String,
    as_typed: String,
    doc: String,
}

/// One table for each name. `ML_COMMAND` may name an `ml` that is already built.
pub(super) fn tables(shell: &Shell) -> Result<String> {
    let listing = match shell.var_os("ML_COMMAND") {
        Some(ml) => cmd!(shell, "{ml} models --json"),
        None => cmd!(shell, "cargo run --quiet --package ml-cli -- models --json"),
    };
    let Listing { mut models } = serde_json::from_str(&listing.read()?)?;
    models.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(models.chunk_by(|a, b| a.name == b.name).map(section).collect())
}

/// A setting that is the same for every task of a model stands once.
fn section(tasks: &[Model]) -> String {
    let mut rows = Vec::new();
    for (index, model) in tasks.iter().enumerate() {
        for setting in &model.settings {
            let is_shared = tasks.iter().all(|other| other.settings.contains(setting));
            let task = if is_shared { String::new() } else { format!(" ({})", model.task) };
            let Setting { name, as_typed, doc } = setting;
            if index == 0 || !is_shared {
                rows.push([format!("`{name}`{task}"), format!("`{as_typed}`"), doc.clone()]);
            }
        }
    }
    let about = |same: &[Model]| {
        let names: Vec<&str> = same.iter().map(|model| model.task.as_str()).collect();
        format!("{} ({}).\n", same[0].about, names.join(", "))
    };
    let about: String = tasks.chunk_by(|a, b| a.about == b.about).map(about).collect();
    let table = super::table(["setting", "default", "meaning"], rows.into_iter());
    format!("\n## {}\n\n{about}{table}", tasks[0].name)
}
