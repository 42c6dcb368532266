//! Kinds of input that trip one algorithm, put to every model in the list with its default settings.

use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;
use ml_pipeline::{ErrorKind, Predictions, Task};

const N_ROWS: usize = 120;
/// These take nothing but text.
const OF_TEXT: [&str; 2] = ["text-cnn", "seq2seq"];

/// Runs `check` on each model for `tasks`, and fails with all that it finds wrong.
fn each(tasks: &[Task], check: impl Fn(&str, Pipeline) -> Result<Option<String>>) {
    let models = tasks.iter().flat_map(|task| task.models()).filter(|m| !OF_TEXT.contains(&m.name));
    let faults: Vec<String> = models
        .filter_map(|info| {
            let found = check(info.name, Pipeline::named(info.name, info.task, "y").unwrap());
            let fault = found.unwrap_or_else(|error| Some(error.to_string()))?;
            Some(format!("{} for {}: {fault}", info.name, info.task))
        })
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

fn numbers(name: &str, value: impl Fn(usize) -> f64) -> Column {
    Column::numbers(name, Vec::from_iter((0..N_ROWS).map(value)))
}

fn labels(label: impl Fn(usize) -> &'static str) -> Column {
    Column::text("y", (0..N_ROWS).map(label))
}

/// 0, 1, 7 and 8 in turn: two groups.
fn x(row: usize) -> f64 {
    [0.0, 1.0, 7.0, 8.0][row % 4]
}

fn group(row: usize) -> &'static str {
    ["a", "a", "b", "b"][row % 4]
}

fn mislabels(pipeline: &Pipeline, table: &Table) -> Result<Option<String>> {
    let accuracy = pipeline.fit(table)?.evaluate(table)?.score();
    Ok((accuracy != Some(1.0)).then(|| format!("accuracy {accuracy:?}")))
}

fn outputs(predictions: &Predictions<'_>) -> Vec<f64> {
    match predictions {
        Predictions::Classes(classes) => classes.scores.clone(),
        other => other.numbers().unwrap().to_vec(),
    }
}

/// An error of one of `kinds` is as good as a sound result.
fn or_refused(kinds: &[ErrorKind], found: Result<Option<String>>) -> Result<Option<String>> {
    found.or_else(|error| if kinds.contains(&error.kind()) { Ok(None) } else { Err(error) })
}

const UNITS: [(f64, f64); 5] =
    [(0.0, 1.0), (0.0, 1e-20), (0.0, 1e150), (1e9, 1.0), (20_250_300.0, 0.125)];

#[test]
fn two_groups_are_told_apart_in_any_units() {
    for (offset, scale) in UNITS {
        let table =
            Table::new([numbers("x", |row| offset + scale * x(row)), labels(group)]).unwrap();
        each(&[Task::Classification], |_, pipeline| {
            Ok(mislabels(&pipeline, &table)?
                .map(|fault| format!("{fault} at {offset} + {scale:e} x")))
        });
        let table = Table::new([numbers("x", |row| offset + scale * x(row))]).unwrap();
        each(&[Task::Clustering], |name, pipeline| {
            let pipeline = match name {
                "dbscan" => pipeline.set("eps", &(1.5 * scale).to_string())?,
                "hdbscan" => pipeline.set("min_cluster_size", "40")?,
                _ => pipeline.set("n_clusters", "2")?,
            };
            let found = pipeline.clusters(&table)?.labels().to_vec();
            let is_right = (0..N_ROWS).all(|row| (found[row] == found[0]) == (group(row) == "a"));
            Ok((!is_right).then(|| format!("{:?} at {offset} + {scale:e} x", &found[..4])))
        });
    }
}

#[test]
fn a_regression_does_not_depend_on_the_units_of_a_column() {
    let table = |(offset, scale): (f64, f64)| {
        Table::new([numbers("x", |row| offset + scale * x(row)), numbers("y", |row| 10.0 * x(row))])
            .unwrap()
    };
    each(&[Task::Regression], |_, pipeline| {
        let score =
            |units| Ok(pipeline.fit(&table(units))?.evaluate(&table(units))?.score().unwrap());
        let scores: Vec<f64> = UNITS.into_iter().map(score).collect::<Result<_>>()?;
        let agree = scores.iter().all(|score| (score - scores[0]).abs() < 1e-3 && *score > 0.8);
        Ok((!agree).then(|| format!("R² {scores:?}")))
    });
}

