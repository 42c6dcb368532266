//! What the defaults find.

use ml_cluster::{Init, KMeans};
use ml_core::FeatureMatrix;

use crate::{assert_close, blobs, dense};

/// `k` groups on a jittered grid in the plane, in turn, and the inertia that their own means give.
fn grid(n_rows: usize, k: usize) -> (FeatureMatrix, f64) {
    let (mut values, across) = (blobs(n_rows, 2, k, 3.0, 1), k.isqrt());
    for (row, values) in values.chunks_mut(2).enumerate() {
        values[0] += 9.0 * (row % k % across) as f64;
        values[1] += 9.0 * (row % k / across) as f64;
    }
    let start = Init::Centres(values.chunks(2).take(k).map(<[f64]>::to_vec).collect());
    let x = dense(&values, 2);
    let best = KMeans::new().init(start).fit(&x).unwrap().inertia();
    (x, best)
}

#[test]
fn one_start_finds_every_group() {
    for (n_rows, k) in [(3000, 15), (20_000, 40)] {
        let (x, best) = grid(n_rows, k);
        for seed in 0..10 {
            let settings = KMeans::new().n_clusters(k).n_init(1).seed(seed);
            assert_close(settings.fit(&x).unwrap().inertia(), best, 1e-3);
            assert_close(settings.batch_size(512).fit(&x).unwrap().inertia(), best, 0.02);
        }
    }
}

#[test]
fn a_tiny_distant_group_is_not_lost_in_the_sample() {
    let mut values = blobs(60_000, 2, 3, 50.0, 0);
    values[..4].fill(5000.0);
    for seed in 0..5 {
        let model = KMeans::new().n_clusters(4).seed(seed).fit(&dense(&values, 2)).unwrap();
        assert_eq!(model.labels().iter().filter(|&&label| label == model.labels()[0]).count(), 2);
    }
}

#[test]
fn the_elbow_counts_the_groups_past_its_first_range() {
    for k in [2, 5, 15, 26] {
        let model = KMeans::new().fit(&grid(40 * k, k).0).unwrap();
        let elbow = model.elbow().unwrap();
        assert_eq!(model.n_clusters(), k, "{}", elbow.reason);
        assert_eq!(elbow.curve[k - 1].inertia, model.inertia());
        assert!(elbow.curve.len() > k + 2 && elbow.reason.contains(&format!("is at {k}")));
    }
}

#[test]
fn data_without_groups_is_said_to_have_no_elbow() {
    let model = KMeans::new().fit(&dense(&blobs(600, 6, 1, 0.0, 0), 6)).unwrap();
    let reason = model.choice().unwrap();
    assert!(reason.contains("no clear elbow") && reason.contains("no real groups"), "{reason}");
}
