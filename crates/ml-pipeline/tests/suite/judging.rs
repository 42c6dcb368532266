//! Importance, dependence, costs, coverage, leaks and summaries, by original column.

use ml_core::file;
use ml_core::rand::RngExt;
use ml_pipeline::eval::{Costs, CrossValidation, PartialDependence, Permutation};
use ml_pipeline::prelude::*;
use ml_pipeline::{ColumnType, TableSummary, data};

/// `price` is `size`, plus 10 in the north, plus noise. `sold` is `yes` with the probability `size`.
fn houses(n_rows: usize, seed: u64) -> Table {
    let mut random = ml_core::seed::stream(seed, 0);
    let mut draws = || Vec::from_iter((0..n_rows).map(|_| random.random::<f64>()));
    let (size, noise, luck) = (draws(), draws(), draws());
    let price = (0..n_rows).map(|row| size[row] + noise[row] + [0.0, 10.0, 0.0][row % 3]);
    Table::new([
        Column::text("side", (0..n_rows).map(|row| ["east", "north", "west"][row % 3])),
        Column::numbers("price", Vec::from_iter(price)),
        Column::text(
            "sold",
            (0..n_rows).map(|row| if luck[row] < size[row] { "yes" } else { "no" }),
        ),
        Column::numbers("size", size),
    ])
    .unwrap()
}

fn reloaded(model: &TableModel) -> Result<TableModel> {
    file::from_bytes(&file::to_bytes(model)?)
}

#[test]
fn an_encoded_column_is_shuffled_and_varied_as_one() -> Result<()> {
    let model = Pipeline::regress("price", OlsRegressor::new()).fit(&houses(900, 0))?;
    let test = houses(900, 1);
    let found = model.permutation_importance(&test, &Permutation::new())?;
    assert_eq!(
        Vec::from_iter(found.columns.iter().map(|c| c.name.as_str())),
        ["side", "size", "sold"]
    );
    assert!((found.columns[0].mean - 2.0).abs() < 0.15);
    let side = model.partial_dependence(&test, "SIDE", &PartialDependence::new())?;
    assert_eq!(side.labels, ["east", "north", "west"]);
    assert!(
        side.means[0].iter().zip([1.0, 11.0, 1.0]).all(|(mean, truth)| (mean - truth).abs() < 0.1)
    );
    assert!(model.partial_dependence(&test, "price", &PartialDependence::new()).is_err());
    Ok(())
}

#[test]
fn a_cutoff_nears_the_ratio_of_the_costs_and_survives_saving() -> Result<()> {
    let (train, test) = (houses(6000, 0), houses(2000, 1));
    let pipeline = Pipeline::classify("sold", LogisticClassifier::new()).drop(["side", "price"]);
    let costs = Costs { false_positive: 1.0, false_negative: 4.0 };
    let cutoff = pipeline.cutoff(&train, costs, &CrossValidation::new())?;
    assert!(cutoff.positive == "yes" && (cutoff.threshold - 0.2).abs() < 0.07, "{cutoff}");
    let model = reloaded(&pipeline.fit(&train)?.with_cutoff(cutoff)?)?;
    let costs = model.mean_costs(&test, &model.predict(&test)?)?.unwrap();
    assert!((costs.with_cutoff - 0.4).abs() < 0.03 && costs.without > 0.55, "{costs:?}");
    for (size, label) in [(0.05, "no"), (0.35, "yes")] {
        assert_eq!(model.predict_record(&[("size", size.into())])?.label(), Some(label));
    }
    Ok(())
}

