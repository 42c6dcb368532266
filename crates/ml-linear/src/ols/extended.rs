//! The normal equations in 106 bits, powers included.
//!
//! Squaring the condition number costs no more than the extra bits, so this is as accurate as QR with
//! refinement, yet it is still one pass whose partial sums merge. It also tells a column that is
//! aliased from one that is only nearly so.

use std::ops::Range;

use ml_core::{Context, Features, Precision, Result, blocks, ensure};

use super::design::{Design, Term};
use super::solve::Solution;
use super::wide::{Wide, WideVec};
use crate::passes::check_finite;

const BLOCK_ROWS: usize = 64;
/// A column is aliased when what the earlier ones leave of it is below this share of the sizes that
/// cancelled. It covers numbers that were written out with 15 digits.
const ALIASED: f64 = 1e-14;
/// The same for the target, which is then fitted exactly.
const EXACT: f64 = 1e-15;

/// The columns are the intercept (zeros if there is none), the terms and the target.
pub(super) fn solve(
    design: &Design,
    x: Features<'_>,
    y: &[f64],
    context: &Context,
) -> Result<Solution> {
    let width = design.terms.len() + 2;
    let merge = |left: Result<WideVec>, right: Result<WideVec>| {
        let mut left = left?;
        left.add_runs(0, width * width, &right?, &[(1.0.into(), 0)]);
        Ok(left)
    };
    let partial = |rows| products(design, x, y, rows, context);
    let sums = blocks::reduce(x.n_rows(), (16 * width).max(1024), partial, merge)?;
    check_finite(sums.rounded())?;
    let norms: Vec<f64> = (0..width).map(|at| sums.get(at * (width + 1)).high.sqrt()).collect();
    check_underflow(design, x, y, &norms)?;
    let has_powers = design.terms.iter().any(|term| matches!(term, Term::Power { power: 2.., .. }));
    let is_rounded = x.precision() == Precision::F32 && !has_powers;
    let tolerance = if is_rounded { f64::from(f32::EPSILON) / 2.0 } else { ALIASED };

    // A row of `done` holds, up to its own place, the combination of columns that is orthonormal to
    // the earlier ones, and after it that combination's products with the later columns.
    let (mut done, mut kept) = (WideVec::zeros(width * width), Vec::<usize>::new());
    let (mut row, mut left) = (WideVec::zeros(width), Wide::default());
    for at in 0..width {
        context.check()?;
        (0..at).for_each(|col| row.set(col, Wide::default()));
        (at..width).for_each(|col| row.set(col, sums.get(at * width + col)));
        let parts: Vec<_> =
            kept.iter().map(|&i| (-done.get(i * width + at), i * width + at)).collect();
        row.add_runs(at, width - at, &done, &parts);
        for (&earlier, &(factor, _)) in kept.iter().zip(&parts) {
            row.add_runs(0, earlier + 1, &done, &[(factor, earlier * width)]);
        }
        left = row.get(at);
        row.set(at, 1.0.into());
        let cancelled: f64 = (0..=at).map(|col| row.get(col).high.abs() * norms[col]).sum();
        let tolerance = if at + 1 == width { EXACT } else { tolerance };
        if left.high <= (tolerance * cancelled).powi(2) {
            left = Wide::default();
        } else if at + 1 < width {
            done.add_runs(at * width, width, &row, &[(Wide::from(1.0) / left.sqrt(), 0)]);
            kept.push(at);
        }
    }

    let terms = &kept[usize::from(design.intercept)..];
    let mean = |col| if design.intercept { sums.get(col) / sums.get(0) } else { Wide::default() };
    let (target, y_mean) = (width - 1, mean(width - 1));
    let total = sums.get(width * width - 1) - y_mean * sums.get(target);
    let varies = total.high > (EXACT * norms[target]).powi(2);
    let slope = |&col: &usize| if varies { -row.get(col) } else { Wide::default() };
    let root_cell = |a: usize, b: usize| if b >= a { done.get(b * width + a).high } else { 0.0 };
    Ok(Solution {
        aliased: (1..target).map(|col| kept.binary_search(&col).is_err()).collect(),
        slopes: terms.iter().map(slope).collect(),
        offset: if varies { Wide::default() - row.get(0) } else { y_mean },
        means: terms.iter().map(|&col| mean(col).high).collect(),
        root: terms.iter().flat_map(|&a| terms.iter().map(move |&b| root_cell(a, b))).collect(),
        weight: crate::passes::total_weight(x),
        residual_squares: left.high,
        total_squares: if varies { total.high } else { 0.0 },
    })
}

/// The sums of products on and above the diagonal.
fn products(
    design: &Design,
    x: Features<'_>,
    y: &[f64],
    rows: Range<usize>,
    context: &Context,
) -> Result<WideVec> {
    let width = design.terms.len() + 2;
    let (mut sums, mut block) = (WideVec::zeros(width * width), WideVec::zeros(BLOCK_ROWS * width));
    let (mut values, mut factors) = (vec![0.0; x.n_cols()], Vec::new());
    let counted: Vec<usize> = rows.filter(|&row| x.weight(row) > 0.0).collect();
    for rows in counted.chunks(BLOCK_ROWS) {
        context.check()?;
        for (&row, start) in rows.iter().zip((0..).step_by(width)) {
            x.rows(row..row + 1).copy_to(&mut values);
            block.set(start, f64::from(design.intercept).into());
            for (at, &term) in design.terms.iter().enumerate() {
                block.set(start + 1 + at, design.value(term, &values));
            }
            block.set(start + width - 1, y[row].into());
        }
        for col in 0..width {
            factors.clear();
            for (&row, place) in rows.iter().zip((col..).step_by(width)) {
                let value = block.get(place);
                if value.high != 0.0 {
                    let weighted = x.weights().map_or(value, |weights| value * weights[row].into());
                    factors.push((weighted, place));
                }
            }
            // Starting a little early leaves whole vectors.
            let early = ((8 - (width - col) % 8) % 8).min(col);
            factors.iter_mut().for_each(|factor| factor.1 -= early);
            sums.add_runs(col * (width + 1) - early, width - col + early, &block, &factors);
        }
    }
    Ok(sums)
}

/// Refuses a column or target that is not zero although its squares have all but vanished.
fn check_underflow(design: &Design, x: Features<'_>, y: &[f64], norms: &[f64]) -> Result<()> {
    let mut values = vec![0.0; x.n_cols()];
    let tiny: Vec<usize> = (1..norms.len()).filter(|&at| norms[at] < 1e-130).collect();
    for row in if tiny.is_empty() { Vec::new() } else { x.counted_rows() } {
        x.rows(row..row + 1).copy_to(&mut values);
        let value =
            |at: usize| design.terms.get(at - 1).map_or(y[row], |&t| design.value(t, &values));
        ensure!(
            tiny.iter().all(|&at| value(at) == 0.0),
            Numerical,
            "the values are so small that their squares underflow; rescale the columns or the target"
        );
    }
    Ok(())
}