#[test]
fn floats_at_the_ends_of_their_range_are_told_apart_or_refused() {
    let next = |value: f64| value.next_up();
    let pairs = [
        [1.2e308, 1.6e308],
        [-1e308, 1e308],
        [1e200, 3e200],
        [0.0, 1e-200],
        [0.0, 1e-310],
        [next(1.0), next(next(1.0))],
    ];
    each(&[Task::Classification], |_, pipeline| {
        let mut faults = String::new();
        for [low, high] in pairs {
            let column = numbers("x", |row| if group(row) == "a" { low } else { high });
            let found = mislabels(&pipeline, &Table::new([column, labels(group)])?);
            let fault = or_refused(&[ErrorKind::Numerical], found)?;
            faults.extend(fault.map(|fault| format!("{fault} on {low:e} and {high:e}; ")));
        }
        Ok((!faults.is_empty()).then_some(faults))
    });
}

#[test]
fn squares_that_overflow_or_vanish_change_nothing_or_are_refused() {
    let column = |scale: f64| {
        numbers("x", |row| {
            scale * (x(row) + if row == 7 { 40.0 } else { (row as f64).sin() / 4.0 })
        })
    };
    each(
        &[Task::Regression, Task::Transformation, Task::Outliers, Task::Clustering],
        |_, pipeline| {
            // The results, divided by the largest, since some are in the column's units.
            let results = |scale: f64| {
                let target = pipeline.target().map(|_| numbers("y", x));
                let table = Table::new(Vec::from_iter(
                    [column(scale), numbers("z", |row| scale * (row as f64).cos())]
                        .into_iter()
                        .chain(target),
                ))?;
                let values = match pipeline.clusters(&table) {
                    Err(error) if error.kind() != ErrorKind::Numerical => {
                        outputs(&pipeline.fit(&table)?.predict(&table)?)
                    }
                    found => found?.labels().iter().map(|&label| f64::from(label + 2)).collect(),
                };
                let largest =
                    values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
                Ok(Vec::from_iter(values.iter().map(|value| value / largest)))
            };
            let (plain, mut faults) = (results(1.0)?, String::new());
            for scale in [700, -700].map(|power| 2f64.powi(power)) {
                let compare = |scaled: Vec<f64>| {
                    let agree = plain.iter().zip(&scaled).all(|(a, b)| (a - b).abs() < 1e-3);
                    (!agree)
                        .then(|| format!("{:?} for {:?} at {scale:e}; ", &scaled[..3], &plain[..3]))
                };
                faults.extend(or_refused(&[ErrorKind::Numerical], results(scale).map(compare))?);
            }
            Ok((!faults.is_empty()).then_some(faults))
        },
    );
}

#[test]
fn wide_constant_and_aliased_columns_drown_nothing() {
    let table = Table::new([
        numbers("wide", |row| [-1e6, 1e6][row / 4 % 2]),
        numbers("constant", |_| 0.1),
        numbers("x", |row| 0.01 * x(row)),
        numbers("alias", |row| 0.001 * x(row) + 0.3),
        labels(group),
    ])
    .unwrap();
    each(&[Task::Classification], |_, pipeline| mislabels(&pipeline, &table));
}

#[test]
fn with_nothing_to_learn_from_the_commoner_class_and_the_constant_are_predicted() {
    let table =
        Table::new([numbers("x", |_| 0.1), labels(|row| ["b", "b", "b", "a"][row % 4])]).unwrap();
    each(&[Task::Classification], |_, pipeline| {
        let accuracy = pipeline.fit(&table)?.evaluate(&table)?.score();
        Ok((accuracy != Some(0.75)).then(|| format!("accuracy {accuracy:?}")))
    });
    let table = Table::new([numbers("x", x), numbers("y", |_| 0.1)]).unwrap();
    each(&[Task::Regression], |_, pipeline| {
        let model = pipeline.fit(&table)?;
        let (values, r2) = (outputs(&model.predict(&table)?), model.evaluate(&table)?.score());
        let is_right = values.iter().all(|value| (value - 0.1).abs() < 1e-6) && r2.is_none();
        Ok((!is_right).then(|| format!("{} and R² {r2:?}", values[0])))
    });
}

#[test]
fn a_row_without_weight_changes_nothing() {
    let weights = numbers("w", |row| f64::from(row != 5));
    let table = |far: f64| {
        let y = numbers("y", |row| if row == 5 { 500.0 * far } else { x(row) });
        Table::new([numbers("x", |row| if row == 5 { far } else { x(row) }), y, weights.clone()])
            .unwrap()
    };
    each(&[Task::Regression, Task::Transformation, Task::Outliers], |_, pipeline| {
        let pipeline = pipeline.weight("w");
        let predict = |far| Ok(outputs(&pipeline.fit(&table(far))?.predict(&table(0.0))?));
        let compare = |near: Vec<f64>| {
            let gap =
                near.iter().zip(predict(4e6)?).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            Ok((gap > 1e-9).then(|| format!("predictions move by {gap}")))
        };
        or_refused(&[ErrorKind::Unsupported], predict(0.0).and_then(compare))
    });
}

