use ml_pipeline::bayes::ColumnLikelihood::{Categorical, Gaussian, Multinomial};
use ml_pipeline::ml_core::file;
use ml_pipeline::prelude::*;
use ml_pipeline::{AnyClassifierModel, ErrorKind, Learned, Precision, Task, Typical};

/// The class is `yes` if the note says "great", the size is large, or the shop is `a`.
fn table() -> Table {
    let rows = || 0..240usize;
    let note = |row: usize| match row % 8 {
        0 => format!("a great thing, number w{}", row % 5),
        7 => String::new(),
        _ => format!("a dull thing, number w{}", row % 5),
    };
    let size = |row: usize| match row % 8 {
        1 => 9000.0 + row as f64,
        6 => f64::NAN,
        _ => 1000.0 + row as f64,
    };
    Table::new([
        Column::text("note", rows().map(note)),
        Column::numbers("size", Vec::from_iter(rows().map(size))),
        Column::text("shop", rows().map(|row| ["b", "c", "a", "b", "c", "b", "c", ""][row % 8])),
        Column::text("class", rows().map(|row| if row % 8 < 3 { "yes" } else { "no" })),
        Column::numbers("value", Vec::from_iter(rows().map(|row| f64::from(row % 8 < 3)))),
    ])
    .unwrap()
}

fn messages() -> Table {
    Reader::new().read_from(&include_bytes!("../../examples/messages.csv")[..], "messages").unwrap()
}

fn reloaded(model: &TableModel) -> TableModel {
    file::from_bytes(&file::to_bytes(model).unwrap()).unwrap()
}

#[test]
fn every_model_learns_from_text_numbers_and_categories_together() {
    let table = table();
    for (task, target, other) in
        [(Task::Classification, "class", "value"), (Task::Regression, "value", "class")]
    {
        for info in task.models() {
            let pipeline = Pipeline::named(info.name, task, target).unwrap();
            let pipeline = match info.name {
                // One reads only the text, and for the other the columns are too dependent.
                "text-cnn" | "naive-bayes" => continue,
                "lasso" | "elastic-net" => pipeline.set("alpha", "0.001").unwrap(),
                _ => pipeline,
            };
            let pipeline = pipeline.drop([other]).text(["note"]);
            assert!(pipeline.prepare(&table).unwrap().x().is_sparse());
            let model = reloaded(&pipeline.fit(&table).unwrap());
            // Without any one of the columns, an eighth of the rows would be wrong.
            let score = model.evaluate(&table).unwrap().score().unwrap();
            assert!(score > 0.9, "{} for {task}: {score}", info.name);
            model.insights();
        }
    }
}

#[test]
fn naive_bayes_counts_only_the_terms() {
    let pipeline = Pipeline::classify("class", NaiveBayesClassifier::new()).drop(["value"]);
    let model = pipeline.text(["note"]).fit(&table()).unwrap();
    let Learned::Classifier { model, .. } = model.learned() else { panic!() };
    let AnyClassifierModel::NaiveBayes(bayes) = model.inner() else { panic!() };
    let kinds = [0, 1, 2].map(|col| bayes.likelihood(col).unwrap());
    assert!(matches!(kinds, [Gaussian { .. }, Categorical(_), Multinomial(_)]));
}

#[test]
fn a_record_is_predicted_as_its_row_is() {
    let table = table();
    for (name, precision) in [("logistic", Precision::F32), ("forest", Precision::F64)] {
        let pipeline = Pipeline::named(name, Task::Classification, "class").unwrap();
        let model =
            pipeline.drop(["value"]).text(["NOTE"]).precision(precision).fit(&table).unwrap();
        let predicted = model.predict(&table).unwrap();
        for (row, note, size, shop) in
            [(0, Some("A GREAT thing: number w0"), 1000, Some("b")), (7, None, 1007, None)]
        {
            let record = [("shop", shop.into()), ("note", note.into()), ("size", size.into())];
            let expected = &predicted.probabilities().unwrap()[2 * row..][..2];
            let found = model.predict_proba_record(&record).unwrap();
            assert!((found[0] - expected[0]).abs() < 1e-6, "{found:?} {expected:?}");
        }
        let absent = model.predict_record(&[("size", 1.into()), ("shop", "a".into())]);
        assert!(absent.unwrap_err().to_string().contains("note"));
    }
}

#[test]
fn terms_and_their_weights_come_from_the_training_rows_alone() {
    let notes = ["red apple", "green apple", "secret word"];
    let all =
        Table::new([Column::text("note", notes), Column::text("y", ["a", "b", "a"])]).unwrap();
    let pipeline = Pipeline::classify("y", LogisticClassifier::new()).text(["note"]);
    let model = pipeline.fit(&all.select_rows(&[0, 1]).unwrap()).unwrap();
    let names: Vec<String> = model.features().into_iter().map(|feature| feature.name).collect();
    assert_eq!(names, ["note:apple", "note:green", "note:red"]);
    let expected = Vectorizer::new().fit(&notes[..2]).unwrap().transform(&notes).unwrap();
    assert_eq!(model.prepare(&all).unwrap(), expected);
}

