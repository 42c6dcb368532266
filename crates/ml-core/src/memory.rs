//! Large arrays. Faulting one in, 4 kB at a time, can take longer than filling it, so on Linux they
//! ask for huge pages.

use bytemuck::Zeroable;

/// `len` zeros, all of which will be written.
pub fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(len);
    ask_for_huge_pages(&mut values);
    values
}

/// Room for `len` items, nearly all of which will be used.
pub fn with_capacity<T>(len: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(len);
    ask_for_huge_pages(values.spare_capacity_mut());
    values
}

fn ask_for_huge_pages<T>(_room: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = _room.as_ptr().addr().next_multiple_of(HUGE_PAGE) - _room.as_ptr().addr();
        let len = size_of_val(_room).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies within the slice, and this advice changes none of its contents.
            // If it is refused, the pages stay small.
            unsafe {
                libc::madvise(_room.as_mut_ptr().byte_add(skipped).cast(), len, libc::MADV_HUGEPAGE)
            };
        }
    }
}
