//! Values from SciPy and scikit-learn, a worked example, and shapes whose groups are known.

use std::f64::consts::TAU;

use ml_cluster::{Agglomerative, Dbscan, Division, Divisive, Hdbscan, Linkage, PointKind};
use ml_core::rand::RngExt;
use ml_core::{Context, seed};
use serde::Deserialize;

use crate::{canonical, close};

#[derive(Deserialize)]
struct Fixture {
    x: Vec<[f64; 3]>,
    hierarchies: Vec<Hierarchy>,
    dbscan: Vec<(Dbscan, Vec<i32>, Vec<usize>)>,
    hdbscan: Vec<(Hdbscan, Vec<i32>, Vec<f64>)>,
}

#[derive(Deserialize)]
struct Hierarchy {
    settings: Agglomerative,
    matrix: Vec<[f64; 4]>,
    order: Vec<usize>,
    cophenetic: f64,
    height: f64,
    cut: Vec<i32>,
}

fn fixture() -> Fixture {
    serde_json::from_str(include_str!("../fixtures/shapes.json")).unwrap()
}

#[test]
fn hierarchies_match_scipy() {
    let Fixture { x, hierarchies, .. } = fixture();
    for case in hierarchies {
        let model = case.settings.fit(&x).unwrap();
        let tree = model.dendrogram();
        let matrix = tree.linkage_matrix();
        assert_eq!(matrix.len(), case.matrix.len());
        for (ours, theirs) in matrix.iter().zip(&case.matrix) {
            assert!((0..4).all(|at| close(ours[at], theirs[at])), "{ours:?} {theirs:?}");
        }
        assert_eq!(tree.leaf_order(), case.order);
        assert_eq!(tree.cut_at(case.height).unwrap(), canonical(&case.cut));
        assert!(close(model.cophenetic_correlation(&x).unwrap().unwrap(), case.cophenetic));
    }
}

#[test]
fn density_methods_match_scikit_learn() {
    let Fixture { x, dbscan, hdbscan, .. } = fixture();
    for (settings, labels, core) in dbscan {
        let model = settings.fit(&x).unwrap();
        assert_eq!(model.labels(), labels);
        let ours = model.kinds().enumerate().filter(|(_, kind)| *kind == PointKind::Core);
        assert_eq!(ours.map(|(row, _)| row).collect::<Vec<_>>(), core);
    }
    for (settings, labels, probabilities) in hdbscan {
        let model = settings.fit(&x).unwrap();
        let labels = canonical(&labels);
        let differs = |&row: &usize| {
            model.labels()[row] != labels[row]
                || !close(model.probabilities()[row], probabilities[row])
        };
        // Row 62 meets two clusters at one height. scikit-learn gives it to whichever sorts first.
        let tied = if settings.min_samples == Some(4) { vec![62] } else { vec![] };
        assert_eq!((0..x.len()).filter(differs).collect::<Vec<_>>(), tied);
        assert!(tied.iter().all(|&row| model.labels()[row] == -1));
    }
}

/// The five objects with which Kaufman and Rousseeuw explain DIANA.
#[test]
fn diana_splits_the_worked_example() {
    let table = [[0, 2, 6, 10, 9], [0, 0, 5, 9, 8], [0, 0, 0, 4, 5], [0, 0, 0, 0, 3]];
    let diana = Divisive::new().method(Division::Diana);
    let model = diana.fit_by(5, |a, b| f64::from(table[a][b]), &Context::new()).unwrap();
    assert_eq!(model.dendrogram().heights(), [2.0, 3.0, 5.0, 10.0]);
    assert_eq!(model.labels(), [0, 0, 1, 1, 1]);
}

#[test]
fn bisecting_splits_the_widest_cluster_first() {
    let x = [0.0, 2.0, 100.0, 101.0, 110.0, 111.0].map(|value| [value]);
    let model = Divisive::new().n_clusters(3).fit(&x).unwrap();
    assert_eq!(model.labels(), [0, 0, 1, 1, 2, 2]);
    assert_eq!(model.dendrogram().heights()[..4], [1.0, 1.0, 2.0, 202f64.sqrt()]);
}

#[test]
fn the_longest_gap_is_reported_with_its_runner_up() {
    let x = [0.0, 1.0, 5.0, 6.0, 16.0].map(|value| [value]);
    let single = Agglomerative::new().linkage(Linkage::Single);
    let model = single.fit(&x).unwrap();
    let words = "gives 2 clusters (from 4 to 10); the runner-up is 3 clusters (from 1 to 4)";
    assert!(model.choice().unwrap().ends_with(words));
    let model = single.distance_threshold(4.0).fit(&x).unwrap();
    assert_eq!((model.labels(), model.choice()), (&[0, 0, 1, 1, 2][..], None));
}

#[test]
fn defaults_find_two_rings_beside_a_far_row() {
    let mut random = seed::stream(0, 0);
    let ring = |row: usize| {
        let radius = (1 + row % 2) as f64 + random.random_range(-0.05..0.05);
        let angle = TAU * (row as f64 + random.random_range(0.0..2.0)) / 600.0;
        [radius * angle.cos(), radius * angle.sin()]
    };
    let x: Vec<_> = (0..600).map(ring).chain([[1e6, 0.0]]).collect();
    let (dbscan, hdbscan) = (Dbscan::new().fit(&x).unwrap(), Hdbscan::new().fit(&x).unwrap());
    let truth: Vec<i32> = (0..600).map(|row| row % 2).chain([-1]).collect();
    assert_eq!(dbscan.min_samples(), 4);
    assert_eq!(canonical(dbscan.labels()), truth);
    assert_eq!(hdbscan.labels(), truth);
}
