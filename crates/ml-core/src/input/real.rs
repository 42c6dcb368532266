//! The two float types.

use std::fmt::Debug;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use super::{Csr, Dense, Storage};

/// The precision of stored features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// Single precision.
    F32,
    /// Double precision.
    #[default]
    F64,
}

mod sealed {
    pub trait Sealed {}
}

/// `f32` or `f64`, for kernels that are written once for both.
pub trait Real:
    sealed::Sealed
    + bytemuck::Pod
    + Debug
    + Default
    + PartialOrd
    + Send
    + Sync
    + Sum
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
{
    /// Zero.
    const ZERO: Self;
    /// Which of the two types this is.
    const PRECISION: Precision;
    /// The gap between 1 and the next value.
    const EPSILON: f64;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
    /// The same value, widened.
    fn to_f64(self) -> f64;
    /// Whether the value is missing.
    fn is_nan(self) -> bool;
    /// Whether the value is neither missing nor infinite.
    fn is_finite(self) -> bool;
    /// Erases the type of dense values.
    fn dense(values: Dense<'_, Self>) -> Storage<'_>;
    /// Erases the type of sparse values.
    fn sparse(values: Csr<'_, Self>) -> Storage<'_>;
}

macro_rules! real {
    ($float:ty, $precision:ident, $dense:ident, $sparse:ident) => {
        impl sealed::Sealed for $float {}

        impl Real for $float {
            const ZERO: Self = 0.0;
            const PRECISION: Precision = Precision::$precision;
            const EPSILON: f64 = <$float>::EPSILON as f64;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn is_nan(self) -> bool {
                self.is_nan()
            }
            #[inline(always)]
            fn is_finite(self) -> bool {
                self.is_finite()
            }
            #[inline]
            fn dense(values: Dense<'_, Self>) -> Storage<'_> {
                Storage::$dense(values)
            }
            #[inline]
            fn sparse(values: Csr<'_, Self>) -> Storage<'_> {
                Storage::$sparse(values)
            }
        }
    };
}

real!(f32, F32, Dense32, Sparse32);
real!(f64, F64, Dense64, Sparse64);