#[test]
fn rare_and_weightless_classes_keep_their_columns_and_the_label_follows_the_scores() {
    let y = labels(|row| match row {
        0 => "b, once",
        1..9 => "c, weightless",
        _ => ["a", "a", "d", "d"][row % 4],
    });
    let weights = numbers("w", |row| f64::from(!(1..9).contains(&row)));
    let table =
        Table::new([numbers("x", |row| if row == 0 { 4.0 } else { x(row) }), y, weights]).unwrap();
    let queries = Table::new([numbers("x", |row| row as f64 / 10.0 - 2.0)]).unwrap();
    each(&[Task::Classification], |_, pipeline| {
        let check = |model: TableModel| {
            let Predictions::Classes(found) = model.predict(&queries)? else { unreachable!() };
            let is_sound = |(scores, &class): (&[f64], &u32)| {
                let are_shares =
                    (scores.iter().sum::<f64>() - 1.0).abs() < 1e-6 && scores[2] < 1e-6;
                scores.iter().all(|score| *score <= scores[class as usize])
                    && class != 2
                    && (are_shares || !found.are_probabilities)
            };
            let faulty = found.scores.chunks(4).zip(&found.classes).find(|&row| !is_sound(row));
            let is_aligned = found.scores.len() == 4 * N_ROWS
                && [found.classes[20], found.classes[100]] == [0, 3];
            Ok((faulty.is_some() || !is_aligned).then(|| format!("{faulty:?}")))
        };
        or_refused(&[ErrorKind::Unsupported], pipeline.weight("w").fit(&table).and_then(check))
    });
}

#[test]
fn an_unseen_category_leaves_the_other_columns_to_decide() {
    let table = |colours: [&str; 2]| {
        let colour = Column::text("colour", (0..N_ROWS).map(|row| colours[row / 4 % 2]));
        Table::new([colour, numbers("x", x), labels(group)]).unwrap()
    };
    each(&[Task::Classification], |_, pipeline| {
        let accuracy =
            pipeline.fit(&table(["red", "green"]))?.evaluate(&table(["blue", ""]))?.score();
        Ok((accuracy != Some(1.0)).then(|| format!("accuracy {accuracy:?}")))
    });
}

#[test]
fn one_row_two_rows_and_copies_of_a_row_give_finite_results_or_a_refusal() {
    let copies = Table::new([
        numbers("x", |_| 1.0),
        numbers("z", |_| 1.0),
        numbers("y", |row| x(row) / 7.0),
    ])
    .unwrap();
    let pair =
        Table::new([Column::numbers("x", [2.0, 5.0]), Column::numbers("y", [1.0, 7.0])]).unwrap();
    for table in [pair.select_rows(&[0]).unwrap(), pair, copies] {
        each(&Task::ALL, |_, pipeline| {
            let check = || match pipeline.check_predicts() {
                Ok(()) => {
                    let values = outputs(&pipeline.fit(&table)?.predict(&table)?);
                    Ok(values.iter().any(|value| value.is_nan()).then(|| format!("{values:?}")))
                }
                Err(_) => pipeline.clusters(&table).map(|_| None),
            };
            or_refused(&[ErrorKind::Data, ErrorKind::Shape, ErrorKind::Setting], check())
        });
    }
}

#[test]
fn sums_that_cancel_give_one_file_at_any_thread_count() {
    let y = numbers("y", |row| [1e16, 1.0, -1e16, 1.0][row % 4]);
    let table = Table::new([numbers("x", |row| row as f64), y]).unwrap();
    let pools = [1, 2, 7].map(|n| rayon::ThreadPoolBuilder::new().num_threads(n).build().unwrap());
    each(&[Task::Regression, Task::Transformation, Task::Outliers], |_, pipeline| {
        let save =
            |pool: &rayon::ThreadPool| pool.install(|| file::to_bytes(&pipeline.fit(&table)?));
        let files: Vec<Vec<u8>> = pools.iter().map(save).collect::<Result<_>>()?;
        Ok(files.iter().any(|file| *file != files[0]).then(|| "the files differ".into()))
    });
}
