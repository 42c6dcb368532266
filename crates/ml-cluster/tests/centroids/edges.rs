//! The contract, and input at the edges.

use ml_cluster::{Init, KMeans, scores};
use ml_core::contract::Contract;
use ml_core::{ErrorKind, Features, Model, file};

use crate::{assert_close, blobs, dense, sparse};

#[test]
fn the_contract_holds() {
    let three = KMeans::new().n_clusters(3);
    let once = three.clone().n_init(1);
    for settings in [three, once.clone().init(Init::Random), once.batch_size(32)] {
        Contract::transformer(settings).samples().depends_on_column_scales().check();
    }
}

#[test]
fn more_clusters_than_different_rows_is_an_error() {
    let x = [[1.0], [1.0], [1.0], [5.0], [5.0]];
    let error = KMeans::new().n_clusters(3).fit(&x).unwrap_err();
    assert!(error.to_string().contains("3 different rows, but the data has 2"), "{error}");
    let model = KMeans::new().fit(&x).unwrap();
    assert_eq!((model.n_clusters(), model.inertia()), (2, 0.0));
    assert_eq!(KMeans::new().fit(&[[0.1]; 9]).unwrap().centres().as_slice(), [0.1]);
}

#[test]
fn tied_optima_give_one_model_at_any_thread_count() {
    let corners = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
    for init in [Init::Merged, Init::PlusPlus, Init::Random] {
        let settings = KMeans::new().n_clusters(2).n_init(30).init(init);
        let saved = [1, 2, 7].map(|n_threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
            let model = pool.install(|| settings.fit(&corners)).unwrap();
            assert_eq!(model.inertia(), 1.0);
            file::to_bytes(&*model).unwrap()
        });
        assert!(saved[0] == saved[1] && saved[0] == saved[2]);
    }
}

#[test]
fn wide_rows_give_one_model_at_any_thread_count() {
    let x = dense(&blobs(5000, 100, 9, 1.0, 0), 100);
    let saved = [1, 7].map(|n_threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(n_threads).build().unwrap();
        file::to_bytes(&*pool.install(|| KMeans::new().n_clusters(40).max_iter(8).fit(&x)).unwrap())
            .unwrap()
    });
    assert!(saved[0] == saved[1]);
}

#[test]
fn offsets_and_extreme_units_keep_the_clusters() {
    let line = [0.0, 1.0, 7.0, 8.0];
    let check = |x: Features<'_>, unit: f64| {
        let model = KMeans::new().n_clusters(2).fit(x).unwrap();
        assert_close(model.inertia(), unit * unit, 1e-5);
        let silhouette = scores::silhouette(x, model.labels()).unwrap().unwrap();
        assert_close(silhouette, 1.0 - (1.0 / 7.5 + 1.0 / 6.5) / 2.0, 1e-5);
    };
    check(dense(&line.map(|v| v + 1e9), 1).view(), 1.0);
    check(sparse(&line.map(|v| v + 1e9), 1).view(), 1.0);
    check(dense(&line.map(|v| v as f32 + 20_000.0), 1).view(), 1.0);
    for unit in [1e-30, 1e30] {
        check(dense(&line.map(|v| (v * unit) as f32), 1).view(), unit);
    }
    for unit in [1e-200, 1e200] {
        let error = KMeans::new().n_clusters(2).fit(&dense(&line.map(|v| v * unit), 1));
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Numerical);
    }
}

#[test]
fn a_centre_that_wins_no_row_is_moved() {
    let start = Init::Centres(vec![vec![0.0], vec![1e6], vec![1e6]]);
    let model = KMeans::new().init(start).fit(&[[0.0], [1.0], [10.0], [11.0], [30.0]]).unwrap();
    assert_eq!(model.inertia(), 1.0);
}

#[test]
fn heavy_rows_that_leave_do_not_spoil_the_mean() {
    let rows = [[-12.0], [-10.0], [10.0], [12.0], [0.0], [1.0]];
    let x = Features::from(&rows).with_weights(&[1e20, 1e20, 1e20, 1e20, 1.0, 1.0]);
    let start = Init::Centres(vec![vec![-23.0], vec![0.0], vec![23.0]]);
    let model = KMeans::new().init(start).tol(0.0).fit(x).unwrap();
    assert_eq!(model.centres().as_slice(), [-11.0, 0.5, 11.0]);
}

#[test]
fn stopping_at_the_limit_is_reported() {
    let x = dense(&blobs(500, 2, 1, 0.0, 0), 2);
    let settings = KMeans::new().n_clusters(8);
    assert!(settings.fit(&x).unwrap().converged());
    assert!(!settings.max_iter(1).fit(&x).unwrap().converged());
}

#[test]
fn bad_settings_are_named() {
    let given = |centre: Vec<f64>| KMeans::new().init(Init::Centres(vec![centre]));
    for (settings, words) in [
        (KMeans::new().n_clusters(0), "n_clusters must be"),
        (KMeans::new().batch_size(0), "batch_size must be"),
        (KMeans::new().tol(f64::NAN), "tol must be"),
        (given(vec![1.0]).n_clusters(2), "init holds 1 centres"),
        (given(vec![f64::NAN]), "must be finite"),
        (given(vec![1.0, 2.0]), "expected 1 values in centre 0"),
    ] {
        let message = settings.fit(&[[1.0], [2.0]]).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn scores_leave_out_noise_and_say_when_they_are_undefined() {
    let x = [[0.0], [2.0], [99.0], [10.0]];
    let each = scores::silhouette_samples(&x, &[7, 7, -1, 3]).unwrap();
    assert_eq!(each, [Some(0.8), Some(0.75), None, Some(0.0)]);
    assert_eq!(scores::mean_distance_within(&x, &[7, 7, -1, 3]).unwrap(), [0.0, 2.0]);
    for labels in [[0; 4], [-1; 4], [0, 1, 2, 3]] {
        assert_eq!(scores::silhouette(&x, &labels).unwrap(), None);
        assert_eq!(scores::davies_bouldin(&x, &labels).unwrap(), None);
        assert_eq!(scores::calinski_harabasz(&x, &labels).unwrap(), None);
    }
    assert!(scores::mean_distance_within(&x, &[-1; 4]).unwrap().is_empty());
    assert!(scores::mean_distance_to_centroid(&x, &[-1; 4]).unwrap().is_empty());
    assert_eq!(scores::silhouette(&x, &[0, 1]).unwrap_err().kind(), ErrorKind::Shape);
}