#[test]
fn the_words_that_weigh_most_point_the_right_way() {
    let fit = |name: &str, task, target, other| {
        let pipeline = Pipeline::named(name, task, target).unwrap().drop([other]).text(["note"]);
        pipeline.fit(&table()).unwrap().insights()
    };
    let first = |insights: &ml_pipeline::Insights, side: Option<&str>| {
        let words = insights.words.iter().find(|words| words.towards.as_deref() == side);
        words.unwrap().terms[0].0.clone()
    };
    for name in ["naive-bayes", "logistic", "linear-svm"] {
        let insights = fit(name, Task::Classification, "class", "value");
        assert_eq!(
            [first(&insights, Some("yes")), first(&insights, Some("no"))],
            ["great", "dull"]
        );
    }
    let ridge = fit("ridge", Task::Regression, "value", "class");
    assert_eq!(first(&ridge, Some("higher")), "great");
    assert_eq!(ridge.coefficients[0].terms[0].0, "size");
    assert_eq!(first(&fit("tree", Task::Classification, "class", "value"), None), "great");
}

#[test]
fn several_text_columns_keep_their_own_terms() {
    let pipeline = Pipeline::classify("class", NaiveBayesClassifier::new()).drop(["value", "size"]);
    let pipeline = pipeline.text(["note", "shop"]).set("text.analyzer", "whitespace").unwrap();
    let words = reloaded(&pipeline.fit(&table()).unwrap()).insights().words;
    let mut heaviest = [&words[1].terms[0].0, &words[1].terms[1].0];
    heaviest.sort();
    assert_eq!(heaviest, ["note:great", "shop:a"]);
}

#[test]
fn clusters_are_described_by_their_words() {
    let notes = (0..20).map(|row| ["the cat purrs", "the bus stops"][row % 2]);
    let table = Table::new([Column::text("note", notes)]).unwrap();
    let found =
        Pipeline::cluster(KMeans::new().n_clusters(2)).text(["note"]).clusters(&table).unwrap();
    let of_cats = &found.profiles(&table).unwrap()[found.labels()[0] as usize];
    assert_eq!(of_cats.values, [Some(Typical::Text { words: vec!["cat".into(), "purrs".into()] })]);
}

#[test]
fn settings_that_go_by_the_columns_do_not_follow_the_terms() {
    let table = messages();
    let pairs = Vectorizer::new().ngram_range((1, 2));
    let dbscan = Pipeline::cluster(Dbscan::new()).text(["text"]).clusters(&table).unwrap();
    assert_eq!(dbscan.settings()["min_samples"], 5);
    let twice = table.stack(&table, &["text"]).unwrap();
    let pca = Pipeline::transform(Pca::new()).text(["text"]).vectorizer(pairs).fit(&twice).unwrap();
    assert_eq!(pca.insights().components.unwrap().loadings.len(), 100);
}

#[test]
fn a_last_document_keeps_its_paragraphs_and_a_repeated_id_is_left_out() {
    let rows = String::from_iter((0..9).map(|id| format!("{id},{},words\n", id % 2)));
    let file = format!("id,y,text\n{rows}0,1,\"first\n\nlast\n\"\n");
    let table = Reader::new().read_from(file.as_bytes(), "posts").unwrap();
    let model = Pipeline::classify("y", TreeClassifier::new()).text(["text"]).fit(&table).unwrap();
    let names = Vec::from_iter(model.features().into_iter().map(|feature| feature.name));
    assert_eq!(names, ["text:first", "text:last", "text:words"]);
}

#[test]
fn what_cannot_work_names_the_fix() {
    let refusal = |pipeline: Pipeline| pipeline.fit(&messages()).unwrap_err().to_string();
    let bayes = || Pipeline::classify("label", NaiveBayesClassifier::new());
    assert!(refusal(bayes()).contains("--text"));
    assert!(refusal(bayes().set("text.min_df", "2").unwrap()).contains("--text"));
    assert!(refusal(bayes().text(["label"])).contains("is the target"));
    assert!(refusal(Pipeline::cluster(Agglomerative::new()).text(["text"])).contains("svd"));
    assert_eq!(bayes().set("text.nothing", "1").unwrap_err().kind(), ErrorKind::Setting);
    let ols = Pipeline::regress("value", OlsRegressor::new()).text(["note"]);
    let few = table().select_rows(&[0, 1, 2, 3]).unwrap();
    assert!(ols.fit(&few).unwrap_err().to_string().contains("ridge"));
    assert!(bayes().unnamed_text(&ml_pipeline::data::penguins()).is_empty());
}

#[test]
fn a_file_whose_parts_do_not_fit_is_refused() {
    let pipeline = Pipeline::classify("class", LogisticClassifier::new()).text(["note"]);
    let saved: serde_json::Value =
        serde_json::from_slice(&file::to_bytes(&pipeline.fit(&table()).unwrap()).unwrap()).unwrap();
    for (path, value) in [
        ("/model/text", serde_json::json!(null)),
        ("/model/text/steps", serde_json::json!(null)),
        ("/model/text/encoder/terms", serde_json::json!([])),
        ("/model/text/encoder/terms/0/terms", serde_json::json!(["one"])),
        ("/model/columns/3/text", serde_json::json!(false)),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(path).unwrap() = value;
        assert!(file::from_bytes::<TableModel>(damaged.to_string().as_bytes()).is_err(), "{path}");
    }
}
