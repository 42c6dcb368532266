//! Values from scikit-learn and SciPy.

use ml_cluster::{Init, KMeans, scores};
use serde::Deserialize;

use crate::{assert_close, dense, sparse};

#[derive(Deserialize)]
struct Case {
    x: Vec<Vec<f64>>,
    weights: Vec<f64>,
    labels: Vec<i32>,
    centres: Vec<f64>,
    inertia: f64,
    first_distances: Vec<f64>,
    best_inertia: f64,
    silhouettes: Vec<f64>,
    davies_bouldin: f64,
    calinski_harabasz: f64,
    within: Vec<f64>,
    to_centroid: Vec<f64>,
}

fn assert_all_close(actual: &[f64], expected: &[f64]) {
    assert_eq!(actual.len(), expected.len());
    actual.iter().zip(expected).for_each(|(&a, &e)| assert_close(a, e, 1e-8));
}

#[test]
fn fits_and_scores_match() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("../fixtures/kmeans.json")).unwrap();
    for case in cases {
        let (values, n_cols, k) = (case.x.concat(), case.x[0].len(), case.within.len());
        for x in [dense(&values, n_cols), sparse(&values, n_cols)] {
            let weighted = x.view().with_weights(&case.weights);
            let start = Init::Centres(case.x[..k].to_vec());
            let model = KMeans::new().init(start).tol(0.0).fit(weighted).unwrap();
            assert_eq!(model.labels(), case.labels);
            assert_all_close(model.centres().transpose().as_slice(), &case.centres);
            assert_all_close(
                &[model.inertia(), model.inertia_of(weighted).unwrap()],
                &[case.inertia; 2],
            );
            assert_all_close(&model.transform(&x).unwrap().to_vec()[..k], &case.first_distances);
            assert!(
                KMeans::new().n_clusters(k).fit(&x).unwrap().inertia() < 1.01 * case.best_inertia
            );

            let labels = &case.labels;
            let each = scores::silhouette_samples(&x, labels).unwrap();
            assert_all_close(&each.into_iter().flatten().collect::<Vec<_>>(), &case.silhouettes);
            let indices =
                [scores::davies_bouldin(&x, labels), scores::calinski_harabasz(&x, labels)];
            let expected = [case.davies_bouldin, case.calinski_harabasz];
            assert_all_close(&indices.map(|index| index.unwrap().unwrap()), &expected);
            assert_all_close(&scores::mean_distance_within(&x, labels).unwrap(), &case.within);
            assert_all_close(
                &scores::mean_distance_to_centroid(&x, labels).unwrap(),
                &case.to_centroid,
            );
        }
    }
}
