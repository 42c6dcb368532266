//! From counts to weights, written once into their place in the matrix.

use ml_core::{FeatureMatrix, Precision, Real, Result};
use rayon::prelude::*;

use super::{Norm, VectorizerModel};
use crate::terms::Bags;

pub(super) fn matrix(
    model: &VectorizerModel,
    bags: &[Bags],
    precision: Precision,
) -> Result<FeatureMatrix> {
    match precision {
        Precision::F32 => typed::<f32>(model, bags),
        Precision::F64 => typed::<f64>(model, bags),
    }
}

fn typed<T: Real>(model: &VectorizerModel, bags: &[Bags]) -> Result<FeatureMatrix> {
    let mut offsets = vec![0];
    for document in bags.iter().flat_map(Bags::documents) {
        offsets.push(offsets[offsets.len() - 1] + document.len());
    }
    let n_stored = offsets[offsets.len() - 1];
    let (mut columns, mut values) = (vec![0; n_stored], vec![T::ZERO; n_stored]);
    if let [only] = bags {
        write(model, only, &mut columns, &mut values);
    } else {
        let (mut columns, mut values) = (&mut columns[..], &mut values[..]);
        let part = |bags: &Bags| {
            columns.split_off_mut(..bags.n_entries()).zip(values.split_off_mut(..bags.n_entries()))
        };
        let parts: Vec<_> = bags.iter().filter_map(part).collect();
        let shards = parts.into_par_iter().zip(bags);
        shards.for_each(|((columns, values), bags)| write(model, bags, columns, values));
    }
    FeatureMatrix::sparse(model.n_outputs(), offsets, columns, values)
}

fn write<T: Real>(model: &VectorizerModel, bags: &Bags, columns: &mut [usize], values: &mut [T]) {
    let (settings, idf) = (model.settings(), model.idf());
    let frequency = |count: i32| match f64::from(count) {
        _ if settings.binary => 1.0,
        count if settings.sublinear_tf => (1.0 + count.abs().ln()).copysign(count),
        count => count,
    };
    let (mut row, mut start) = (Vec::new(), 0);
    for document in bags.documents() {
        row.clear();
        row.extend(document.zip(&mut columns[start..]).map(|((col, count), column)| {
            *column = col;
            frequency(count) * idf.get(col).unwrap_or(&1.0)
        }));
        let size: f64 = match settings.norm {
            Norm::L2 => row.iter().map(|weight| weight * weight).sum::<f64>().sqrt(),
            Norm::L1 => row.iter().map(|weight| weight.abs()).sum(),
            Norm::None => 1.0,
        };
        let cells = values[start..].iter_mut().zip(&row);
        cells.for_each(|(value, weight)| *value = T::from_f64(weight / size));
        start += row.len();
    }
}
