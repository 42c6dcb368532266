//! The function `(x - centre) * weights + offsets`, which is how every model here predicts.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use ml_core::linalg::{add_product, padded};
use ml_core::scratch::Scratch;
use ml_core::tile::{Lanes, add_chosen_rows, add_row_products, add_times, streamed_rows};
use ml_core::{Dense, Features, Precision, Real, Result, ensure, file, scratch, simd, with_values};
use serde::{Deserialize, Serialize};

use super::block::{block_rows_with, pack};

/// From this many bytes, a row repays the sum across lanes that ends a product along it.
const LONG_ROW: usize = 2048;
/// Up to this many outputs, that product beats one that packs the rows and pads the outputs.
const FEW_OUTPUTS: usize = 60;
/// Up to this many, it does for any row that fills a vector.
const VERY_FEW_OUTPUTS: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LinearMap<'a> {
    /// One for each input, or none. Only centred `f32` input is multiplied in single precision.
    #[serde(default, skip_serializing_if = "<[f64]>::is_empty")]
    pub(crate) centre: Cow<'a, [f64]>,
    /// A row for each input, with a cell for each output.
    pub(crate) weights: Cow<'a, [f64]>,
    pub(crate) offsets: Vec<f64>,
    #[serde(skip)]
    single: OnceLock<Arc<Packed<f32>>>,
    #[serde(skip)]
    double: OnceLock<Arc<Packed<f64>>>,
    #[serde(skip)]
    uncentred_offsets: OnceLock<Vec<f64>>,
}

/// The map as the product kernel wants it. The offsets make up for the rounding of the centre.
struct Packed<U> {
    shift: Scratch<U>,
    /// A padded row for each output if products run along the rows, and otherwise for each input.
    weights: Scratch<U>,
    offsets: Vec<f64>,
}

impl<U> fmt::Debug for Packed<U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packed").finish_non_exhaustive()
    }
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
        if let [offset] = self.offsets[..] {
            let terms = self.centre.iter().zip(&*self.weights).enumerate();
            return vec![terms.fold(offset, |sum, (input, (c, w))| sum + (shift(input) - c) * w)];
        }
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

    /// How many rows of `x` to predict at once.
    pub(crate) fn block_rows(&self, x: Features<'_>) -> usize {
        match self.offsets.len() {
            1 => streamed_rows(x),
            // Less work than this is done before a thread could wake.
            width if (x.n_stored() + 8 * x.n_rows()) * width <= 1 << 17 => x.n_rows().max(1),
            width => block_rows_with(x, width),
        }
    }

    /// Packs the weights for rows like `x`. Memory that another thread borrowed would not go back to it.
    pub(super) fn prepare(&self, x: Features<'_>) {
        self.write(x.rows(0..0), &mut []);
    }

    /// Overwrites `out` with the outputs of a block, row after row.
    pub(crate) fn write(&self, x: Features<'_>, out: &mut [f64]) {
        let width = self.offsets.len();
        if width == 1 {
            out.fill(if x.is_sparse() { self.uncentred_offsets()[0] } else { self.offsets[0] });
            return add_times(x, &self.centre, &self.weights, out);
        }
        with_values!(
            x,
            |dense| match x.precision() {
                Precision::F32 if !self.centre.is_empty() =>
                    self.multiply(&self.single, dense, out),
                _ => self.multiply(&self.double, dense, out),
            },
            |sparse| {
                let offsets = self.uncentred_offsets();
                simd::dispatch!(simd::level(), simd => {
                    for (row, out) in out.chunks_exact_mut(width).enumerate() {
                        let (columns, values) = sparse.row(row);
                        let cells = columns.iter().zip(values).map(|(&c, v)| (c, v.to_f64()));
                        out.copy_from_slice(offsets);
                        add_chosen_rows(simd, cells, &self.weights, out);
                    }
                });
            }
        );
    }

    fn runs_along_rows<U>(&self) -> bool {
        let (bytes, width) = (self.n_inputs() * size_of::<U>(), self.offsets.len());
        (bytes >= LONG_ROW && width <= FEW_OUTPUTS) || (bytes >= 64 && width <= VERY_FEW_OUTPUTS)
    }

    fn multiply<T: Real, U: Lanes>(
        &self,
        packed: &OnceLock<Arc<Packed<U>>>,
        x: Dense<'_, T>,
        out: &mut [f64],
    ) {
        let packed = packed.get_or_init(|| Arc::new(self.packed()));
        if !self.runs_along_rows::<U>() {
            return packed.multiply(x.into(), out);
        }
        let Packed { shift, weights, offsets } = &**packed;
        // Doubling fills short rows in a few copies.
        let mut filled = offsets.len().min(out.len());
        out[..filled].copy_from_slice(&offsets[..filled]);
        while filled < out.len() {
            out.copy_within(..filled.min(out.len() - filled), filled);
            filled *= 2;
        }
        let weights = Dense::from_rows(weights, offsets.len(), padded::<U>(shift.len()));
        add_row_products(x, shift, weights, out);
    }

    fn packed<U: Real>(&self) -> Packed<U> {
        let (n_inputs, width) = (self.n_inputs(), self.offsets.len());
        let mut shift = scratch::zeros(n_inputs);
        shift.iter_mut().zip(&*self.centre).for_each(|(out, &centre)| *out = U::from_f64(centre));
        let given = Dense::from_rows(&self.weights, n_inputs, width);
        let given = if self.runs_along_rows::<U>() { given.transpose() } else { given };
        let stride = padded::<U>(given.n_cols());
        let mut weights = scratch::zeros(given.n_rows() * stride);
        for (row, out) in weights.chunks_exact_mut(stride).enumerate() {
            given.for_each_in_row(row, |col, weight| out[col] = U::from_f64(weight));
        }
        Packed { offsets: self.offsets_from(|input| shift[input].to_f64()), shift, weights }
    }
}

