//! SIMD dispatch at run time: AVX-512, AVX2, NEON or portable code, chosen by the processor.
//!
//! Write a kernel once, as an `#[inline(always)]` function generic over [`Simd`], and call it through
//! `dispatch!(level(), simd => kernel(simd, ...))`. Plain loops inside `dispatch!` are vectorised for
//! each level too. Anything that is not inlined into it, a rayon closure included, is not.

mod exp;

pub use exp::{exp_f32, exp_f64};
pub use fearless_simd::*;

/// The widest instruction set of this processor.
#[inline]
pub fn level() -> Level {
    Level::new()
}

/// Asks for the cache line at `address`, which will be read soon. Any address will do.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

/// As [`prefetch`], into the second cache, for a line that will be read later.
#[inline(always)]
pub(crate) fn prefetch_far<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

/// Every level that this processor can run, widest first, for testing kernels on all of them.
pub fn levels() -> Vec<Level> {
    let mut levels = vec![level()];
    #[cfg(target_arch = "x86_64")]
    if level().as_avx512().is_some() {
        levels.extend(level().as_avx2().map(Level::Avx2));
    }
    levels.push(Level::baseline());
    levels
}
