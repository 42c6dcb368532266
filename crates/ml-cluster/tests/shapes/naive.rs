//! Each fast path against a few obvious lines.

use ml_cluster::{
    Agglomerative, Dbscan, Dendrogram, Divisive, Hdbscan, Linkage, Metric, PointKind,
};
use ml_core::{Context, DMatrix};
use ml_neighbors::NeighborSearch;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{canonical, close, rows};

#[derive(Clone, Debug)]
struct Case {
    shape: (u64, usize, usize, bool),
    metric: Metric,
    p: f64,
}

fn cases(most_rows: usize) -> impl Strategy<Value = Case> {
    use Metric::*;
    let plain = [Euclidean, Euclidean, Manhattan, Chebyshev, Cosine, Gower].map(|m| (m, 2.0));
    let shape = (any::<u64>(), 2..most_rows, select(vec![1, 2, 2, 3, 10, 29, 53]), any::<bool>());
    (shape, select([&plain[..], &[(Minkowski, 3.0)]].concat()))
        .prop_map(|(shape, (metric, p))| Case { shape, metric, p })
}

impl Case {
    /// The rows, and the distances between them.
    fn data(&self) -> (DMatrix<f64>, DMatrix<f64>) {
        let (seed, n, n_cols, tied) = self.shape;
        let x = rows(seed, n, n_cols, tied);
        let distance = NeighborSearch::new().metric(self.metric).p(self.p).distance(&x).unwrap();
        let all: Vec<Vec<f64>> = x.row_iter().map(|row| row.iter().copied().collect()).collect();
        let between = |a: usize, b: usize| f64::from(a != b) * distance.between(&all[a], &all[b]);
        (x, DMatrix::from_fn(n, n, between))
    }

    fn agglomerative(&self, linkage: Linkage) -> Agglomerative {
        Agglomerative::new().linkage(linkage).metric(self.metric).p(self.p)
    }
}

/// Every merge must be of two clusters that are nearest by the definition, whichever way ties fall.
fn check_merges(tree: &Dendrogram, apart: impl Fn(&[usize], &[usize]) -> f64) {
    let n = tree.n_rows();
    let mut members: Vec<Vec<usize>> = (0..n).map(|row| vec![row]).collect();
    let mut live: Vec<usize> = (0..n).collect();
    let mut known = DMatrix::from_element(2 * n, 2 * n, f64::INFINITY);
    (0..n).for_each(|b| (0..b).for_each(|a| known[(a, b)] = apart(&[a], &[b])));
    for merge in tree.merges() {
        let pairs = live.iter().flat_map(|&b| live.iter().map(move |&a| (a, b)));
        let least = pairs.map(|pair| known[pair]).fold(f64::INFINITY, f64::min);
        let own = known[(merge.left, merge.right)];
        assert!(close(own, least) && close(merge.height, least), "{merge:?}: {own}, {least}");
        live.retain(|&node| node != merge.left && node != merge.right);
        let both = [&members[merge.left][..], &members[merge.right]].concat();
        live.iter().for_each(|&a| known[(a, members.len())] = apart(&members[a], &both));
        live.push(members.len());
        members.push(both);
    }
}

fn by_pairs(linkage: Linkage, d: &DMatrix<f64>) -> impl Fn(&[usize], &[usize]) -> f64 {
    move |a, b| {
        let all = a.iter().flat_map(|&a| b.iter().map(move |&b| d[(a, b)]));
        match linkage {
            Linkage::Single => all.fold(f64::INFINITY, f64::min),
            Linkage::Complete => all.fold(0.0, f64::max),
            _ => all.sum::<f64>() / (a.len() * b.len()) as f64,
        }
    }
}

fn by_centroids(linkage: Linkage, x: &DMatrix<f64>) -> impl Fn(&[usize], &[usize]) -> f64 {
    move |a, b| {
        let (m, n) = (a.len() as f64, b.len() as f64);
        let sum = |rows: &[usize], col| rows.iter().map(|&row| x[(row, col)]).sum::<f64>();
        let square: f64 =
            (0..x.ncols()).map(|col| (sum(a, col) / m - sum(b, col) / n).powi(2)).sum();
        (square * if linkage == Linkage::Ward { 2.0 * m * n / (m + n) } else { 1.0 }).sqrt()
    }
}

