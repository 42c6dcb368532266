//! Values as counts, and their totals by class.

use ml_core::{Csr, Dense, Features, Real, simd};

use super::ClassTally;

/// Reads a value as a count or, given a threshold, as present or absent. Missing is zero.
#[derive(Clone, Copy)]
pub(crate) struct Count(pub(crate) Option<f64>);

impl Count {
    #[inline(always)]
    pub(crate) fn of(self, value: f64) -> f64 {
        match self.0 {
            Some(threshold) => f64::from(value > threshold),
            None if value > 0.0 => value,
            None => 0.0,
        }
    }

    #[inline(always)]
    fn is_unusual(self, value: f64) -> bool {
        if self.0.is_some() { value.is_nan() } else { value < 0.0 }
    }

    /// Writes the totals of `classes`, numbered from `first`, and returns whether any value was unusual.
    pub(super) fn sparse<T: Real>(
        self,
        values: Csr<'_, T>,
        x: Features<'_>,
        codes: &[u32],
        first: usize,
        classes: &mut [ClassTally],
    ) -> bool {
        // Written before they are read, fresh pages fault once and not twice.
        classes.iter_mut().for_each(|class| class.totals.fill(0.0));
        let mut unusual = false;
        for (row, &code) in codes.iter().enumerate() {
            let Some(class) = classes.get_mut((code as usize).wrapping_sub(first)) else {
                continue;
            };
            let ((columns, values), weight, totals) =
                (values.row(row), x.weight(row), &mut class.totals[..]);
            for (&col, value) in columns.iter().zip(values) {
                totals[col] += weight * self.of(value.to_f64());
                unusual |= self.is_unusual(value.to_f64());
            }
        }
        unusual
    }

    /// Adds each row to the totals of its class, and returns whether any value was unusual.
    pub(super) fn dense<T: Real>(
        self,
        values: Dense<'_, T>,
        x: Features<'_>,
        codes: &[u32],
        classes: &mut [ClassTally],
    ) -> bool {
        values.with_row_major(|values| {
            simd::dispatch!(simd::level(), _ => {
                for (at, (row, &code)) in values.chunks_exact(x.n_cols()).zip(codes).enumerate() {
                    let weight = x.weight(at);
                    for (total, value) in classes[code as usize].totals.iter_mut().zip(row) {
                        *total += weight * self.of(value.to_f64());
                    }
                }
                let mut unusual = false;
                for value in values {
                    unusual |= self.is_unusual(value.to_f64());
                }
                unusual
            })
        })
    }
}
