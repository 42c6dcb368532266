//! The rules of the contract that apply to models that do not predict.

use std::ops::ControlFlow;

use ml_cluster::{
    Agglomerative, Dbscan, DbscanModel, Division, Divisive, Hdbscan, HdbscanModel, HierarchyModel,
    Linkage,
};
use ml_core::{Context, CsrMatrix, DMatrix, ErrorKind, Estimator, Features, Saved, file};
use serde_json::{Value, json};

use crate::rows;

/// Reads all there is of a model, and gives its labels.
type Read<M> = fn(&M) -> Vec<i32>;

fn check<E: Estimator<Target = (), Model: Saved>>(settings: &E, read: Read<E::Model>) {
    let fit = |x: Features<'_>| settings.train(x, &(), &Context::new());
    let labels = |x: Features<'_>| read(&fit(x).unwrap());

    let x = rows(3, 150, 3, false).map(|value| (value * 4096.0).round() / 4096.0);
    let expected = labels((&x).into());
    assert!(expected.contains(&1));
    let (by_rows, narrow) = (x.transpose(), x.map(|value| value as f32));
    assert_eq!(labels(Features::row_major(by_rows.as_slice(), 150, 3).unwrap()), expected);
    assert_eq!(labels((&narrow).into()), expected);
    for moved in [x.add_scalar(1e9), &x * 1e-12, &x * 1e12, &x * 1e-200, &x * 1e200] {
        assert_eq!(labels((&moved).into()), expected);
    }
    match fit((&CsrMatrix::from(&x)).into()) {
        Ok(model) => assert_eq!(read(&model), expected),
        Err(error) => assert!(error.kind() == ErrorKind::Unsupported && !settings.accepts().sparse),
    }

    let wide = rows(5, 70, 60, false);
    if let Ok(model) = fit((&CsrMatrix::from(&wide)).into()) {
        assert_eq!(read(&model), labels((&wide).into()));
    }

    let tied = rows(4, 1200, 3, true);
    let saved = [1, 2, 7].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| file::to_bytes(&fit((&tied).into()).unwrap()).unwrap())
    });
    assert!(saved[0] == saved[1] && saved[0] == saved[2]);
    let loaded: E::Model = file::from_bytes(&saved[0]).unwrap();
    assert!(file::to_bytes(&loaded).unwrap() == saved[0]);

    let cancelling = Context::new().on_progress(|_| ControlFlow::Break(()));
    let error = settings.train((&x).into(), &(), &cancelling).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Cancelled);

    for n_rows in [1, 2, 3, 33] {
        assert_eq!(labels(Features::from(&x).rows(0..n_rows)).len(), n_rows);
        assert_eq!(labels((&DMatrix::from_element(n_rows, 2, 0.1)).into()).len(), n_rows);
    }
    for (n_rows, value) in [(0, 0.0), (9, f64::NAN), (9, f64::INFINITY)] {
        assert!(fit((&DMatrix::from_element(n_rows, 2, value)).into()).is_err());
    }
    assert!(fit(Features::from(&x).with_weights(&[1.0; 150])).is_err());

    let small = file::to_bytes(&fit(Features::from(&x).rows(0..12)).unwrap()).unwrap();
    assert!((0..small.len()).all(|cut| file::from_bytes::<E::Model>(&small[..cut]).is_err()));
    let outcomes = damaged(&serde_json::from_slice(&small).unwrap()).into_iter().map(|document| {
        file::from_bytes(document.to_string().as_bytes()).map(|model| read(&model))
    });
    assert!(outcomes.filter(Result::is_err).count() > 20);
}

/// Copies of a document, each with one part changed.
fn damaged(document: &Value) -> Vec<Value> {
    let within = |place: &dyn serde_json::value::Index| {
        let changed = damaged(&document[place]).into_iter().map(|part| {
            let mut copy = document.clone();
            copy[place] = part;
            copy
        });
        changed.collect::<Vec<_>>()
    };
    match document {
        Value::Object(fields) => fields.keys().flat_map(|name| within(name)).collect(),
        Value::Array(items) => {
            (0..items.len()).flat_map(|at| within(&at)).chain([json!(items[1..])]).collect()
        }
        _ => [0, 1, 13, 99, -2, i64::from(u32::MAX)].map(Value::from).into(),
    }
}

fn hierarchy(model: &HierarchyModel) -> Vec<i32> {
    let tree = model.dendrogram();
    assert_eq!(tree.leaf_order().len(), tree.cut_at(1.0).unwrap().len());
    assert!(model.choice().is_none_or(|words| words.contains("cluster")));
    model.labels().to_vec()
}

#[test]
fn agglomerative() {
    use Linkage::*;
    for linkage in [Single, Complete, Average, Centroid, Ward] {
        check(&Agglomerative::new().linkage(linkage), hierarchy);
    }
}

#[test]
fn divisive() {
    for method in [Division::Diana, Division::Bisecting] {
        check(&Divisive::new().method(method), hierarchy);
    }
}

#[test]
fn density() {
    check(&Dbscan::new(), |model: &DbscanModel| {
        assert_eq!(model.kinds().count(), model.labels().len());
        model.labels().to_vec()
    });
    check(&Hdbscan::new(), |model: &HdbscanModel| {
        assert_eq!(model.dendrogram().leaf_order().len(), model.labels().len());
        model.labels().to_vec()
    });
}
