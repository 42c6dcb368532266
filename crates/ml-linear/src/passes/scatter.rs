//! Sums of squares and products about the means, from one pass.
//!
//! Rows are shifted by a rough mean and given a column of ones, whose sums then say how far off that
//! mean was (Chan, Golub and LeVeque). Columns can be added later, at the cost of the new ones only.

use std::ops::Range;

use ml_core::linalg::Gram;
use ml_core::{Context, Features, Moments, Precision, Real, Result, bytemuck, simd, with_values};

use super::{check_finite, pack};

/// The ones and the target come before the columns.
const LEAD: usize = 2;

/// Writes the shifted columns of some rows to a buffer whose rows are a given stride apart.
type Write<'a, U> = dyn Fn(Range<usize>, &mut [U], usize) + Sync + 'a;

pub(crate) struct Scatter<'a> {
    x: Features<'a>,
    y: Option<&'a [f64]>,
    y_shift: f64,
    centred: bool,
    /// The sum of each shifted column, those of `LEAD` included.
    sums: Vec<f64>,
    /// The mean of each column, or 0 if not centred.
    pub(crate) means: Vec<f64>,
    pub(crate) y_mean: f64,
    /// The squares of each column before centring, to which rounding errors are proportional.
    pub(crate) shifted_squares: Vec<f64>,
    pub(crate) xx: Vec<f64>,
    pub(crate) xy: Vec<f64>,
    pub(crate) yy: f64,
}

impl<'a> Scatter<'a> {
    /// The sums of no columns yet, under the weights of `x`.
    pub(crate) fn new(x: Features<'a>, y: Option<&'a [f64]>, centred: bool) -> Self {
        let few = |y: &[f64]| if x.weights().is_some() { y.len() } else { y.len().min(256) };
        let shift = |y: &[f64]| Moments::of(&y[..few(y)], x.weights()).mean;
        let y_shift = y.filter(|_| centred).map_or(0.0, shift);
        let (sums, means, shifted_squares, xx, xy) = Default::default();
        Self { x, y, y_shift, centred, sums, means, y_mean: 0.0, shifted_squares, xx, xy, yy: 0.0 }
    }

    /// The sums of all the columns of `x`, with products taken in `precision`.
    pub(crate) fn of(
        x: Features<'a>,
        y: Option<&'a [f64]>,
        centred: bool,
        precision: Precision,
        context: &Context,
    ) -> Result<Self> {
        let shift = if centred { super::rough_means(x) } else { vec![0.0; x.n_cols()] };
        let mut scatter = Self::new(x, y, centred);
        scatter.grow(None, &shift, precision, context)?;
        Ok(scatter)
    }

    pub(crate) fn size(&self) -> usize {
        self.means.len()
    }

    pub(crate) fn weight(&self) -> f64 {
        self.sums[0]
    }

    pub(crate) fn squares(&self, col: usize) -> f64 {
        self.xx[col * (self.size() + 1)]
    }

    /// Whether all the squares are far from the least number that single precision holds.
    pub(crate) fn is_clear_of_underflow(&self) -> bool {
        let floor = 1e-30 * self.x.n_rows() as f64;
        let clear = |&squares: &f64| squares == 0.0 || squares > floor;
        self.shifted_squares.iter().all(clear) && (self.y.is_none() || self.yy > floor)
    }

    /// Grows to the `columns` of `x`, or all, which start with those that it has.
    pub(crate) fn grow(
        &mut self,
        columns: Option<&[usize]>,
        shift: &[f64],
        precision: Precision,
        context: &Context,
    ) -> Result<()> {
        let x = self.x;
        let cells = if x.is_sparse() && columns.is_none() && self.sums.is_empty() {
            self.sparse_products(shift, context)?
        } else if precision == Precision::F32 {
            let shift: Vec<f32> = shift.iter().map(|&shift| shift as f32).collect();
            let write: &Write<'_, f32> =
                &|rows, out, at| pack(x.rows(rows), columns, &shift, out, at);
            self.products(shift.len(), write, context)?
        } else {
            let write: &Write<'_, f64> =
                &|rows, out, at| pack(x.rows(rows), columns, shift, out, at);
            self.products(shift.len(), write, context)?
        };
        self.absorb(&cells, shift)
    }

    /// Grows to columns that `write` derives from the rows, less `shift`.
    pub(crate) fn grow_with(
        &mut self,
        shift: &[f64],
        write: &Write<'_, f64>,
        context: &Context,
    ) -> Result<()> {
        let cells = self.products(shift.len(), write, context)?;
        self.absorb(&cells, shift)
    }

    fn lead(&self, row: usize) -> [f64; LEAD] {
        [1.0, self.y.map_or(0.0, |y| y[row] - self.y_shift)]
    }

