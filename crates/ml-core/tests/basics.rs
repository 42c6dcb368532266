//! The shared pieces against a few naive lines.

use ml_core::rand::RngExt;
use ml_core::simd::{self, prelude::*};
use ml_core::{
    ClassWeight, Classes, CsrMatrix, DMatrix, Features, Moments, Result, Saved, file, math, scores,
    seed, split,
};
use serde::{Deserialize, Serialize};

fn cells(x: Features<'_>) -> Vec<f64> {
    let mut values = vec![0.0; x.n_rows() * x.n_cols()];
    x.copy_to(&mut values);
    values
}

#[test]
fn every_source_gives_the_same_cells() {
    let cell = |row: usize, col: usize| ((row * 7 + col * 3) % 5) as f64;
    let matrix = DMatrix::from_fn(300, 70, cell);
    let expected: Vec<f64> = (0..300 * 70).map(|at| cell(at / 70, at % 70)).collect();
    assert_eq!(cells((&matrix).into()), expected);
    assert_eq!(cells((&CsrMatrix::from(&matrix)).into()), expected);
    assert_eq!(cells((&matrix.clone().cast::<f32>()).into()), expected);

    let strided = Features::from(matrix.view_with_steps((1, 2), (3, 2), (1, 2)));
    let expected = [1, 3, 5].map(|row| [cell(row, 2), cell(row, 5)]);
    assert_eq!(cells(strided), expected.as_flattened());
    assert_eq!(strided.select_rows(&[2, 0]).to_vec(), [expected[2], expected[0]].as_flattened());
}

#[test]
fn moments_match_two_passes_in_any_storage() {
    let mut random = seed::stream(1, 0);
    let matrix = DMatrix::from_fn(40_000, 3, |row, col| match (col, row % 5) {
        (0, _) => 1e9 + random.random::<f64>(),
        (1, _) => 0.1,
        (_, 0) => f64::NAN,
        (_, 1) => 0.0,
        _ => random.random(),
    });
    let weights: Vec<f64> = (0..40_000).map(|row| f64::from(row % 3)).collect();
    let sparse = CsrMatrix::from(&matrix);
    for x in [Features::from(&matrix), Features::from(&sparse)] {
        let columns = Moments::of_columns(x.with_weights(&weights));
        assert_eq!((columns[1].mean, columns[1].variance()), (0.1, 0.0));
        for (col, offset) in [(0, 1e9), (2, 0.0)] {
            let pairs = (0..40_000).map(|row| (matrix[(row, col)] - offset, weights[row]));
            let pairs: Vec<_> = pairs.filter(|pair| !pair.0.is_nan()).collect();
            let total: f64 = pairs.iter().map(|pair| pair.1).sum();
            let mean = pairs.iter().map(|(v, w)| v * w).sum::<f64>() / total;
            let variance = pairs.iter().map(|(v, w)| (v - mean).powi(2) * w).sum::<f64>() / total;
            assert!((columns[col].mean - offset - mean).abs() < 1e-4);
            assert!((columns[col].variance() / variance - 1.0).abs() < 1e-5);
        }
    }
}

#[test]
fn splits_keep_each_group_s_share() {
    let groups: Vec<u32> = [(0, 70), (1, 20), (2, 9), (3, 1)]
        .into_iter()
        .flat_map(|(group, size)| vec![group; size])
        .collect();
    let count = |rows: &[usize], group| rows.iter().filter(|&&row| groups[row] == group).count();
    let parts = split::stratified(&groups, 0.2, 3).unwrap();
    assert_eq!([0, 1, 2, 3].map(|group| count(&parts.test, group)), [14, 4, 2, 0]);
    assert_eq!(parts.train.len(), 80);
    assert_ne!(parts, split::stratified(&groups, 0.2, 4).unwrap());
    assert_eq!(split::random(100, 0.07, 0).unwrap().test.len(), 7);
    assert!(split::random(1, 0.2, 0).is_err() && split::random(0, 0.2, 0).is_err());

    let folds = split::stratified_k_fold(&groups, 5, 0).unwrap();
    let mut tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
    tested.sort();
    assert!(tested.into_iter().eq(0..100));
    assert!(folds.iter().all(|fold| count(&fold.test, 1) == 4 && fold.train.len() == 80));
}

