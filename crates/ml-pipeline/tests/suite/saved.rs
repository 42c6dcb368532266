//! A saved model of every kind must open whole, and predict as it did, in every later release.
//!
//! The files in `tests/saved/VERSION` never change. `ML_PIN=1` adds those that are missing.

use std::io::Write;
use std::path::PathBuf;

use ml_pipeline::ml_core::{Fitted, Predictor, Saved, file};
use ml_pipeline::prelude::*;
use ml_pipeline::{
    SequencePipeline, Task, assoc, bandit, data, ensemble, eval, neighbors, nlp, nn,
};
use serde_json::{Value as Json, json};

/// Checks the file `name` of each version. `make` runs only to write it, and `predict` on what loads.
fn pin<M: Saved>(
    name: &str,
    make: impl FnOnce() -> Result<M>,
    predict: impl Fn(M) -> Result<Json>,
) {
    let folder = |version: u32| PathBuf::from(format!("tests/saved/{version}"));
    let newest = folder(file::VERSION).join(format!("{name}.json"));
    if !newest.exists() {
        assert!(std::env::var_os("ML_PIN").is_some(), "{name} is not pinned; run with ML_PIN=1");
        file::save(&make().expect(name), &newest).unwrap();
        let line = format!("{name}\t{}\n", predict(file::load(&newest).unwrap()).expect(name));
        let list = folder(file::VERSION).join("predictions.tsv");
        let mut list = std::fs::File::options().create(true).append(true).open(list).unwrap();
        list.write_all(line.as_bytes()).unwrap();
    }
    for folder in (1..=file::VERSION).map(folder) {
        let Ok(bytes) = std::fs::read(folder.join(format!("{name}.json"))) else { continue };
        let model: M = file::from_bytes(&bytes).expect(name);
        let parse = |bytes: &[u8]| serde_json::from_slice::<Json>(bytes).unwrap();
        let (old, new) = (parse(&bytes), parse(&file::to_bytes(&model).unwrap()));
        assert!(holds(&new["model"], &old["model"], 0.0), "{name} loses something as it loads");

        let list = std::fs::read_to_string(folder.join("predictions.tsv")).unwrap();
        let line = list.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t'));
        let (expected, found) = (parse(line.expect(name).as_bytes()), predict(model).expect(name));
        // Another processor sums in another order, and the networks work in single precision.
        assert!(holds(&found, &expected, 1e-5), "{name} gives {found}, not {expected}");
    }
}

/// Whether all of `old` is in `new`, with numbers within `tolerance`.
fn holds(new: &Json, old: &Json, tolerance: f64) -> bool {
    match (new, old) {
        (Json::Object(_), Json::Object(old)) => {
            old.iter().all(|(key, old)| holds(&new[key], old, tolerance))
        }
        (Json::Array(new), Json::Array(old)) => {
            new.len() == old.len()
                && new.iter().zip(old).all(|(new, old)| holds(new, old, tolerance))
        }
        (Json::Number(_), Json::Number(_)) => {
            let [new, old] = [new, old].map(|number| number.as_f64().unwrap());
            (new - old).abs() <= tolerance * old.abs().max(1.0)
        }
        _ => new == old,
    }
}

const N_ROWS: usize = 24;

fn x() -> Vec<[f64; 2]> {
    (0..N_ROWS).map(|row| [(row % 3 * 4 + row % 4) as f64, (row * 7 % 5) as f64]).collect()
}

fn labels() -> Vec<String> {
    (0..N_ROWS).map(|row| ["low", "middle", "high"][row % 3].into()).collect()
}

fn values() -> Vec<f64> {
    x().iter().map(|[a, b]| 3.0 * a - b * b).collect()
}

fn texts() -> Vec<String> {
    (0..N_ROWS)
        .map(|row| format!("{} day {}", ["cold wet", "mild", "hot dry"][row % 3], row % 2))
        .collect()
}

