use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;
use ml_pipeline::{LeftOut, Precision, data};
use serde_json::json;

fn read(file: &str) -> Table {
    Reader::new().read_from(file.as_bytes(), "t.csv").unwrap()
}

fn tree(target: &str) -> Pipeline {
    Pipeline::classify(target, TreeClassifier::new())
}

#[test]
fn the_example_file_becomes_a_served_row() {
    let customers = read(include_str!("../../examples/customers.csv"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plan.json.gz");
    Pipeline::classify("plan", ForestClassifier::new())
        .fit(&customers)
        .unwrap()
        .save(&path)
        .unwrap();
    let model = TableModel::load(&path).unwrap();
    let record = [("city", "lyon".into()), ("note", Value::Missing), ("age", 41.into())];
    assert_eq!(model.predict_record(&record).unwrap().to_string(), "family");
    assert!(model.predict_proba_record(&record).unwrap()[1] > 0.8);
    assert!(
        model.predict_record(&record[..2]).unwrap_err().to_string().contains("no column \"age\"")
    );
    assert!(model.predict_record(&[("age", "old".into()), ("city", "Lyon".into())]).is_err());
    assert_eq!(
        allocation_counter::measure(|| drop(
            model.predict_record(&[("age", 41.into()), ("city", "Lyon".into())])
        ))
        .count_total,
        0
    );
}

#[test]
fn records_tables_and_prepared_rows_agree() {
    let table = data::penguins().without_missing("body_mass_g").unwrap();
    for precision in [Precision::F32, Precision::F64] {
        let pipeline = Pipeline::regress("body_mass_g", ExtraTreesRegressor::new().n_estimators(5));
        let model = pipeline.scale(Scale::Standard).precision(precision).fit(&table).unwrap();
        let batch = model.predict(&table).unwrap();
        assert_eq!(model.predict_prepared(&model.prepare(&table).unwrap()).unwrap(), batch);
        let texts: Vec<_> =
            table.columns().iter().map(|column| (column.name(), column.to_categories())).collect();
        for (row, &expected) in batch.numbers().unwrap().iter().enumerate() {
            let record: Vec<_> = texts
                .iter()
                .map(|(name, cells)| (*name, cells.iter().nth(row).unwrap().into()))
                .collect();
            assert_eq!(model.predict_record(&record).unwrap().number(), Some(expected));
        }
    }
}

#[test]
fn labels_and_codes_survive_a_file_that_would_be_typed_otherwise() {
    let model = tree("y").fit(&read("zip,y\n01,1.0\n01,1.0\nA,0.0\nB,0.0\nA,0.0\n")).unwrap();
    let test = read("y,zip\n1,01\n2,01\n");
    assert_eq!(model.predict(&test).unwrap().labels().unwrap(), ["1.0", "1.0"]);
    let Evaluation::Classes(scores) = model.evaluate(&test).unwrap() else { panic!() };
    assert_eq!(scores.confusion.counts(), [[0.0; 3], [0.0, 1.0, 0.0], [0.0, 1.0, 0.0]]);
}

#[test]
fn an_unseen_category_counts_as_missing() {
    let model = tree("y").fit(&read("c,y\na,p\na,p\na,p\nb,q\nb,q\nNA,r\nNA,r\n")).unwrap();
    assert_eq!(model.predict_record(&[("c", "new".into())]).unwrap().label(), Some("r"));
}

#[test]
fn missing_targets_and_bad_weights_name_their_line() {
    let table = read("x,w,y\n1,1,a\n2,-1,b\n3,1,\n");
    assert!(
        tree("y")
            .fit(&table)
            .unwrap_err()
            .to_string()
            .starts_with("t.csv: line 4, column \"y\": the target is missing")
    );
    let error = tree("y").weight("w").fit(&table.without_missing("y").unwrap()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "t.csv: line 3, column \"w\": expected a weight of 0 or more, got -1"
    );
}

#[test]
fn weights_count_in_fitting_and_in_scoring() {
    let table = read("x,w,y\n1,1,a\n1,1,a\n1,6,b\n");
    let model = tree("y").weight("w").fit(&table).unwrap();
    assert_eq!(model.schema().fields().len(), 1);
    assert_eq!(model.evaluate(&table).unwrap().score(), Some(0.75));
}

#[test]
fn identifiers_are_left_out_unless_kept() {
    let table = read(
        ",UserId,CUSTOMERID,name,paid,body mass index,group_id,none,y\n0,7,1,a,1,20,1,,p\n1,8,2,b,2,21,1,,q\n",
    );
    let pipeline = tree("y").keep(["name"]);
    let design = pipeline.prepare(&table).unwrap();
    let left_out: Vec<&str> = design.left_out().iter().map(LeftOut::name).collect();
    assert_eq!(left_out, ["unnamed 1", "UserId", "CUSTOMERID", "none"]);
    assert!(tree("y").drop(["nmae"]).fit(&table).is_err());
}

#[test]
fn names_follow_through_preprocessing() {
    let table = read("city,age,y\nLyon,10,a\nNice,30,b\nLyon,30,a\nNice,10,b\n");
    let model = Pipeline::transform(StandardScaler::new()).drop(["y"]).fit(&table).unwrap();
    let Predictions::Features { names, values } = model.predict(&table).unwrap() else { panic!() };
    assert_eq!(names, ["city=Lyon", "city=Nice", "age"]);
    assert_eq!(values[..3], [1.0, -1.0, -1.0]);
    let insights = tree("y").fit(&table).unwrap().insights();
    assert_eq!(insights.importances, [("city".into(), 1.0), ("age".into(), 0.0)]);
    assert!(insights.rules.unwrap().starts_with("city is "));
}

#[test]
fn parts_of_a_model_file_must_fit_each_other() {
    let model = tree("species").scale(Scale::Standard).fit(&data::penguins()).unwrap();
    let saved: serde_json::Value =
        serde_json::from_slice(&file::to_bytes(&model).unwrap()).unwrap();
    for (place, value) in [
        ("/columns", json!([{"name": "island"}])),
        ("/learned/classifier/labels", json!(["one"])),
        ("/learned/classifier/model/steps/n_features", json!(3)),
        ("/learned/classifier/model/steps/categorical", json!([99])),
        ("/learned/classifier/model/steps/scaler/scales", json!([1.0])),
        ("/learned/classifier/model/steps/imputer", json!({"fills": [1.0]})),
    ] {
        let mut damaged = saved.clone();
        *damaged["model"].pointer_mut(place).unwrap() = value;
        let error =
            file::from_bytes::<TableModel>(damaged.to_string().as_bytes()).expect_err(place);
        assert!(error.to_string().starts_with("the model file is damaged"), "{error}");
    }
}