#[test]
fn class_weights_multiply_row_weights() {
    let (y, _) = Classes::encode(&["b", "a", "b", "b"]);
    let apply = |weight: ClassWeight, rows| weight.apply(&y, rows).map(|w| w.unwrap().to_vec());
    assert_eq!(apply(ClassWeight::Balanced, None).unwrap(), [2. / 3., 2., 2. / 3., 2. / 3.]);
    let named: ClassWeight = serde_json::from_str(r#"{"a": 5}"#).unwrap();
    assert_eq!(apply(named, Some(&[1., 2., 3., 0.])).unwrap(), [1., 10., 3., 0.]);
    let error = apply(ClassWeight::by_label([("c", 2.0)]), None).unwrap_err();
    assert_eq!(error.to_string(), "class_weight names \"c\", but the classes are a, b");
}

#[test]
fn weighted_quantiles_are_those_of_repeated_values() {
    let pairs = [(1.0, 2.0), (2.0, 0.0), (4.0, 1.0), (8.0, 3.0)];
    // NumPy's quantile of [1, 1, 4, 8, 8, 8].
    for (share, expected) in [(0.0, 1.0), (0.25, 1.75), (0.5, 6.0), (0.75, 8.0), (1.0, 8.0)] {
        assert_eq!(math::weighted_quantile(&pairs, share), Some(expected));
    }
    assert_eq!(math::weighted_quantile(&[(1.0, 0.25), (3.0, 0.25)], 0.5), Some(2.0));
    assert_eq!(math::weighted_quantile(&[], 0.5), None);
}

#[test]
fn r2_of_a_constant_truth_is_undefined() {
    assert_eq!(scores::r2(&[0.1; 3], &[0.2; 3], None).unwrap(), None);
    assert_eq!(scores::r2(&[0.0, 4.0], &[1.0, 3.0], None).unwrap(), Some(0.75));
}

#[inline(always)]
fn both_exps<S: Simd>(simd: S, x: f64) -> (f32, f64) {
    let narrow = simd::exp_f32(simd, S::f32s::splat(simd, x as f32));
    (narrow.as_slice()[0], simd::exp_f64(simd, S::f64s::splat(simd, x)).as_slice()[0])
}

#[test]
fn vector_exp_matches_the_standard_library_at_every_level() {
    for level in simd::levels() {
        for x in (-11_000..11_000).map(|step| f64::from(step as f32 * 0.0643)) {
            let (narrow, wide) = simd::dispatch!(level, simd => both_exps(simd, x));
            assert!((wide / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "{x}");
            let error = (f64::from(narrow) / x.exp() - 1.0).abs();
            assert!(x.abs() > 87.0 || error <= 2.0 * f64::from(f32::EPSILON), "{x}");
        }
        let lowest = simd::dispatch!(level, simd => both_exps(simd, f64::NEG_INFINITY));
        assert_eq!(lowest, (0.0, 0.0));
    }
}

#[derive(Serialize, Deserialize)]
struct Weights(#[serde(with = "file::exact")] Vec<f64>);

impl Saved for Weights {
    const KIND: &'static str = "weights";

    fn validate(&self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn floats_keep_their_bits_through_the_file() {
    let mut random = seed::stream(2, 0);
    let random_bits = std::iter::repeat_with(|| f64::from_bits(random.random()));
    let mut values: Vec<f64> = random_bits.filter(|v| !v.is_nan()).take(10_000).collect();
    values.extend([-0.0, 5e-324, f64::NEG_INFINITY, f64::INFINITY, f64::NAN]);
    let saved = file::to_bytes(&Weights(values.clone())).unwrap();
    let Weights(loaded) = file::from_bytes(&saved).unwrap();
    assert!(loaded.iter().map(|v| v.to_bits()).eq(values.iter().map(|v| v.to_bits())));
}

#[test]
fn a_newer_file_asks_for_an_upgrade() {
    let newer = br#"{"format":"ml-model","version":2,"kind":"weights","model":{"new":1}}"#;
    let error = file::from_bytes::<Weights>(newer).err().unwrap().to_string();
    assert_eq!(error, "the model file has version 2, but this release reads 1; upgrade ml");
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    std::fs::write(&path, "old").unwrap();
    let failed = file::write(&path, |out| {
        out.write_all(&[0; 100_000])?;
        Err(std::io::Error::other("the disk is full"))
    });
    assert!(failed.unwrap_err().to_string().ends_with("model.json: the disk is full"));
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_columns_of_no_rows_have_empty_moments() {
    let x = ml_core::Features::row_major::<f64>(&[], 0, 20).unwrap();
    assert_eq!(ml_core::Moments::of_columns(x), [ml_core::Moments::default(); 20]);
}
