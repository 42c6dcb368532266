use ml_core::{ErrorKind, Features};
use ml_neighbors::{
    Algorithm, KnnClassifier, LocalOutlierFactor, Metric, NeighborSearch, Neighbors,
};

fn searches() -> [NeighborSearch; 2] {
    [Algorithm::KdTree, Algorithm::Brute]
        .map(|algorithm| NeighborSearch::new().algorithm(algorithm))
}

fn pairs(found: &Neighbors, query: usize) -> Vec<(usize, f64)> {
    found[query].iter().map(|found| (found.row, found.distance)).collect()
}

#[test]
fn an_offset_costs_no_digits() {
    for search in searches() {
        let single = search.fit(&[[20000f32]]).unwrap().nearest(&[[20001f32]], 1).unwrap();
        assert_eq!(pairs(&single, 0), [(0, 1.0)]);
        let x = [0.0, 1.0, 7.0, 8.0].map(|value| [1e9 + value]);
        let within = search.fit(&x).unwrap().within(&x, 1.5).unwrap();
        assert_eq!(pairs(&within, 0), [(0, 0.0), (1, 1.0)]);
        assert_eq!(pairs(&within, 3), [(3, 0.0), (2, 1.0)]);
    }
}

#[test]
fn squares_neither_overflow_nor_vanish() {
    for (search, unit) in
        searches().iter().flat_map(|s| [(s, 2f64.powi(700)), (s, 2f64.powi(-700))])
    {
        let found = search.fit(&[[4.0 * unit], [0.0], [unit]]).unwrap().nearest(&[[3.0 * unit]], 2);
        assert_eq!(pairs(&found.unwrap(), 0), [(0, unit), (2, 2.0 * unit)]);
    }
}

#[test]
fn a_tied_vote_goes_to_the_nearer_row_whatever_its_label() {
    for labels in [["b", "a"], ["a", "b"]] {
        let model = KnnClassifier::new().n_neighbors(2).fit(&[[-1.0], [2.0]], &labels).unwrap();
        assert_eq!(model.predict_proba(&[[0.0]]).unwrap().as_slice(), [0.5, 0.5]);
        assert_eq!(model.predict_row(&[0.0]).unwrap(), &labels[0]);
    }
}

#[test]
fn tied_distances_go_to_the_earlier_row() {
    for search in searches() {
        let found =
            search.fit(&[[-2.0], [2.0], [-1.0], [1.0], [0.0]]).unwrap().nearest(&[[0.0]], 4);
        assert_eq!(pairs(&found.unwrap(), 0), [(4, 0.0), (2, 1.0), (3, 1.0), (0, 2.0)]);
    }
}

/// Quadratic work, in the build or in the queries, would take minutes.
#[test]
fn copies_and_sorted_rows_cost_no_more_than_others() {
    let copies = vec![[1.0, 1.0]; 200_000];
    let index = NeighborSearch::new().fit(&copies).unwrap();
    for queries in [&copies, &vec![[2.0, 2.0]; 200_000]] {
        let found = index.nearest(queries, 2).unwrap();
        assert!(found.iter().all(|nearest| (nearest[0].row, nearest[1].row) == (0, 1)));
    }
    let sorted: Vec<[f64; 2]> = (0..200_000).map(|row| [f64::from(row); 2]).collect();
    let found = NeighborSearch::new().fit(&sorted).unwrap().nearest(&sorted, 1).unwrap();
    assert!(found.iter().map(|nearest| nearest[0].row).eq(0..200_000));
}

#[test]
fn gower_takes_ranges_categories_and_missing_values() {
    let rows = [[20.0, 0.0, 1.0], [60.0, 2.0, f64::NAN], [f64::NAN; 3], [30.0, 1.0, 5.0]];
    let x = Features::from(&rows).with_categorical(&[1]);
    let index = NeighborSearch::new().metric(Metric::Gower).fit(x).unwrap();
    let found = index.nearest(&[[40.0, 2.0, 100.0]], 4).unwrap();
    assert_eq!(pairs(&found, 0), [(1, 0.25), (3, 0.75), (0, 2.5 / 3.0), (2, 1.0)]);
}

#[test]
fn many_copies_leave_outlier_factors_in_proportion() {
    let x =
        [vec![[0.0]; 30], (1..=10).map(|row| [f64::from(row)]).collect(), vec![[90.0]]].concat();
    let model = LocalOutlierFactor::new().n_neighbors(4).fit(&x).unwrap();
    let (usual, strange) = model.training_scores().split_at(40);
    assert!(usual.iter().all(|&score| score < 2.0) && strange[0] > 20.0, "{usual:?}");
}

#[test]
fn impossible_counts_are_refused() {
    let error = KnnClassifier::new().fit(&[[0.0], [1.0]], &[0, 1]).unwrap_err();
    assert_eq!(error.to_string(), "n_neighbors is 5, but there are only 2 rows; lower it");
    let index = NeighborSearch::new().fit(&[[0.0], [1.0]]).unwrap();
    for error in
        [index.nearest(&[[0.0]], 0), index.nearest(&[[0.0]], 3), index.within(&[[0.0]], -1.0)]
    {
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Setting);
    }
    assert!(serde_json::from_str::<KnnClassifier>(r#"{"n_neighbors": -1}"#).is_err());
}
