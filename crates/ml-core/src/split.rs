//! Seeded splits of row numbers into training and test rows.

use rand::seq::SliceRandom;

use crate::{Result, ensure, seed, settings};

/// Row numbers in two disjoint groups, each in rising order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// The rows to learn from.
    pub train: Vec<usize>,
    /// The rows to score on.
    pub test: Vec<usize>,
}

impl Partition {
    fn by(n_rows: usize, is_test: impl Fn(usize) -> bool) -> Self {
        let (test, train) = (0..n_rows).partition(|&row| is_test(row));
        Self { train, test }
    }
}

/// Sets aside a share of the rows for testing, rounded up, at random.
pub fn random(n_rows: usize, test_share: f64, seed: u64) -> Result<Partition> {
    stratified(&vec![0; n_rows], test_share, seed)
}

/// As [`random`], with each group (a class number, usually) split in the same proportion.
/// Every group keeps at least one training row, even if the test rows then number fewer.
pub fn stratified(groups: &[u32], test_share: f64, seed: u64) -> Result<Partition> {
    settings::proper_share("the test share", test_share)?;
    let order = shuffled_by_group(groups, seed);
    let members: Vec<&[usize]> = order.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
    let sizes: Vec<usize> = members.iter().map(|rows| rows.len()).collect();
    let mut is_test = vec![false; groups.len()];
    for (rows, count) in members.iter().zip(test_counts(&sizes, test_share)) {
        rows[..count].iter().for_each(|&row| is_test[row] = true);
    }
    ensure!(
        is_test.contains(&true),
        Data,
        "{} rows in {} groups are too few to set any aside for testing",
        groups.len(),
        sizes.len()
    );
    Ok(Partition::by(groups.len(), |row| is_test[row]))
}

/// Shares the test rows among the groups by largest remainder.
fn test_counts(sizes: &[usize], share: f64) -> Vec<usize> {
    let n_rows: usize = sizes.iter().sum();
    // 0.07 * 100 is a hair above 7, which must not round up to 8.
    let n_test = (share * n_rows as f64 * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize;
    let mut counts: Vec<usize> =
        sizes.iter().map(|&size| (size * n_test / n_rows).min(size - 1)).collect();
    let mut open: Vec<usize> = (0..sizes.len()).filter(|&g| counts[g] + 1 < sizes[g]).collect();
    open.sort_by_key(|&group| std::cmp::Reverse(sizes[group] * n_test % n_rows));
    open.truncate(n_test - counts.iter().sum::<usize>());
    open.into_iter().for_each(|group| counts[group] += 1);
    counts
}

/// `k` partitions of shuffled rows, in which every row is a test row once.
pub fn k_fold(n_rows: usize, k: usize, seed: u64) -> Result<Vec<Partition>> {
    stratified_k_fold(&vec![0; n_rows], k, seed)
}

/// As [`k_fold`], with each group spread evenly over the folds.
pub fn stratified_k_fold(groups: &[u32], k: usize, seed: u64) -> Result<Vec<Partition>> {
    let n_rows = groups.len();
    ensure!(k >= 2, Setting, "cross-validation needs at least 2 folds, got {k}");
    ensure!(k <= n_rows, Data, "{k} folds need at least {k} rows, got {n_rows}");
    let mut fold_of = vec![0; n_rows];
    for (place, row) in shuffled_by_group(groups, seed).into_iter().enumerate() {
        fold_of[row] = place % k;
    }
    Ok((0..k).map(|fold| Partition::by(n_rows, |row| fold_of[row] == fold)).collect())
}

fn shuffled_by_group(groups: &[u32], seed: u64) -> Vec<usize> {
    // A stream that no estimator's tasks reach, since a split and a model often share a seed.
    let mut random = seed::stream(seed, u64::MAX);
    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.shuffle(&mut random);
    order.sort_by_key(|&row| groups[row]);
    order
}