fn dbscan(d: &DMatrix<f64>, eps: f64, min_samples: usize) -> (Vec<i32>, Vec<bool>) {
    let near = |a: usize| (0..d.nrows()).filter(move |&b| d[(b, a)] <= eps);
    let core: Vec<bool> = (0..d.nrows()).map(|row| near(row).count() >= min_samples).collect();
    let (mut labels, mut next) = (vec![-1; d.nrows()], 0);
    for start in 0..d.nrows() {
        if core[start] && labels[start] < 0 {
            let mut waiting = vec![start];
            while let Some(row) = waiting.pop() {
                if labels[row] < 0 {
                    labels[row] = next;
                    waiting.extend(near(row).filter(|_| core[row]));
                }
            }
            next += 1;
        }
    }
    (labels, core)
}

/// The distance from a row to its `k`th nearest, counting itself.
fn reach(d: &DMatrix<f64>, row: usize, k: usize) -> f64 {
    let mut sorted: Vec<f64> = d.column(row).iter().copied().collect();
    sorted.sort_by(f64::total_cmp);
    sorted[k.min(sorted.len()) - 1]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    })]

    #[test]
    fn linkages_of_pairs_merge_the_nearest(case in cases(170)) {
        let (x, d) = case.data();
        for linkage in [Linkage::Single, Linkage::Complete, Linkage::Average] {
            let settings = case.agglomerative(linkage);
            check_merges(settings.fit(&x).unwrap().dendrogram(), by_pairs(linkage, &d));
            let own = settings.fit_by(d.nrows(), |a, b| d[(a, b)], &Context::new()).unwrap();
            check_merges(own.dendrogram(), by_pairs(linkage, &d));
        }
    }

    #[test]
    fn linkages_of_centroids_merge_the_nearest_and_cut_exactly(case in cases(200)) {
        let (x, _) = case.data();
        for linkage in [Linkage::Ward, Linkage::Centroid] {
            let model = Agglomerative::new().linkage(linkage).fit(&x).unwrap();
            check_merges(model.dendrogram(), by_centroids(linkage, &x));
            for count in 1..=x.nrows() {
                let labels = model.dendrogram().cut(count).unwrap();
                assert_eq!(canonical(&labels), labels);
                assert_eq!(labels.into_iter().max(), Some(count as i32 - 1));
            }
        }
    }

    #[test]
    fn dbscan_is_the_naive_one(case in cases(500), k in 1..30usize, min_samples in 1..12usize) {
        let (x, d) = case.data();
        let eps = reach(&d, 0, k);
        let settings = Dbscan::new().eps(eps).min_samples(min_samples).metric(case.metric).p(case.p);
        let own = settings.fit_by(d.nrows(), |a, b| d[(a, b)], &Context::new());
        for model in [settings.fit(&x).unwrap(), own.unwrap()] {
            let core = model.kinds().map(|kind| kind == PointKind::Core).collect();
            assert_eq!((model.labels().to_vec(), core), dbscan(&d, eps, min_samples));
        }
    }

    #[test]
    fn hdbscan_is_single_linkage_on_mutual_reach(case in cases(170), k in 1..9usize) {
        let ((x, d), n) = (case.data(), case.shape.1);
        let cores: Vec<f64> = (0..n).map(|row| reach(&d, row, k)).collect();
        let mutual = DMatrix::from_fn(n, n, |a, b| d[(a, b)].max(cores[a]).max(cores[b]));
        let settings = Hdbscan::new().min_samples(k.min(n)).metric(case.metric).p(case.p);
        let model = settings.fit(&x).unwrap();
        check_merges(model.dendrogram(), by_pairs(Linkage::Single, &mutual));
        let backwards = settings.fit_by(n, |a, b| d[(n - 1 - a, n - 1 - b)], &Context::new());
        let labels: Vec<i32> = backwards.unwrap().labels().iter().rev().copied().collect();
        assert_eq!(canonical(&labels), model.labels());
    }

    #[test]
    fn dbscan_of_pairs_is_the_single_linkage_cut(case in cases(1500), share in 0.0..1.0f64) {
        let x = rows(case.shape.0, case.shape.1, case.shape.2.min(10), case.shape.3);
        let model = case.agglomerative(Linkage::Single).fit(&x).unwrap();
        let tree = model.dendrogram();
        let eps = tree.heights()[(share * tree.heights().len() as f64) as usize];
        let cut = tree.cut_at(eps).unwrap();
        let size = |label| cut.iter().filter(|&&other| other == label).count();
        let cut: Vec<i32> = cut.iter().map(|&label| if size(label) > 1 { label } else { -1 }).collect();
        let settings = Dbscan::new().eps(eps).min_samples(2).metric(case.metric).p(case.p);
        assert_eq!(settings.fit(&x).unwrap().labels(), canonical(&cut));
    }
}

