use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;
use ml_pipeline::{AnyClassifier, AnyRegressor, Family, Task, data};
use serde_json::json;

#[test]
fn a_setting_reaches_a_member_by_name_or_by_place() -> Result<()> {
    let mut stack = AnyClassifier::named("stacking")?;
    stack.set("estimators", "tree,adaboost,tree")?;
    stack.set("estimators.adaboost.estimator.max_depth", "2")?;
    stack.set("estimators.2.max_depth", "3")?;
    let members = &stack.settings()["estimators"];
    assert_eq!(members[1]["adaboost"]["estimator"]["tree"]["max_depth"], json!(2));
    assert_eq!(members[2]["tree"]["max_depth"], json!(3));
    assert_eq!(members[0]["tree"]["max_depth"], json!(null));
    for (key, expected) in [
        ("estimators.tree.max_depth", "0 (tree), 1 (adaboost), 2 (tree)"),
        ("estimators.0.depth", "max_depth, max_features"),
    ] {
        let error = stack.set(key, "1").unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    Ok(())
}

#[test]
fn whatever_nesting_can_be_fitted_can_be_loaded() -> Result<()> {
    let nested = |depth: usize| {
        let wrap = |inner: AnyClassifier, _| {
            BaggingClassifier::new(ClassMember::of(inner)).n_estimators(1).into()
        };
        Pipeline::classify("species", (0..depth).fold(TreeClassifier::new().into(), wrap))
    };
    let (table, model) = (data::penguins(), nested(8).fit(&data::penguins())?);
    let loaded: TableModel = file::from_bytes(&file::to_bytes(&model)?)?;
    assert_eq!(loaded.predict(&table)?, model.predict(&table)?);
    let error = nested(9).fit(&table).unwrap_err().to_string();
    assert!(error.contains("8 deep at most"), "{error}");
    Ok(())
}

#[test]
fn importances_follow_the_columns_that_each_member_drew() -> Result<()> {
    let column = |name, value: fn(u32) -> u32| {
        Column::numbers(name, (0..200).map(|row| f64::from(value(row))).collect::<Vec<_>>())
    };
    let columns = [column("a", |_| 1), column("b", |_| 2), column("c", |row| row % 10)];
    let table = Table::new([&columns[..], &[column("y", |row| row % 10 / 5)]].concat())?;
    let bagging =
        Pipeline::named("bagging", Task::Classification, "y")?.set("max_features", "1")?;
    assert_eq!(bagging.fit(&table)?.insights().importances[0], ("c".into(), 1.0));
    Ok(())
}

#[test]
fn each_member_is_prepared_as_it_would_be_alone() -> Result<()> {
    let table = data::penguins().without_missing("body_mass_g")?;
    let fit = |model: AnyRegressor, scale| {
        Pipeline::regress("body_mass_g", model).scale(scale).fit(&table)
    };
    let values = |model: &TableModel| -> Result<Vec<f64>> {
        let Predictions::Values(values) = model.predict(&table)? else { unreachable!() };
        Ok(values)
    };
    let members = ["tree", "ridge", "svm"].map(|name| AnyRegressor::named(name).unwrap());
    for scale in [Scale::Auto, Scale::None] {
        let vote = VotingRegressor::new(members.clone().map(ValueMember::of));
        let vote: TableModel = file::from_bytes(&file::to_bytes(&fit(vote.into(), scale)?)?)?;
        let scaled = Vec::from_iter(vote.insights().members.iter().map(|m| m.steps.scales()));
        assert_eq!(scaled, [false, scale == Scale::Auto, scale == Scale::Auto]);
        let mut gaps = values(&vote)?;
        for member in &members {
            let alone = values(&fit(member.clone(), scale)?)?;
            gaps.iter_mut().zip(alone).for_each(|(gap, value)| *gap -= value / 3.0);
        }
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-6), "{gaps:?}");
    }
    Ok(())
}