    fn products<U: Real>(
        &self,
        size: usize,
        write: &Write<'_, U>,
        context: &Context,
    ) -> Result<Vec<f64>> {
        let width = LEAD + size;
        let fill = |rows: Range<usize>, out: &mut [U], stride: usize| {
            write(rows.clone(), &mut out[LEAD..], stride);
            for (row, out) in rows.clone().zip(out.chunks_exact_mut(stride)) {
                out[..LEAD].copy_from_slice(&self.lead(row).map(U::from_f64));
            }
            let weights = self.x.weights().map_or(&[][..], |weights| &weights[rows]);
            for (&weight, out) in weights.iter().zip(out.chunks_exact_mut(stride)) {
                match weight {
                    1.0 => {}
                    0.0 => out.fill(U::ZERO),
                    weight => {
                        let root = U::from_f64(weight.sqrt());
                        out[..width].iter_mut().for_each(|value| *value *= root);
                    }
                }
            }
        };
        let source = with_values!(
            self.x,
            |dense| bytemuck::cast_slice(dense.as_row_major().unwrap_or_default()),
            |_| &[][..]
        );
        let (n_rows, known) = (self.x.n_rows(), self.sums.len());
        Gram { n_rows, width, known, fill: &fill, source }.compute(context)
    }

    /// Products of the stored cells alone, and of those few columns that have a shift.
    fn sparse_products(&self, shift: &[f64], context: &Context) -> Result<Vec<f64>> {
        let width = LEAD + shift.len();
        let shifted: Vec<usize> = (0..shift.len()).filter(|&col| shift[col] != 0.0).collect();
        let (mut sums, mut cells) = (vec![0.0; width * width], Vec::new());
        for row in (0..self.x.n_rows()).filter(|&row| self.x.weight(row) > 0.0) {
            context.check()?;
            cells.clear();
            cells.extend(self.lead(row).into_iter().enumerate());
            cells
                .extend(shifted.iter().map(|&col| (LEAD + col, self.x.get(row, col) - shift[col])));
            self.x.for_each_in_row(row, |col, value| {
                cells.extend((shift[col] == 0.0).then_some((LEAD + col, value)));
            });
            for (at, &(a, value)) in cells.iter().enumerate() {
                let (sums, value) = (&mut sums[a * width..], value * self.x.weight(row));
                cells[..=at].iter().for_each(|&(b, other)| sums[b] += value * other);
            }
        }
        for (a, b) in (0..width).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let sum = sums[a * width + b] + sums[b * width + a];
            (sums[a * width + b], sums[b * width + a]) = (sum, sum);
        }
        Ok(sums)
    }

    /// Takes in the new rows of the shifted products, and centres them.
    fn absorb(&mut self, cells: &[f64], shift: &[f64]) -> Result<()> {
        check_finite(cells)?;
        let (old, size, known) = (self.size(), shift.len(), self.sums.len());
        let rows = || cells.chunks_exact(LEAD + size);
        self.sums.extend(rows().map(|row| row[0]));
        let share = if self.centred { 1.0 / self.sums[0] } else { 0.0 };
        let mut xx = vec![0.0; size * size];
        for (row, out) in self.xx.chunks_exact(old.max(1)).zip(xx.chunks_exact_mut(size.max(1))) {
            out[..old].copy_from_slice(row);
        }
        for (at, row) in (known..).zip(rows()).filter(|(at, _)| *at > 0) {
            let gap = self.sums[at] * share;
            let centred = |other: usize| row[other] - gap * self.sums[other];
            let Some(col) = at.checked_sub(LEAD) else {
                (self.y_mean, self.yy) = (self.y_shift + gap, centred(at).max(0.0));
                continue;
            };
            self.means.push(shift[col] + gap);
            self.shifted_squares.push(row[at]);
            self.xy.push(centred(1));
            (0..size).for_each(|other| xx[col * size + other] = centred(LEAD + other));
            (0..old).for_each(|other| xx[other * size + col] = centred(LEAD + other));
        }
        self.xx = xx;
        Ok(())
    }
}

/// The products of each two rows of dense `x`, less `centre` and times the roots of their weights.
pub(crate) fn outer_gram(x: Features<'_>, centre: &[f64], context: &Context) -> Result<Vec<f64>> {
    let columns: Features<'_> = with_values!(x, |dense| dense.transpose().into(), |_| x);
    let roots: Vec<f64> = (0..x.n_rows()).map(|row| x.weight(row).sqrt()).collect();
    let no_shift = vec![0.0; roots.len()];
    let fill = |cols: Range<usize>, out: &mut [f64], stride: usize| {
        pack(columns.rows(cols.clone()), None, &no_shift, out, stride);
        simd::dispatch!(simd::level(), _ => {
            for (out, centre) in out.chunks_exact_mut(stride).zip(&centre[cols]) {
                for (value, root) in out.iter_mut().zip(&roots) {
                    *value = (*value - centre) * root;
                }
            }
        });
    };
    let gram = Gram { n_rows: x.n_cols(), width: roots.len(), known: 0, fill: &fill, source: &[] };
    let cells = gram.compute(context)?;
    check_finite(&cells)?;
    Ok(cells)
}
