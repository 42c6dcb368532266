//! The data sets that the contract runs on.

use rand::RngExt;

use crate::{Accepts, Classes, FeatureMatrix, Features, Target, seed};

pub(super) const N_COLS: usize = 4;
/// The column of category numbers, which is marked as such for estimators that accept it.
pub(super) const CATEGORICAL: usize = 3;

/// Rows with a noisy class and value. Cells are multiples of 2⁻¹² below 8, so they survive `f32` and
/// an offset of 1e9 exactly, and a fifth of them are zero.
#[derive(Clone)]
pub(super) struct Data {
    pub(super) rows: Vec<[f64; N_COLS]>,
    pub(super) codes: Vec<u32>,
    pub(super) n_classes: usize,
    pub(super) values: Vec<f64>,
    pub(super) weights: Option<Vec<f64>>,
    pub(super) categorical: &'static [usize],
}

impl Data {
    /// The seed also chooses two or three classes, and whether to use missing values and categories.
    pub(super) fn generate(seed: u64, n_rows: usize, accepts: Accepts, counts: bool) -> Self {
        let mut random = seed::stream(seed, n_rows as u64);
        let n_classes = 2 + (seed % 2) as usize;
        let has_missing = accepts.missing && seed & 2 == 0;
        let categorical =
            if accepts.categorical && seed & 4 == 0 { &[CATEGORICAL][..] } else { &[] };
        let (mut rows, mut codes, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..n_rows {
            let class = index % n_classes;
            let mut row: [f64; N_COLS] = std::array::from_fn(|col| {
                let centre = if col == class { 1.5 } else { 0.0 };
                let cell = centre + f64::from(random.random_range(-8192..8192)) / 4096.0;
                let cell = if counts { (cell + 2.0).floor() } else { cell };
                if random.random_bool(0.2) { 0.0 } else { cell }
            });
            row[CATEGORICAL] = f64::from(random.random_range(0..3) + u32::from(class == 1));
            let noise = f64::from(random.random_range(-2048..2048)) / 4096.0;
            values.push(8.0 + row[0] - row[1] / 2.0 + row[CATEGORICAL] % 2.0 + noise);
            if has_missing && random.random_bool(0.15) {
                row[random.random_range(1..N_COLS)] = f64::NAN;
            }
            rows.push(row);
            codes.push(class as u32);
        }
        Self { rows, codes, n_classes, values, weights: None, categorical }
    }

    pub(super) fn classes(&self) -> Classes {
        let names: Vec<String> = (0..self.n_classes).map(|class| class.to_string()).collect();
        Classes::new(self.codes.clone(), names).expect("the codes are in range")
    }

    pub(super) fn x(&self) -> Features<'_> {
        Features::from(&self.rows)
            .with_categorical(self.categorical)
            .with_optional_weights(self.weights.as_deref())
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            rows: rows.iter().map(|&row| self.rows[row]).collect(),
            codes: rows.iter().map(|&row| self.codes[row]).collect(),
            values: self.values.select(rows),
            weights: self.weights.as_ref().map(|weights| weights.select(rows)),
            ..*self
        }
    }

    pub(super) fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        change(&mut copy);
        copy
    }

    pub(super) fn map_column(&self, col: usize, map: impl Fn(f64) -> f64) -> Self {
        self.changed(|data| data.rows.iter_mut().for_each(|row| row[col] = map(row[col])))
    }

    pub(super) fn column_major(&self) -> FeatureMatrix {
        let values = (0..N_COLS).flat_map(|col| self.rows.iter().map(move |row| row[col]));
        self.marked(FeatureMatrix::column_major(values.collect(), self.rows.len(), N_COLS))
    }

    pub(super) fn single_precision(&self) -> FeatureMatrix {
        let values = self.rows.as_flattened().iter().map(|&value| value as f32);
        self.marked(FeatureMatrix::row_major(values.collect(), self.rows.len(), N_COLS))
    }

    /// Every seventh row stores its zeros.
    pub(super) fn sparse(&self) -> FeatureMatrix {
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for (index, row) in self.rows.iter().enumerate() {
            for (col, &value) in row.iter().enumerate().filter(|c| *c.1 != 0.0 || index % 7 == 0) {
                columns.push(col);
                values.push(value);
            }
            offsets.push(values.len());
        }
        self.marked(FeatureMatrix::sparse(N_COLS, offsets, columns, values))
    }

    fn marked(&self, matrix: crate::Result<FeatureMatrix>) -> FeatureMatrix {
        matrix.expect("the shape is right").with_categorical(self.categorical.to_vec())
    }
}
