//! The form of a [`FeatureMatrix`] in a model file, for models that keep training rows.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{FeatureMatrix, Precision, Real};
use crate::{Result, with_values};

/// The values, row after row. Marks and weights are not kept.
#[derive(Serialize, Deserialize)]
struct Stored {
    n_rows: usize,
    n_cols: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sparse: Option<Pattern>,
    values: Values,
}

#[derive(Serialize, Deserialize)]
struct Pattern {
    offsets: Vec<usize>,
    columns: Vec<usize>,
}

/// A missing value is `null`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Values {
    F32(#[serde(deserialize_with = "null_as_missing")] Vec<f32>),
    F64(#[serde(deserialize_with = "null_as_missing")] Vec<f64>),
}

fn null_as_missing<'de, D: Deserializer<'de>, T: Real + Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let values = Vec::<Option<T>>::deserialize(deserializer)?;
    Ok(values.into_iter().map(|value| value.unwrap_or(T::from_f64(f64::NAN))).collect())
}

impl Values {
    fn of<T: Real>(values: Vec<T>) -> Self {
        match T::PRECISION {
            Precision::F32 => Self::F32(bytemuck::cast_vec(values)),
            Precision::F64 => Self::F64(bytemuck::cast_vec(values)),
        }
    }
}

impl Serialize for FeatureMatrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (n_rows, n_cols) = (self.n_rows(), self.n_cols());
        let (sparse, values) =
            with_values!(self.view(), |x| (None, Values::of(x.row_major().into_owned())), |x| {
                let offsets = (0..=n_rows).map(|row| x.rows(0..row).stored().0.len()).collect();
                let (columns, values) = x.stored();
                (Some(Pattern { offsets, columns: columns.to_vec() }), Values::of(values.to_vec()))
            });
        Stored { n_rows, n_cols, sparse, values }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for FeatureMatrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { n_rows, n_cols, sparse, values } = Stored::deserialize(deserializer)?;
        match values {
            Values::F32(values) => matrix(n_rows, n_cols, sparse, values),
            Values::F64(values) => matrix(n_rows, n_cols, sparse, values),
        }
        .map_err(D::Error::custom)
    }
}

fn matrix<T: Real>(
    n_rows: usize,
    n_cols: usize,
    sparse: Option<Pattern>,
    values: Vec<T>,
) -> Result<FeatureMatrix> {
    let Some(Pattern { offsets, columns }) = sparse else {
        return FeatureMatrix::row_major(values, n_rows, n_cols);
    };
    crate::file::check_len("offsets", offsets.len(), n_rows.saturating_add(1))?;
    FeatureMatrix::sparse(n_cols, offsets, columns, values)
}
