use ml_pipeline::data::dates::written;
use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;

/// Two years from Monday 3 January 2022, day first: sales rise by 1 a day, and by 50 on Saturdays.
fn sales() -> Table {
    let row = |day: u32| {
        let date = written(f64::from(18_995 + day) * 86_400.0);
        let date: Vec<&str> = date.rsplit('-').collect();
        format!("{},{}\n", date.join("/"), day + if day % 7 == 5 { 50 } else { 0 })
    };
    let file = format!("day,sales\n{}", (0..730).map(row).collect::<String>());
    Reader::new().read_from(file.as_bytes(), "sales.csv").unwrap()
}

fn names(model: &TableModel) -> Vec<&str> {
    model.schema().fields().iter().map(|field| field.name.as_str()).collect()
}

#[test]
fn a_date_gives_its_trend_and_its_cycles_to_a_saved_model() {
    let model = Pipeline::regress("sales", OlsRegressor::new()).fit(&sales()).unwrap();
    assert_eq!(names(&model), ["day (days since 2022-01-03)", "day (month)", "day (weekday)"]);
    let model: TableModel = file::from_bytes(&file::to_bytes(&model).unwrap()).unwrap();
    // Saturday 3 February 2024 is 761 days on.
    for spelling in ["2024-02-03", "03/02/2024", "Feb 3, 2024", "20240203"] {
        let record = model.predict_record(&[("day", spelling.into())]).unwrap().number().unwrap();
        let read =
            model.reader().read_from(format!("day,x\n\"{spelling}\",1\n").as_bytes(), "t").unwrap();
        assert_eq!(read.notes().len(), usize::from(spelling.contains('/')));
        for table in [read, Table::new([Column::text("day", [spelling])]).unwrap()] {
            assert_eq!(model.predict(&table).unwrap().numbers().unwrap(), [record]);
        }
        assert!((record - 811.0).abs() < 1e-6, "{spelling}: {record}");
    }
    assert!(model.predict_record(&[("day", Value::Missing)]).is_ok());
    let error = model.predict_record(&[("day", "soon".into())]).unwrap_err().to_string();
    assert_eq!(error, "column \"day\": \"soon\" is not a date");
}

#[test]
fn cycles_need_a_target_and_the_rows_to_learn_them_from() {
    let regress = Pipeline::regress("sales", TreeRegressor::new());
    let few = sales().select_rows(&Vec::from_iter(0..100)).unwrap();
    assert_eq!(
        names(&regress.fit(&few).unwrap()),
        ["day (days since 2022-01-03)", "day (weekday)"]
    );
    let clusters = Pipeline::cluster(KMeans::new().n_clusters(2)).fit(&sales()).unwrap();
    assert_eq!(names(&clusters), ["day (days since 2022-01-03)", "sales"]);
    let times = Table::new([
        Column::dates("at", ["9:30", "5:15 pm"]).unwrap(),
        Column::numbers("sales", [1.0, 2.0]),
    ])
    .unwrap();
    let design = regress.prepare(&times).unwrap();
    assert_eq!((&*design.features()[0].name, design.x().get(1, 0)), ("at (hours)", 17.25));
}

#[test]
fn any_word_for_yes_finds_the_one_of_training() {
    let table =
        Table::new([Column::text("new", ["TRUE", "FALSE"]), Column::numbers("y", [5.0, 1.0])])
            .unwrap();
    let model = Pipeline::regress("y", TreeRegressor::new()).keep(["new"]).fit(&table).unwrap();
    for (value, expected) in [
        ("yes".into(), 5.0),
        (1.into(), 5.0),
        (true.into(), 5.0),
        ("N".into(), 1.0),
        (0.into(), 1.0),
    ] {
        assert_eq!(model.predict_record(&[("new", value)]).unwrap().number(), Some(expected));
    }
}
