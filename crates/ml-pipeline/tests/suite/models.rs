use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;
use ml_pipeline::{AnyClassifier, ErrorKind, Family, Prepared, Task, data};
use serde_json::json;

/// Whatever is added to the list of models is tested here.
#[test]
fn every_listed_model_fits_a_mixed_table_and_reloads() {
    let (train, test) =
        data::penguins().without_missing("body_mass_g").unwrap().split(Split::test(0.25)).unwrap();
    for info in Task::ALL.into_iter().flat_map(Task::models).filter(|m| m.name != "text-cnn") {
        let name = format!("{} for {}", info.name, info.task);
        let target = if info.task == Task::Regression { "body_mass_g" } else { "species" };
        let pipeline = Pipeline::named(info.name, info.task, target).unwrap();
        if info.task == Task::Clustering {
            assert_eq!(pipeline.clusters(&train).expect(&name).labels().len(), train.n_rows());
            if info.name != "kmeans" {
                assert!(pipeline.fit(&train).is_err(), "{name}");
                continue;
            }
        }
        let model = pipeline.fit(&train).expect(&name);
        let loaded: TableModel = file::from_bytes(&file::to_bytes(&model).unwrap()).expect(&name);
        assert_eq!(loaded.predict(&test).unwrap(), model.predict(&test).unwrap(), "{name}");
        assert_eq!(loaded.insights(), model.insights(), "{name}");
        if model.target().is_some() {
            assert!(model.evaluate(&test).unwrap().score().unwrap() > 0.6, "{name}");
        }
        let defaults = (info.defaults)();
        assert!(info.fields.iter().all(|(field, _)| defaults.get(field).is_some()), "{name}");
    }
}

#[test]
fn settings_are_set_as_people_type_them() {
    let mut forest = AnyClassifier::named("forest").unwrap();
    for (key, text, expected) in [
        ("n_estimators", "1e2", json!(100)),
        ("max_depth", "3", json!(3)),
        ("max_depth", "None", json!(null)),
        ("max_features", ".5", json!(0.5)),
        ("max_features", "log2", json!("log2")),
        ("oob_score", "True", json!(true)),
        ("class_weight", r#"{"Yes": 2}"#, json!({"Yes": 2.0})),
        ("class_weight", "none", json!("none")),
    ] {
        forest.set(key, text).unwrap();
        assert_eq!(forest.settings()[key], expected, "{key}={text}");
    }
    let unknown = forest.set("depth", "3").unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::Setting);
    assert!(unknown.to_string().contains("max_depth, max_features"), "{unknown}");
    assert!(forest.set("max_depth", "-1").is_err() && forest.set("max_depth", "").is_err());
}

#[test]
fn members_are_names_or_tagged_settings() {
    let members: Vec<Prepared<AnyClassifier>> =
        serde_json::from_value(json!(["forest", {"tree": {"max_depth": 2}}])).unwrap();
    assert_eq!(
        members,
        [Prepared::of(ForestClassifier::new()), Prepared::of(TreeClassifier::new().max_depth(2))]
    );
    assert_eq!(
        serde_json::from_value::<Vec<Prepared<AnyClassifier>>>(json!(members)).unwrap(),
        members
    );
    assert!(serde_json::from_value::<AnyClassifier>(json!({"tree": {"depth": 2}})).is_err());
}

#[test]
fn the_target_decides_the_task() {
    let task = |values: Vec<f64>| Task::of_target(&Column::numbers("y", values));
    let cycle = |n: i32| (0..100).map(|row| f64::from(row % n)).collect();
    assert_eq!([task(cycle(20)), task(vec![0.0, 1.0, 0.0])], [Task::Classification; 2]);
    assert_eq!(
        [task(cycle(21)), task(vec![1.0, 2.0, 3.0]), task(vec![0.5; 9])],
        [Task::Regression; 3]
    );
    assert_eq!(Task::of_target(&Column::text("y", ["a", "b"])), Task::Classification);
}