/// Numbers with a gap, categories, dates, text and a target `y` for `task`.
fn table(task: Task) -> Table {
    let days = (0..N_ROWS).map(|row| format!("{}/{}/2024", 1 + row, 1 + row % 12));
    let y = match task {
        Task::Classification => Column::text("y", labels()),
        _ => Column::numbers("y", values()),
    };
    let columns = [
        Column::numbers("a", Vec::from_iter(x().iter().map(|row| row[0]))),
        Column::numbers(
            "b",
            Vec::from_iter(x().iter().map(|row| if row[1] == 2.0 { f64::NAN } else { row[1] })),
        ),
        Column::text("side", (0..N_ROWS).map(|row| ["left", "right"][row % 2])),
        Column::dates("day", days).unwrap(),
        Column::text("note", texts()),
        y,
    ];
    Table::new(columns).unwrap()
}

fn pin_pipeline(name: &str, task: Task, make: impl FnOnce(&Table) -> Result<TableModel>) {
    let predict = |model: TableModel| {
        let found = model.predict(&table(task).select_rows(&[0, 1, 2, 6])?)?;
        let numbers = found.numbers().or(found.probabilities());
        Ok(json!([found.labels(), numbers, model.intervals(&found), model.label_sets(&found)]))
    };
    pin(&format!("pipeline-{name}"), || make(&table(task)), predict);
}

