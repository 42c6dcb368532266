//! The traits of fitted models, and the two thin wrappers that users hold.
//!
//! A model writes the outputs of one checked block of rows. Checks, batching and threads are
//! written once, in the provided methods here.

mod batch;
mod classifier;
mod fitted;

pub use classifier::Classifier;
pub use fitted::Fitted;

use crate::{
    Accepts, FeatureMatrix, Features, Precision, Real, Result, ensure, math, memory, scratch,
};

/// What fitting gives. It need not predict: a clustering may only describe its training rows.
pub trait Model: Send + Sync {
    /// The number of columns that it was fitted on.
    fn n_features(&self) -> usize;

    /// The kinds of input that it takes. Weights play no part after fitting.
    fn accepts(&self) -> Accepts;

    /// False if the fit stopped at its iteration limit.
    fn converged(&self) -> bool {
        true
    }
}

/// A model that maps each row to a fixed number of outputs.
pub trait Predictor: Model {
    /// The outputs of each row: 1 for a regressor, one a class for a classifier.
    fn n_outputs(&self) -> usize {
        1
    }

    /// How many rows of `x` to pass to [`write_outputs`](Self::write_outputs) at once. Blocks run in
    /// parallel; a single block runs on the calling thread.
    fn block_rows(&self, _x: Features<'_>) -> usize {
        1024
    }

    /// Overwrites `out` with the outputs of a checked block, row after row.
    /// Once warm it allocates nothing for one row; [`scratch`] lends buffers.
    fn write_outputs(&self, x: Features<'_>, out: &mut [f64]);

    /// Whether NaN or infinity in a row always shows in its outputs, and does no other harm. Only a
    /// block whose outputs are not all finite is then checked, so the others are read once.
    fn shows_bad_values(&self) -> bool {
        false
    }

    /// Checks `x` and writes its outputs, row after row.
    fn outputs_into(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        map_outputs(self, x, self.n_outputs(), out, |block, out| self.write_outputs(block, out))
    }

    /// Checks `x` and returns its outputs, row after row.
    fn outputs(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let mut out = memory::zeros(x.n_rows() * self.n_outputs());
        self.outputs_into(x, &mut out)?;
        Ok(out)
    }

    /// Checks `x` and calls `write`, in parallel, on each block of it with that block's part of
    /// `out`, which holds `width` items a row.
    fn map_blocks<T: Send>(
        &self,
        x: Features<'_>,
        width: usize,
        out: &mut [T],
        write: impl Fn(Features<'_>, &mut [T]) + Sync,
    ) -> Result<()> {
        batch::check_shape(x, self.n_features(), self.accepts())?;
        batch::run(x, self.accepts(), self.block_rows(x), width, out, &|block, out, check| {
            check().map(|()| write(block, out))
        })
    }

    /// As [`map_blocks`](Self::map_blocks), but `write` takes blocks whose values are unchecked, and
    /// returns true if its results prove them all finite. The other blocks are checked afterwards.
    fn map_unchecked_blocks<T: Send>(
        &self,
        x: Features<'_>,
        width: usize,
        out: &mut [T],
        write: impl Fn(Features<'_>, &mut [T]) -> bool + Sync,
    ) -> Result<()> {
        batch::check_shape(x, self.n_features(), self.accepts())?;
        batch::run(x, self.accepts(), self.block_rows(x), width, out, &|block, out, check| {
            if write(block, out) { Ok(()) } else { check() }
        })
    }

    /// Refuses rows that the model cannot take, for methods that do not work block by block.
    fn check_input(&self, x: Features<'_>) -> Result<()> {
        self.map_blocks(x, 1, &mut vec![(); x.n_rows()], |_, _| {})
    }
}

/// Maps blocks to numbers, and checks them as late as the model allows.
fn map_outputs<T: Real>(
    model: &(impl Predictor + ?Sized),
    x: Features<'_>,
    width: usize,
    out: &mut [T],
    write: impl Fn(Features<'_>, &mut [T]) + Sync,
) -> Result<()> {
    if !model.shows_bad_values() {
        return model.map_blocks(x, width, out, write);
    }
    model.map_unchecked_blocks(x, width, out, |block, out| {
        write(block, out);
        math::all_finite(out)
    })
}

/// A predictor whose one output estimates a number.
pub trait ValueModel: Predictor {}

/// A predictor with one output a class: its probability or, failing that, a score.
pub trait ClassModel: Predictor {
    /// Whether the outputs are probabilities.
    fn has_probabilities(&self) -> bool {
        true
    }

    /// Writes the class of each row of a checked block: by default, the first of highest output.
    fn write_classes(&self, x: Features<'_>, out: &mut [u32]) {
        let mut outputs = scratch::zeros(x.n_rows() * self.n_outputs());
        self.write_outputs(x, &mut outputs);
        math::argmax_of_rows(&outputs, out);
    }

    /// Checks `x` and writes the class number of each row.
    fn classes_into(&self, x: Features<'_>, out: &mut [u32]) -> Result<()> {
        self.map_blocks(x, 1, out, |block, out| self.write_classes(block, out))
    }

    /// Checks `x` and returns the class number of each row.
    fn classes(&self, x: Features<'_>) -> Result<Vec<u32>> {
        let mut out = vec![0; x.n_rows()];
        self.classes_into(x, &mut out)?;
        Ok(out)
    }

    /// Checks `x` and writes its probabilities, row after row, if the model has them.
    fn probabilities_into(&self, x: Features<'_>, out: &mut [f64]) -> Result<()> {
        ensure!(self.has_probabilities(), Unsupported, "this model gives no probabilities");
        self.outputs_into(x, out)
    }
}

/// A predictor whose one output is higher for stranger rows.
pub trait OutlierModel: Predictor {
    /// Rows that score above this are outliers.
    fn threshold(&self) -> f64;
}

/// A predictor whose outputs are new features.
pub trait Transformer: Predictor {
    /// The output columns that hold category numbers, given those of the input.
    fn categorical_outputs(&self, _inputs: &[usize]) -> Vec<usize> {
        Vec::new()
    }

    /// Checks `x` and returns its outputs in its precision. Override it to keep sparse input sparse.
    fn transformed_values(&self, x: Features<'_>) -> Result<FeatureMatrix> {
        self.dense_outputs(x, self.n_outputs(), |block, out| self.write_outputs(block, out))
    }

    /// Checks `x` and returns the new features, with the weights and categorical marks that apply.
    fn transformed(&self, x: Features<'_>) -> Result<FeatureMatrix> {
        Ok(self
            .transformed_values(x)?
            .with_categorical(self.categorical_outputs(x.categorical()))
            .with_optional_weights(x.weights().map(<[f64]>::to_vec)))
    }

    /// Checks `x` and collects `width` values a row from `write`, in the precision of `x`.
    fn dense_outputs(
        &self,
        x: Features<'_>,
        width: usize,
        write: impl Fn(Features<'_>, &mut [f64]) + Sync,
    ) -> Result<FeatureMatrix> {
        if x.precision() == Precision::F64 {
            let mut values = memory::zeros(x.n_rows() * width);
            map_outputs(self, x, width, &mut values, write)?;
            return FeatureMatrix::row_major(values, x.n_rows(), width);
        }
        let mut values = memory::zeros(x.n_rows() * width);
        map_outputs(self, x, width, &mut values, |block, out| {
            let mut wide = scratch::zeros(out.len());
            write(block, &mut wide);
            Features::one_row::<f64>(&wide).copy_to::<f32>(out);
        })?;
        FeatureMatrix::row_major(values, x.n_rows(), width)
    }
}