impl<U: Real> Packed<U> {
    fn multiply(&self, x: Features<'_>, out: &mut [f64]) {
        let Self { shift, weights, offsets } = self;
        // Few enough rows to stay in the first cache.
        let tall = ((24 << 10) / ((shift.len() + 2 * offsets.len()) * size_of::<U>()))
            .max(1)
            .next_multiple_of(8)
            .min(x.n_rows().max(1));
        let (stride, wide) = (padded::<U>(offsets.len()), padded::<U>(shift.len()));
        let (mut block, mut sums) = (scratch::zeros(tall * wide), scratch::zeros(tall * stride));
        let width = offsets.len();
        let mut offsets = scratch::zeros(width.next_multiple_of(8));
        offsets[..width].copy_from_slice(&self.offsets);
        for (start, out) in (0..).step_by(tall).zip(out.chunks_mut(tall * width)) {
            let len = out.len() / width;
            pack(x.rows(start..start + len), None, shift, &mut block, wide);
            let block = Dense::from_rows(&block[..len * wide], len, wide).columns(0..shift.len());
            let sums = &mut sums[..len * stride];
            add_product(sums, block, Dense::from_rows(weights, shift.len(), stride));
            simd::dispatch!(simd::level(), _ => finish(sums, &offsets, width, out));
            sums.fill(U::ZERO);
        }
    }
}

/// Widens padded rows of sums and adds the padded offsets, eight at a time. What spills past the end
/// of a row is overwritten by the next.
#[inline(always)]
fn finish<U: Real>(sums: &[U], offsets: &[f64], width: usize, out: &mut [f64]) {
    for (row, sums) in sums.chunks_exact(padded::<U>(width)).enumerate() {
        let lines = sums.as_chunks::<8>().0.iter().zip(offsets.as_chunks::<8>().0);
        for (line, (sums, &(mut values))) in lines.enumerate() {
            for at in 0..8 {
                values[at] += sums[at].to_f64();
            }
            let out = &mut out[row * width + 8 * line..];
            match out.first_chunk_mut() {
                Some(out) => *out = values,
                None => out.iter_mut().zip(values).for_each(|(out, value)| *out = value),
            }
        }
    }
}