#[test]
fn centroids_are_searched_across_groups_of_blocks() {
    let x = rows(1, 1060, 2, false);
    for linkage in [Linkage::Ward, Linkage::Centroid] {
        let model = Agglomerative::new().linkage(linkage).fit(&x).unwrap();
        check_merges(model.dendrogram(), by_centroids(linkage, &x));
    }
}

/// Enough rows and columns to be sifted on a projection. Sixteen copies of each column make every
/// distance four times as long.
#[test]
fn wide_rows_are_sifted_without_loss() {
    let narrow = rows(2, 4200, 4, false).map(|value| (value * 8.0).round());
    let wide = DMatrix::from_fn(4200, 64, |row, col| narrow[(row, col % 4)]);
    let dbscan = |x, eps| Dbscan::new().eps(eps).min_samples(8).fit(x).unwrap().labels().to_vec();
    assert_eq!(dbscan(&wide, 16.0), dbscan(&narrow, 4.0));
    let hdbscan = |x| Hdbscan::new().fit(x).unwrap().dendrogram().heights().to_vec();
    assert!(hdbscan(&wide).iter().zip(hdbscan(&narrow)).all(|(&wide, own)| wide == 4.0 * own));
}

/// Too many rows for all their pairs to be measured, so the tree is searched.
#[test]
fn a_searched_spanning_tree_has_the_least_lengths() {
    for (n_cols, tied, k) in [(2, false, 1), (2, false, 5), (4, true, 5), (3, false, 12)] {
        let n = 1300;
        let (x, d) = Case { shape: (3, n, n_cols, tied), metric: Metric::Euclidean, p: 2.0 }.data();
        let cores: Vec<f64> = (0..n).map(|row| reach(&d, row, k)).collect();
        let mut outside: Vec<_> = (1..n).map(|row| (f64::INFINITY, row)).collect();
        let (mut newest, mut lengths) = (0, Vec::new());
        while !outside.is_empty() {
            for (length, row) in &mut outside {
                *length = length.min(d[(*row, newest)].max(cores[*row]).max(cores[newest]));
            }
            outside.sort_by(|a, b| b.0.total_cmp(&a.0));
            let (length, row) = outside.pop().unwrap();
            newest = row;
            lengths.push(length);
        }
        lengths.sort_by(f64::total_cmp);
        assert_eq!(Hdbscan::new().min_samples(k).fit(&x).unwrap().dendrogram().heights(), lengths);
    }
}

#[test]
fn a_bisection_leaves_each_row_with_its_nearer_mean() {
    for (n_cols, tied) in [(1, false), (3, true), (10, false)] {
        let x = rows(4, 900, n_cols, tied);
        let mean = |rows: &[usize]| x.select_rows(rows).row_mean();
        let mut members: Vec<Vec<usize>> = (0..900).map(|row| vec![row]).collect();
        for merge in Divisive::new().fit(&x).unwrap().dendrogram().merges() {
            let (left, right) = (&members[merge.left], &members[merge.right]);
            for (side, own, other) in
                [(left, mean(left), mean(right)), (right, mean(right), mean(left))]
            {
                let is_nearer = |&row: &usize| {
                    (x.row(row) - &own).norm() <= (x.row(row) - &other).norm() + 1e-9
                };
                assert!(side.iter().all(is_nearer), "{merge:?}");
            }
            let both = [&left[..], right].concat();
            let centre = mean(&both);
            let squares: f64 = both.iter().map(|&row| (x.row(row) - &centre).norm_squared()).sum();
            assert!((merge.height - (2.0 * squares).sqrt()).abs() < 1e-9, "{merge:?}");
            members.push(both);
        }
    }
}
