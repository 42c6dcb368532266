//! The tile against plain loops.

use ml_core::rand::RngExt;
use ml_core::tile::{self, Affine, Lanes, Pairing, Panels, Postings};
use ml_core::{FeatureMatrix, Features, seed, simd, with_values};

/// Small whole numbers, half of them zero, so that every sum is exact.
fn whole_numbers(len: usize, task: u64) -> Vec<f64> {
    let mut random = seed::stream(0, task);
    (0..len).map(|_| f64::from(random.random_range(-9..9) * random.random_range(0..2))).collect()
}

fn sparse(values: &[f64], n_cols: usize, spacing: usize) -> FeatureMatrix {
    let (mut offsets, mut columns, mut stored) = (vec![0], Vec::new(), Vec::new());
    for row in values.chunks(n_cols) {
        for (col, &value) in row.iter().enumerate().filter(|cell| *cell.1 != 0.0) {
            columns.push(col);
            stored.push(value);
        }
        offsets.push(stored.len());
    }
    FeatureMatrix::sparse(n_cols * spacing, offsets, columns, stored).unwrap()
}

fn plain(pairing: Pairing, a: &[f64], b: &[f64]) -> f64 {
    let term = |(a, b): (&f64, &f64)| match pairing {
        Pairing::Product => a * b,
        Pairing::SquaredGap => (a - b).powi(2),
        Pairing::AbsoluteGap => (a - b).abs(),
    };
    a.iter().zip(b).map(term).sum()
}

fn dense_tiles_are_right<T: Lanes>() {
    for (n_left, n_right, n_cols) in
        [(1, 1, 1), (7, 70, 3), (100, 150, 130), (13, 16, 9), (7, 35, 1100)]
    {
        let (a, b) = (whole_numbers(n_left * n_cols, 0), whole_numbers(n_right * n_cols, 1));
        let narrow = |values: &[f64]| values.iter().map(|&v| T::from_f64(v)).collect::<Vec<_>>();
        let (left, right) = (narrow(&a), Panels::pack(&narrow(&b), n_cols));
        let write =
            |row: usize, out: &mut [T]| out.copy_from_slice(&narrow(&b[row * n_cols..][..n_cols]));
        let by_row = Panels::pack_each(n_right, n_cols, write);
        for pairing in [Pairing::Product, Pairing::SquaredGap, Pairing::AbsoluteGap] {
            let mut swept = Vec::new();
            tile::sweep(pairing, &left, &right, |rows, tile| {
                assert_eq!(rows.start * right.stride(), swept.len());
                swept.extend_from_slice(tile);
            });
            for (a, sums) in a.chunks(n_cols).zip(swept.chunks(right.stride())) {
                for (b, sum) in b.chunks(n_cols).zip(sums) {
                    assert_eq!(sum.to_f64(), plain(pairing, a, b));
                }
            }
            for level in simd::levels() {
                let mut out = vec![T::ZERO; n_left * right.stride()];
                T::fill(level, pairing, &left, &by_row, &mut out);
                assert_eq!(out, swept);
            }
        }
    }
}

#[test]
fn dense_tiles_match_plain_loops_on_every_level() {
    dense_tiles_are_right::<f32>();
    dense_tiles_are_right::<f64>();
}

#[test]
fn sparse_pairs_match_plain_loops_however_many_columns_are_empty() {
    let (a, b) = (whole_numbers(11, 0), whole_numbers(9 * 11, 1));
    for spacing in [1, 100, 1_000_000] {
        let (left, right) = (sparse(&a, 11, spacing), sparse(&b, 11, spacing));
        let mut products = [0.0; 9];
        Postings::new(right.view()).for_each_shared(left.view(), 0, |row, a, b| {
            products[row] += a * b;
        });
        let (mut added, postings) = ([0.0; 9], Postings::for_products(right.view()));
        with_values!(left.view(), |_| unreachable!(), |x| postings.add_products(x, 0, &mut added));
        assert_eq!(added, products);
        for (row, b) in b.chunks(11).enumerate() {
            assert_eq!(products[row], plain(Pairing::Product, &a, b));
            let mut gaps = 0.0;
            let other = right.view().rows(row..row + 1);
            tile::for_each_pair(left.view(), other, |_, a, b| gaps += (a - b).abs());
            assert_eq!(gaps, plain(Pairing::AbsoluteGap, &a, b));
        }
    }
}

#[test]
fn affine_scores_match_plain_loops() {
    let (n_rows, n_cols) = (700, 21);
    let values = whole_numbers(n_rows * n_cols, 0);
    for width in [1, 2, 11, 20, 37] {
        let affine = Affine::new(whole_numbers(n_cols * width, 1), whole_numbers(width, 2));
        let score = |row: &[f64], output: usize| {
            let terms = (0..n_cols).map(|col| row[col].abs() * affine.weights_of(col)[output]);
            terms.sum::<f64>() + affine.intercepts()[output]
        };
        let rows = values.chunks(n_cols);
        let expected: Vec<f64> = rows.flat_map(|x| (0..width).map(|at| score(x, at))).collect();
        let stored = sparse(&values, n_cols, 1);
        for x in [Features::row_major(&values, n_rows, n_cols).unwrap(), stored.view()] {
            let mut out = vec![f64::NAN; n_rows * width];
            affine.write(x, f64::abs, &mut out);
            assert_eq!(out, expected);
        }
    }
}

#[test]
fn matrices_survive_json() {
    let reload = |x: &FeatureMatrix| -> FeatureMatrix {
        serde_json::from_slice(&serde_json::to_vec(x).unwrap()).unwrap()
    };
    let single = FeatureMatrix::row_major(vec![0.1f32, 7.038531e-26, -3e38, 1e-45], 2, 2).unwrap();
    for x in [single, sparse(&whole_numbers(40, 0), 8, 3)] {
        assert_eq!(reload(&x), x);
    }
    assert!(reload(&FeatureMatrix::row_major(vec![f64::NAN], 1, 1).unwrap()).to_vec()[0].is_nan());
}
