//! Cross-validation, search and comparison on tables.

use std::time::Duration;

use ml_pipeline::eval::{CrossValidation, Folds, Metric, Search, Validated};
use ml_pipeline::prelude::*;
use ml_pipeline::{Comparison, Task, data};

/// A numeric column with gaps, categories of which most are rare, and text. The rows of `changed`
/// are very different, but only in their features.
fn mixed(changed: &[usize]) -> Table {
    let rows = || (0..400).map(|row| (row, changed.contains(&row)));
    let size = |(row, is_changed): (usize, bool)| match (is_changed, row % 9) {
        (true, _) => 1e4,
        (_, 0) => f64::NAN,
        _ => (row % 31) as f64,
    };
    let shop = |(row, is_changed)| format!("s{}", if is_changed { 7 } else { row * row % 251 });
    let note = |(row, is_changed)| {
        if is_changed { "w3 new words".into() } else { format!("w{} w{}", row % 13, row % 5) }
    };
    Table::new([
        Column::numbers("size", Vec::from_iter(rows().map(size))),
        Column::text("shop", rows().map(shop)),
        Column::text("note", rows().map(note)),
        Column::numbers("y", Vec::from_iter(rows().map(|(row, _)| (row % 31 + row % 13) as f64))),
    ])
    .unwrap()
}

#[test]
fn no_fold_learns_scaling_pooling_or_words_from_its_own_test_rows() -> Result<()> {
    let (pipeline, how) =
        (Pipeline::regress("y", RidgeRegressor::new()).text(["note"]), CrossValidation::new());
    let folds = how.partitions(&pipeline.truth(&mixed(&[]))?)?;
    let (watched, changed) = folds[0].test.split_at(20);
    let [before, after] =
        [&[], changed].map(|rows| pipeline.cross_validate(&mixed(rows), &how).unwrap());
    let of = |validated: &Validated, rows: &[usize]| validated.predicted.select(rows).outputs;
    assert_eq!(of(&before, watched), of(&after, watched));
    // To the other folds those rows are training rows, and do matter.
    assert_ne!(of(&before, &folds[1].test), of(&after, &folds[1].test));

    let by_hand = pipeline.fit(&mixed(&[]).select_rows(&folds[0].train)?)?;
    let expected = by_hand.predict(&mixed(&[]).select_rows(watched)?)?;
    assert_eq!(of(&before, watched), expected.numbers().unwrap());
    Ok(())
}

#[test]
fn grouped_folds_undo_the_flattery_of_repeated_patients() -> Result<()> {
    let of = |value: fn(u32) -> u32| Vec::from_iter((0..300).map(|row| f64::from(value(row / 5))));
    let table = Table::new([
        Column::numbers("patient", of(|patient| patient)),
        Column::numbers("height", of(|patient| patient * 37 % 61)),
        Column::numbers("ill", of(|patient| patient * patient % 17 % 2)),
    ])?;
    let pipeline = Pipeline::classify("ill", TreeClassifier::new());
    let grouped = CrossValidation::new().folds(Folds::grouped_by("patient"));
    assert!(pipeline.cross_validate(&table, &CrossValidation::new())?.scores.mean() > Some(0.95));
    assert!(pipeline.cross_validate(&table, &grouped)?.scores.mean() < Some(0.75));
    let found = pipeline.search(&table, &Search::grid().values("max_depth", [1, 2]), &grouped)?;
    assert_eq!(found.best.fit(&table)?.schema().fields().len(), 1);
    Ok(())
}

#[test]
fn a_class_that_a_fold_never_saw_keeps_its_column() -> Result<()> {
    let labels = (0..41).map(|row| if row == 40 { "a" } else { ["b", "c"][row / 20] });
    let x = Column::numbers("x", Vec::from_iter((0..41).map(f64::from)));
    let table = Table::new([x, Column::text("y", labels)])?;
    let pipeline = Pipeline::classify("y", TreeClassifier::new());
    let predicted = pipeline.cross_validate(&table, &CrossValidation::new())?.predicted;
    assert_eq!((predicted.row(40), predicted.classes[40]), (&[0.0, 0.0, 1.0][..], 2));
    Ok(())
}

#[test]
fn a_failing_or_slow_model_does_not_sink_the_rest() -> Result<()> {
    let pipelines = [
        Pipeline::classify("species", KnnClassifier::new().n_neighbors(1000)),
        Pipeline::classify(
            "species",
            BoostingClassifier::new().n_estimators(1_000_000).learning_rate(1e-6),
        ),
        Pipeline::classify("species", TreeClassifier::new()),
    ];
    let comparison = Comparison::of(pipelines).time_limit(Duration::from_secs(1));
    let board = comparison.run(&data::penguins(), &CrossValidation::new())?;
    assert_eq!(Vec::from_iter(board.entries.iter().map(|entry| entry.model)), ["tree", "baseline"]);
    assert!((board.baseline().scores.mean().unwrap() - 152.0 / 344.0).abs() < 1e-3);
    assert!(board.skipped[0].reason.contains("1000"), "{board}");
    assert!(board.skipped[1].reason.contains("stopped after 1 s"), "{board}");
    assert!(board.finding().starts_with("tree predicts species best"));
    Ok(())
}

#[test]
fn errors_rank_lowest_first_and_noise_has_no_winner() -> Result<()> {
    let noise =
        |step: u32| Vec::from_iter((0..200_u32).map(|row| f64::from(row * row * step % 101)));
    let table = Table::new([
        Column::numbers("x", Vec::from_iter((0..200).map(f64::from))),
        Column::numbers("y", noise(7)),
    ])?;
    let pipelines =
        ["tree", "ridge"].map(|name| Pipeline::named(name, Task::Regression, "y").unwrap());
    let board =
        Comparison::of(pipelines).run(&table, &CrossValidation::new().metric(Metric::Rmse))?;
    assert!(board.entries.is_sorted_by_key(|entry| entry.scores.mean()));
    assert!(board.finding().starts_with("No model predicts y"), "{board}");
    Ok(())
}

#[test]
fn every_usual_choice_is_a_setting_in_range() -> Result<()> {
    let table = data::penguins();
    for model in [Task::Classification, Task::Regression].into_iter().flat_map(Task::models) {
        let pipeline = Pipeline::named(model.name, model.task, "body_mass_g")?
            .text((model.name == "text-cnn").then_some("note"));
        let choices = pipeline.usual_choices(&table);
        assert_eq!(
            choices.is_empty(),
            ["voting", "stacking"].contains(&model.name),
            "{}",
            model.name
        );
        for (key, choices) in choices {
            use ml_pipeline::eval::Choices::*;
            let texts = match choices {
                List(values) => values.iter().map(ml_pipeline::as_typed).collect(),
                Whole(low, high) => vec![low.to_string(), high.to_string()],
                Uniform(low, high) | Log(low, high) => vec![low.to_string(), high.to_string()],
                _ => unreachable!(),
            };
            texts.iter().try_for_each(|text| pipeline.clone().set(key, text)?.check_settings())?;
        }
    }
    Ok(())
}
