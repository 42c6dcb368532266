//! Products of sparse lines with a matrix.

/// Adds to `out` the chosen rows of `matrix`, which are as wide as `out`, each times its factor.
#[inline(always)]
pub(super) fn add_chosen_rows(
    chosen: impl Iterator<Item = (usize, f64)> + Clone,
    matrix: &[f64],
    out: &mut [f64],
) {
    let width = out.len();
    let (chunks, tail) = out.as_chunks_mut::<8>();
    for (at, chunk) in chunks.iter_mut().enumerate() {
        add_chosen_cells(chosen.clone(), &matrix[at * 8..], width, chunk);
    }
    let start = width - tail.len();
    let (fours, tail) = tail.as_chunks_mut::<4>();
    if let [four] = fours {
        add_chosen_cells(chosen.clone(), &matrix[start..], width, four);
    }
    let start = width - tail.len();
    for (at, cell) in tail.iter_mut().enumerate() {
        add_chosen_cells(chosen.clone(), &matrix[start + at..], width, std::array::from_mut(cell));
    }
}

#[inline(always)]
fn add_chosen_cells<const N: usize>(
    chosen: impl Iterator<Item = (usize, f64)>,
    matrix: &[f64],
    width: usize,
    out: &mut [f64; N],
) {
    let mut sums = *out;
    for (row, factor) in chosen {
        let cells = &matrix[row * width..][..N];
        for at in 0..N {
            sums[at] += factor * cells[at];
        }
    }
    *out = sums;
}
