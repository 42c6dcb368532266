//! The function `(x - centre) * weights + offsets`, which is how every model here predicts.

use std::borrow::Cow;
use std::sync::OnceLock;

use ml_core::linalg::{add_product, padded};
use ml_core::{Dense, Features, Precision, Real, Result, ensure, file, scratch, simd, with_values};
use serde::{Deserialize, Serialize};

use super::block::pack;
use super::kernels::{add_chosen_rows, add_times};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LinearMap<'a> {
    /// One for each input, or none. Only centred `f32` input is multiplied in single precision.
    #[serde(default, skip_serializing_if = "<[f64]>::is_empty")]
    pub(crate) centre: Cow<'a, [f64]>,
    /// A row for each input, with a cell for each output.
    pub(crate) weights: Cow<'a, [f64]>,
    pub(crate) offsets: Vec<f64>,
    #[serde(skip)]
    single: OnceLock<Packed<f32>>,
    #[serde(skip)]
    double: OnceLock<Packed<f64>>,
    #[serde(skip)]
    uncentred_offsets: OnceLock<Vec<f64>>,
}

/// The map as the product kernel wants it. The offsets make up for the rounding of the centre.
#[derive(Clone, Debug)]
struct Packed<U> {
    shift: Vec<U>,
    weights: Vec<U>,
    offsets: Vec<f64>,
}

impl PartialEq for LinearMap<'_> {
    fn eq(&self, other: &Self) -> bool {
        (&self.centre, &self.weights, &self.offsets)
            == (&other.centre, &other.weights, &other.offsets)
    }
}

impl<'a> LinearMap<'a> {
    pub(crate) fn new(
        centre: impl Into<Cow<'a, [f64]>>,
        weights: impl Into<Cow<'a, [f64]>>,
        offsets: Vec<f64>,
    ) -> Self {
        let (single, double, uncentred_offsets) = Default::default();
        let (centre, weights) = (centre.into(), weights.into());
        Self { centre, weights, offsets, single, double, uncentred_offsets }
    }

    pub(crate) fn n_inputs(&self) -> usize {
        self.weights.len() / self.offsets.len()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let width = self.offsets.len();
        ensure!(width > 0, ModelFile, "it has no outputs");
        file::check_len("weights", self.weights.len(), self.n_inputs() * width)?;
        let n_centres = if self.centre.is_empty() { 0 } else { self.n_inputs() };
        file::check_len("centre", self.centre.len(), n_centres)
    }

    /// The offsets that go with inputs less `shift` instead of the centre.
    fn offsets_from(&self, shift: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut offsets = self.offsets.clone();
        let rows = self.centre.iter().zip(self.weights.chunks_exact(offsets.len()));
        for (input, (centre, weights)) in rows.enumerate() {
            let gap = shift(input) - centre;
            offsets.iter_mut().zip(weights).for_each(|(offset, weight)| *offset += gap * weight);
        }
        offsets
    }

    /// The outputs of a row of zeros.
    pub(crate) fn uncentred_offsets(&self) -> &[f64] {
        self.uncentred_offsets.get_or_init(|| self.offsets_from(|_| 0.0))
    }

    /// Overwrites `out` with the outputs of a block, row after row.
    pub(crate) fn write(&self, x: Features<'_>, out: &mut [f64]) {
        let width = self.offsets.len();
        with_values!(
            x,
            |dense| match x.precision() {
                _ if width == 1 => {
                    out.fill(self.offsets[0]);
                    add_times(dense, &self.centre, &self.weights, out);
                }
                Precision::F32 if !self.centre.is_empty() => self.multiply(&self.single, x, out),
                _ => self.multiply(&self.double, x, out),
            },
            |sparse| {
                let offsets = self.uncentred_offsets();
                simd::dispatch!(simd::level(), _ => {
                    for (row, out) in out.chunks_exact_mut(width).enumerate() {
                        let (columns, values) = sparse.row(row);
                        let cells = columns.iter().zip(values).map(|(&c, v)| (c, v.to_f64()));
                        out.copy_from_slice(offsets);
                        add_chosen_rows(cells, &self.weights, out);
                    }
                });
            }
        );
    }

    fn multiply<U: Real>(&self, packed: &OnceLock<Packed<U>>, x: Features<'_>, out: &mut [f64]) {
        let Packed { shift, weights, offsets } = packed.get_or_init(|| self.packed());
        // Few enough rows to stay in the first cache.
        let tall = ((24 << 10) / size_of_val(&shift[..]).max(1))
            .max(1)
            .next_multiple_of(8)
            .min(x.n_rows().max(1));
        let (stride, wide) = (padded::<U>(offsets.len()), padded::<U>(shift.len()));
        let (mut block, mut sums) =
            (scratch::zeros(tall * wide), scratch::zeros(x.n_rows() * stride));
        for (start, sums) in (0..).step_by(tall).zip(sums.chunks_mut(tall * stride)) {
            let rows = x.rows(start..start + sums.len() / stride);
            pack(rows, None, shift, &mut block, wide);
            let block = Dense::from_rows(&block, tall, wide).rows(0..rows.n_rows());
            add_product(
                sums,
                block.columns(0..shift.len()),
                Dense::from_rows(weights, shift.len(), stride),
            );
        }
        for (out, sums) in out.chunks_exact_mut(offsets.len()).zip(sums.chunks_exact(stride)) {
            for ((out, sum), offset) in out.iter_mut().zip(sums).zip(offsets) {
                *out = sum.to_f64() + offset;
            }
        }
    }

    fn packed<U: Real>(&self) -> Packed<U> {
        let (width, stride) = (self.offsets.len(), padded::<U>(self.offsets.len()));
        let mut shift: Vec<U> = self.centre.iter().map(|&centre| U::from_f64(centre)).collect();
        shift.resize(self.n_inputs(), U::ZERO);
        let mut weights = vec![U::ZERO; shift.len() * stride];
        for (out, row) in weights.chunks_exact_mut(stride).zip(self.weights.chunks_exact(width)) {
            out.iter_mut().zip(row).for_each(|(out, &weight)| *out = U::from_f64(weight));
        }
        Packed { offsets: self.offsets_from(|input| shift[input].to_f64()), shift, weights }
    }
}
