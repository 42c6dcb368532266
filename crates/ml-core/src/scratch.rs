//! Buffers that a thread reuses, so that a warm prediction allocates nothing.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

/// Larger buffers go back to the allocator, so that a thread does not hoard memory.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// So do further ones: a thread that drops what others borrowed would otherwise gather them for ever.
const MAX_SPARES: usize = 32;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

// SAFETY: 64 bytes with no padding, and any bit pattern is valid.
unsafe impl Zeroable for CacheLine {}
// SAFETY: as above.
unsafe impl Pod for CacheLine {}

thread_local! {
    static SPARE: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

/// A slice, aligned to a cache line, whose memory returns to its thread's spares when dropped.
pub struct Scratch<T> {
    lines: Vec<CacheLine>,
    len: usize,
    item: PhantomData<T>,
}

/// Borrows `len` zeros.
pub fn zeros<T: Pod>(len: usize) -> Scratch<T> {
    let mut lines = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
    lines.clear();
    lines.resize((len * size_of::<T>()).div_ceil(64), CacheLine::zeroed());
    Scratch { lines, len, item: PhantomData }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let bytes: &[u8] = bytemuck::cast_slice(&self.lines);
        bytemuck::cast_slice(&bytes[..self.len * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.lines);
        bytemuck::cast_slice_mut(&mut bytes[..self.len * size_of::<T>()])
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        if lines.capacity() * 64 <= MAX_KEPT_BYTES {
            // A thread that is ending has no spares left to return it to.
            let _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < MAX_SPARES {
                    spare.push(lines);
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_from_other_threads_do_not_pile_up() {
        let borrow = || Vec::from_iter((0..100).map(|_| zeros::<f64>(8)));
        drop(std::thread::spawn(borrow).join().unwrap());
        assert_eq!(SPARE.with_borrow(Vec::len), MAX_SPARES);
    }
}