/// The same model with small settings, at any depth.
fn small(mut pipeline: Pipeline) -> Pipeline {
    let sizes = [
        ("n_estimators", "2"),
        ("min_samples_leaf", "2"),
        ("hidden_layer_sizes", "[3]"),
        ("n_clusters", "3"),
        ("embedding_size", "2"),
        ("n_filters", "2"),
        ("epochs", "3"),
        ("n_neighbors", "3"),
    ];
    for (key, value) in sizes {
        pipeline = pipeline.clone().set(key, value).unwrap_or(pipeline);
    }
    pipeline.clone().set("estimators", r#"["tree", "linear-svm"]"#).unwrap_or(pipeline)
}

#[test]
fn pipelines_of_every_listed_model() {
    for info in Task::ALL.into_iter().flat_map(Task::models) {
        let pipeline = small(Pipeline::named(info.name, info.task, "y").unwrap());
        let pipeline = if info.name == "text-cnn" { pipeline.text(["note"]) } else { pipeline };
        if pipeline.check_predicts().is_ok() {
            pin_pipeline(&format!("{}-{}", info.name, info.task), info.task, |table| {
                pipeline.fit(table)
            });
        }
    }
}

#[test]
fn pipelines_with_every_kind_of_step() {
    let classify = |model| Pipeline::named(model, Task::Classification, "y").unwrap();
    pin_pipeline("text", Task::Classification, |table| {
        classify("logistic").text(["note"]).fit(table)
    });
    pin_pipeline("f32", Task::Classification, |table| {
        classify("svm")
            .precision(ml_pipeline::Precision::F32)
            .set("probability", "true")?
            .fit(table)
    });
    pin_pipeline("label-sets", Task::Classification, |table| {
        classify("naive-bayes").fit(table)?.with_coverage(table, 0.8)
    });
    pin_pipeline("cutoff", Task::Classification, |table| {
        let (pipeline, costs) =
            (classify("logistic"), eval::Costs { false_positive: 1.0, false_negative: 9.0 });
        let two = table.select_rows(&Vec::from_iter((0..N_ROWS).filter(|row| row % 3 != 2)))?;
        let cutoff = pipeline.cutoff(&two, costs, &eval::CrossValidation::new().positive("low"))?;
        pipeline.fit(&two)?.with_cutoff(cutoff)
    });
    pin_pipeline("intervals", Task::Regression, |table| {
        let long = table.select_rows(&Vec::from_iter((0..6 * N_ROWS).map(|row| row % N_ROWS)))?;
        Pipeline::regress("y", RidgeRegressor::new()).fit(&long)?.with_coverage(table, 0.8)
    });
}

const QUERIES: [[f64; 2]; 3] = [[1.0, 2.0], [5.0, 0.0], [9.0, 4.0]];

#[test]
fn estimators_on_their_own() {
    macro_rules! pin_each {
        ($y:tt, $saved:expr; $($name:literal: $settings:expr,)*) => {
            $(pin_each!(@one $y, $saved, $name $settings);)*
        };
        (@one [$($y:expr)?], $saved:expr, $name:literal $settings:expr) => {
            pin($name, || $settings.fit(&x()[..] $(, &$y)?).map($saved), |model| {
                Ok(json!(model.outputs((&QUERIES).into())?))
            })
        };
    }
    let (tree, value_tree) =
        (|| TreeClassifier::new().max_depth(2), || TreeRegressor::new().max_depth(2));
    pin_each! { [labels()], std::convert::identity;
        "logistic-classifier": LogisticClassifier::new(),
        "svm-classifier": SvmClassifier::new(),
        "linear-svm-classifier": LinearSvmClassifier::new(),
        "knn-classifier": KnnClassifier::new(),
        "naive-bayes-classifier": NaiveBayesClassifier::new(),
        "tree-classifier": tree(),
        "forest-classifier": ForestClassifier::new().n_estimators(2),
        "boosting-classifier": BoostingClassifier::new().n_estimators(2).min_samples_leaf(4),
        "adaboost-classifier": ensemble::AdaBoostClassifier::new(tree().max_depth(1)).n_estimators(2),
        "bagging-classifier": ensemble::BaggingClassifier::new(tree()).n_estimators(2),
        "voting-classifier": ensemble::VotingClassifier::new((tree(), NaiveBayesClassifier::new())),
        "perceptron-classifier": PerceptronClassifier::new(),
        "mlp-classifier": MlpClassifier::new().hidden_layer_sizes(vec![3]).resumable(true),
        "text-cnn-classifier": TextCnnClassifier::new().embedding_size(2).n_filters(2),
        "stacking-classifier": ensemble::StackingClassifier::new([tree()], tree()),
    }
    pin_each! { [values()], Fitted::into_inner;
        "ols-regressor": OlsRegressor::new().degree(2),
        "penalised-regressor": LassoRegressor::new(),
        "svm-regressor": SvmRegressor::new(),
        "linear-svm-regressor": LinearSvmRegressor::new(),
        "knn-regressor": KnnRegressor::new(),
        "tree-regressor": value_tree(),
        "forest-regressor": ForestRegressor::new().n_estimators(2),
        "boosting-regressor": BoostingRegressor::new().n_estimators(2).min_samples_leaf(4),
        "adaboost-regressor": ensemble::AdaBoostRegressor::new(value_tree()).n_estimators(2),
        "bagging-regressor": ensemble::BaggingRegressor::new(value_tree()).n_estimators(2),
        "voting-regressor": ensemble::VotingRegressor::new([value_tree()]),
        "mlp-regressor": MlpRegressor::new().hidden_layer_sizes(vec![3]),
        "stacking-regressor": ensemble::StackingRegressor::new([value_tree()], value_tree()),
    }
    pin_each! { [], Fitted::into_inner;
        "decomposition": Pca::new(),
        "isolation-forest": IsolationForest::new().n_estimators(2),
        "local-outlier-factor": LocalOutlierFactor::new().n_neighbors(3),
        "one-class-svm": OneClassSvm::new(),
        "autoencoder": nn::Autoencoder::new().hidden_layer_sizes(vec![3]).n_components(1),
        "autoencoder-detector": nn::AutoencoderDetector::new().hidden_layer_sizes(vec![3]).n_components(1),
        "scaler": StandardScaler::new(),
        "imputer": data::Imputer::new(),
        "one-hot-encoder": data::OneHotEncoder::new(),
        "ordinal-encoder": data::OrdinalEncoder::new(),
        "polynomial-features": data::PolynomialFeatures::new(),
    }
}

#[test]
fn models_with_interfaces_of_their_own() {
    let x = &x()[..];
    pin(
        "k-means",
        || KMeans::new().n_clusters(3).fit(x).map(Fitted::into_inner),
        |model| Ok(json!(model.predict(&QUERIES)?)),
    );
    pin(
        "hierarchy",
        || Agglomerative::new().fit(x).map(Fitted::into_inner),
        |model| Ok(json!(model.labels())),
    );
    pin(
        "dendrogram",
        || Ok(Agglomerative::new().fit(x)?.dendrogram().clone()),
        |tree| Ok(json!(tree.cut(4)?)),
    );
    pin(
        "dbscan",
        || Dbscan::new().eps(1.5).min_samples(3).fit(x).map(Fitted::into_inner),
        |model| Ok(json!(model.labels())),
    );
    pin(
        "hdbscan",
        || Hdbscan::new().min_cluster_size(3).fit(x).map(Fitted::into_inner),
        |model| Ok(json!(model.labels())),
    );
    pin(
        "neighbor-index",
        || neighbors::NeighborSearch::new().fit(x).map(Fitted::into_inner),
        |index| Ok(json!(index.nearest(&[[4.2, 1.1]], 1)?[0][0].row)),
    );

    let baskets = texts().into_iter().map(|text| Vec::from_iter(text.split(' ').map(String::from)));
    let mine = || assoc::Miner::new().min_support(0.3).rules(&assoc::Baskets::new(baskets)?);
    pin("association-rules", mine, |rules| {
        Ok(rules.iter().map(|rule| json!([rule.to_string(), rule.lift()])).collect())
    });

    pin(
        "vectorizer",
        || Vectorizer::new().fit(&texts()),
        |model| {
            let row = model.transform(&["A cold, cold day"])?;
            Ok((0..model.n_outputs()).map(|col| row.view().get(0, col)).collect())
        },
    );
    pin(
        "vocabulary",
        || nlp::Vocabulary::new().fit(&texts()),
        |model| Ok(json!(model.encode("a hot day"))),
    );
}

#[test]
fn models_of_sequences() {
    use nlp::conll::{
        self,
        Column::{Entities, Tags},
    };
    let file =
        "Take VERB O\naspirin NOUN B-DRUG\n\nTake VERB O\nfolic ADJ B-DRUG\nacid NOUN I-DRUG\n";
    pin(
        "tagger",
        || nlp::Trainer::new().fit_tagger(&conll::parse(file, Tags)?),
        |tagger| Ok(tagger.tag("Take heparin").iter().map(|(_, tag)| *tag).collect()),
    );
    pin(
        "entity-recognizer",
        || nlp::Trainer::new().fit_recognizer(&conll::parse(file, Entities)?),
        |model| {
            Ok(model
                .entities("Take heparin")
                .iter()
                .map(|found| json!([found.text, found.label]))
                .collect())
        },
    );

    let network =
        || nn::Seq2Seq::new().embedding_size(3).hidden_size(4).learning_rate(0.05).epochs(60);
    let (sources, targets) = ([[1, 2], [2, 1], [2, 2]], [[2], [1], [2]]);
    pin(
        "seq2seq",
        || network().fit(&sources, &targets),
        |model| Ok(json!(model.predict(&sources)?)),
    );
    let pairs =
        || Table::new([Column::text("a", ["xy", "yx", "yy"]), Column::text("b", ["y", "x", "y"])]);
    pin(
        "sequence-pipeline",
        || SequencePipeline::new("b", network()).fit(&pairs()?),
        |model| Ok(json!([model.predict_text("xy")?, model.predict_text("yx")?])),
    );
}

#[test]
fn bandits_of_every_policy() {
    use bandit::*;
    let policies: [(&str, AnyPolicy); 7] = [
        ("ucb", Ucb::new().into()),
        ("kl-ucb", KlUcb::new().into()),
        ("thompson", Thompson::new().into()),
        ("gaussian-thompson", GaussianThompson::new().into()),
        ("epsilon-greedy", EpsilonGreedy::new().into()),
        ("uniform", Uniform::new().into()),
        ("lin-ucb", LinUcb::new().n_features(2).into()),
    ];
    let play = |bandit: &mut Bandit, name: &str| -> Result<Vec<usize>> {
        let round = |features: [f64; 2]| {
            let known = if name == "lin-ucb" { &features[..] } else { &[] };
            let arm = bandit.choose_for(known)?;
            bandit.learn_for(arm, known, f64::from(features[1] > arm as f64)).map(|()| arm)
        };
        x().into_iter().map(round).collect()
    };
    for (name, policy) in policies {
        let make = || {
            let mut bandit = Bandit::new(policy, ["a", "b", "c"])?;
            play(&mut bandit, name).map(|_| bandit)
        };
        pin(&format!("bandit-{name}"), make, |mut bandit| Ok(json!(play(&mut bandit, name)?)));
    }
}