#[test]
fn saved_intervals_and_label_sets_cover_new_rows() -> Result<()> {
    let (train, unseen, test) = (houses(300, 0), houses(2000, 1), houses(2000, 2));
    let calibrated =
        |pipeline: Pipeline| reloaded(&pipeline.fit(&train)?.with_coverage(&unseen, 0.8)?);
    let model = calibrated(Pipeline::regress("price", TreeRegressor::new()))?;
    let intervals = model.intervals(&model.predict(&test)?).unwrap();
    let prices = test.numbers("price")?;
    let n_held = prices
        .iter()
        .zip(intervals)
        .filter(|&(&price, [low, high])| low <= price && price <= high)
        .count();
    assert!(n_held.abs_diff(1600) < 70, "{n_held}");

    let model = calibrated(Pipeline::classify("sold", LogisticClassifier::new()))?;
    let (sets, sold) =
        (model.label_sets(&model.predict(&test)?).unwrap(), test.column("sold")?.to_categories());
    let n_held = sold.iter().zip(sets).filter(|(label, set)| set.contains(&label.unwrap())).count();
    assert!(n_held.abs_diff(1600) < 70, "{n_held}");
    Ok(())
}

fn leaks(pipeline: &Pipeline, table: &Table) -> Result<Vec<String>> {
    let mut names: Vec<String> =
        pipeline.leaks(table)?.into_iter().map(|leak| leak.column).collect();
    names.sort();
    Ok(names)
}

#[test]
fn recodings_thresholds_and_telling_gaps_are_leaks_even_of_a_rare_class() -> Result<()> {
    // Sorted by the target, which a constant column must not profit from.
    let numbers = |name: &str, value: fn(u32, bool) -> f64| {
        Column::numbers(name, Vec::from_iter((0..20_000).map(|row| value(row, row >= 19_900))))
    };
    let table = Table::new([
        numbers("left", |_, left| left.into()),
        numbers("constant", |_, _| 1.0),
        numbers("noise", |row, _| (row * 7919 % 1009).into()),
        numbers("strong", |row, left| f64::from(left != (row % 10 == 0))),
        numbers("fee", |row, left| f64::from(row * 7919 % 1009) + if left { 2e3 } else { 0.0 }),
        numbers("end_day", |row, left| if left { f64::from(row % 365) } else { f64::NAN }),
        Column::text(
            "status",
            (0..20_000).map(|row| if row >= 19_900 || row % 200 == 0 { "closed" } else { "open" }),
        ),
    ])?;
    let pipeline = Pipeline::classify("left", TreeClassifier::new());
    assert_eq!(leaks(&pipeline, &table)?, ["end_day", "fee", "status"]);
    assert_eq!(leaks(&pipeline.drop(["fee"]), &table)?, ["end_day", "status"]);
    Ok(())
}

#[test]
fn a_transformed_number_is_a_leak_and_a_good_predictor_is_not() -> Result<()> {
    let table = data::penguins().without_missing("body_mass_g")?;
    let logs = Vec::from_iter(table.numbers("body_mass_g")?.iter().map(|mass| mass.ln()));
    let leaky = Table::new([table.columns(), &[Column::numbers("log", logs)]].concat())?;
    assert_eq!(leaks(&Pipeline::regress("body_mass_g", TreeRegressor::new()), &leaky)?, ["log"]);
    assert!(leaks(&Pipeline::classify("species", TreeClassifier::new()), &table)?.is_empty());
    Ok(())
}

#[test]
fn summaries_give_types_gaps_ranges_and_settings() -> Result<()> {
    let summary = TableSummary::of(&data::penguins());
    let (species, mass) = (&summary.columns[0], &summary.columns[5]);
    assert_eq!(
        (species.kind, &species.commonest[0]),
        (ColumnType::Category, &("Adelie".into(), 152))
    );
    let spread = mass.spread.unwrap();
    assert_eq!(
        (mass.missing, mass.distinct, spread.min, spread.median, spread.max),
        (2, 94, 2700.0, 4050.0, 6300.0)
    );
    assert!(
        (spread.mean - 4201.754386).abs() < 1e-6 && (spread.std.unwrap() - 801.954536).abs() < 1e-6
    );

    let model =
        Pipeline::classify("species", TreeClassifier::new().max_depth(2)).fit(&data::penguins())?;
    let text = model.summary().to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        text.contains("max_depth 2") && text.contains("island category Biscoe, Dream"),
        "{text}"
    );
    Ok(())
}
