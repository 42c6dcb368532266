//! The pipeline and the command; `docs/speed.md` says what each row compares.

use std::path::Path;
use std::process::Command;

use anyhow::ensure;
use benches::{Race, Result};
use ml_pipeline::prelude::*;
use ml_pipeline::{Context, Task};
use serde::Deserialize;

const TARGET: &str = "y";
const RECORDS: usize = 200;

#[derive(Deserialize)]
struct Settings {
    model: String,
    #[serde(default)]
    regress: bool,
    text: Option<String>,
}

fn main() -> Result<()> {
    benches::run(|race| {
        let settings: Settings = race.settings()?;
        let task = if settings.regress { Task::Regression } else { Task::Classification };
        let pipeline = Pipeline::named(&settings.model, task, TARGET)?.text(&settings.text);
        let (file, saved) = (race.path("table.csv"), race.path("model.json"));
        let table = Table::read(&file)?;
        let fitted = |model: &TableModel| vec![score(model, &table)];
        match (race.job(), race.contender()) {
            ("pipeline", "ml") | ("save", "fitting") => {
                race.time_fit(|| pipeline.fit(&table), fitted)
            }
            ("pipeline", "library") => {
                let design = pipeline.prepare(&table)?;
                race.time_fit(|| design.fit(&Context::new()), fitted)
            }
            ("command" | "train", "ml") => command(race, &settings, &file, &saved),
            ("command", "pipeline") => {
                let split = Split::test(0.2);
                let split = if settings.regress { split } else { split.stratify(TARGET) };
                let train = || {
                    let (train, test) = Table::read(&file)?.into_split(split.clone())?;
                    let model = pipeline.fit(&train)?;
                    model.save(&saved)?;
                    Ok(score(&model, &test))
                };
                race.time_fit(train, |&score| vec![score])
            }
            ("save", "ml") => {
                let model = pipeline.fit(&table)?;
                race.time_fit(|| model.save(&saved).and_then(|()| TableModel::load(&saved)), fitted)
            }
            ("record", "ml") => {
                pipeline.fit(&table)?.save(&saved)?;
                records(race, &TableModel::load(&saved)?, &table)
            }
            _ => race.unknown(),
        }
    })
}

/// Accuracy or R².
fn score(model: &TableModel, table: &Table) -> f64 {
    model.evaluate(table).ok().and_then(|scores| scores.score()).unwrap_or(f64::NAN)
}

fn command(race: &Race, settings: &Settings, file: &Path, saved: &Path) -> Result<()> {
    let train = || {
        let mut command = Command::new(std::env::current_exe()?.with_file_name("ml"));
        command.arg("train").arg(file).arg("--out").arg(saved);
        command.args(["--target", TARGET, "--model", &settings.model, "--json"]);
        let done = command.args(settings.text.iter().flat_map(|text| ["--text", text])).output()?;
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        Ok(serde_json::from_slice::<serde_json::Value>(&done.stdout)?)
    };
    let metric = if settings.regress { "r2" } else { "accuracy" };
    race.time_any(train, |_| Ok(()), |said, ()| Vec::from_iter(said["metrics"][metric].as_f64()))
}

fn records(race: &Race, model: &TableModel, table: &Table) -> Result<()> {
    let table = table.select_rows(&Vec::from_iter(0..RECORDS))?;
    let mut records = vec![Vec::new(); RECORDS];
    for column in table.columns() {
        let values: Vec<Value<'_>> = match column.as_numbers() {
            Some(numbers) => numbers.iter().map(|&number| number.into()).collect(),
            None => {
                column.to_categories().iter().map(|text| text.map(String::from).into()).collect()
            }
        };
        records.iter_mut().zip(values).for_each(|(row, value)| row.push((column.name(), value)));
    }
    let truth = table.column(TARGET)?.to_categories();
    race.time_fit(
        || records.iter().map(|record| model.predict_record(record)).collect(),
        |predicted: &Vec<Prediction<'_>>| {
            let right = predicted.iter().zip(truth.iter()).filter(|(one, y)| one.label() == *y);
            vec![right.count() as f64 / RECORDS as f64]
        },
    )
}
