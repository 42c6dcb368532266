//! From counts to weights. The bags' own memory becomes the matrix's column numbers.

use ml_core::{FeatureMatrix, Precision, Real, Result};

use super::{Norm, VectorizerModel};
use crate::terms::Bags;

/// Fewer weights than this are not worth sharing between threads.
const MIN_SHARED: usize = 1 << 14;

pub(super) fn matrix(
    model: &VectorizerModel,
    bags: Bags,
    precision: Precision,
) -> Result<FeatureMatrix> {
    match precision {
        Precision::F32 => typed::<f32>(model, bags),
        Precision::F64 => typed::<f64>(model, bags),
    }
}

fn typed<T: Real>(model: &VectorizerModel, bags: Bags) -> Result<FeatureMatrix> {
    let mut values = vec![T::ZERO; bags.offsets().last().copied().unwrap_or(0)];
    write(model, &bags, bags.offsets(), &mut values);
    let (offsets, columns) = bags.into_layout();
    FeatureMatrix::sparse(model.n_outputs(), offsets, columns, values)
}

/// Writes the weights of the documents between `offsets`.
fn write<T: Real>(model: &VectorizerModel, bags: &Bags, offsets: &[usize], values: &mut [T]) {
    if values.len() > MIN_SHARED && offsets.len() > 2 {
        let middle = offsets.len() / 2;
        let (top, bottom) = values.split_at_mut(offsets[middle] - offsets[0]);
        rayon::join(
            || write(model, bags, &offsets[..=middle], top),
            || write(model, bags, &offsets[middle..], bottom),
        );
        return;
    }
    let (settings, idf) = (model.settings(), model.idf());
    let frequency = |count: i32| match f64::from(count) {
        _ if settings.binary => 1.0,
        count if settings.sublinear_tf => (1.0 + count.abs().ln()).copysign(count),
        count => count,
    };
    let mut row = Vec::new();
    for span in offsets.windows(2) {
        let weight = |(col, count)| frequency(count) * idf.get::<usize>(col).unwrap_or(&1.0);
        row.clear();
        row.extend(bags.between(span[0], span[1]).map(weight));
        let size: f64 = match settings.norm {
            Norm::L2 => row.iter().map(|weight| weight * weight).sum::<f64>().sqrt(),
            Norm::L1 => row.iter().map(|weight| weight.abs()).sum(),
            Norm::None => 1.0,
        };
        let cells = values[span[0] - offsets[0]..].iter_mut().zip(&row);
        cells.for_each(|(value, weight)| *value = T::from_f64(weight / size));
    }
}
