//! Ridge by the cheapest route: the cross products of the columns if those are few, of the rows if
//! those are, and otherwise conjugate gradients. The products serve every strength of a path.

use ml_core::linalg::{Cholesky, add_scaled, dot, symmetric_eigen};
use ml_core::{Context, Features, Moments, Precision, Result};

use super::Goal;
use crate::passes::{
    LinearMap, Operator, Scatter, about_centre, centres_and_squares, check_finite, outer_gram,
};

/// The largest side of a matrix of products.
const MAX_DENSE: usize = 4096;
const MAX_SPARSE: usize = 512;

pub(super) struct Ridge<'a> {
    x: Features<'a>,
    y: &'a [f64],
    intercept: bool,
    scatter: Option<(Scatter<'a>, Precision)>,
    centred: Option<Centred<'a>>,
}

/// What the two routes without a scatter share.
struct Centred<'a> {
    operator: Operator<'a>,
    squares: Vec<f64>,
    y_mean: f64,
    y_squares: f64,
    /// The products of the rows, or the last solution.
    kept: Vec<f64>,
}

impl<'a> Ridge<'a> {
    pub(super) fn new(x: Features<'a>, y: &'a [f64], intercept: bool) -> Self {
        Self { x, y, intercept, scatter: None, centred: None }
    }

    /// The model, and whether it converged.
    pub(super) fn solve(
        &mut self,
        goal: &Goal,
        context: &Context,
    ) -> Result<(LinearMap<'static>, bool)> {
        let (x, y) = (self.x, self.y);
        let most_columns = if x.is_sparse() { MAX_SPARSE } else { MAX_DENSE.min(x.n_rows()) };
        if x.n_cols() <= most_columns {
            return Ok((self.by_columns(goal.l2, context)?, true));
        }
        if self.centred.is_none() {
            let (centres, squares) = centres_and_squares(x, self.intercept)?;
            let (y_mean, y_squares) = about_centre(Moments::of(y, x.weights()), self.intercept);
            let operator = Operator::new(x, centres);
            self.centred = Some(Centred { operator, squares, y_mean, y_squares, kept: Vec::new() });
        }
        let centred = self.centred.as_mut().expect("just made");
        let (mut coefficients, converged) = if !x.is_sparse() && x.n_rows() <= MAX_DENSE {
            (centred.by_rows(y, goal.l2, self.intercept, context)?, true)
        } else {
            centred.by_gradients(y, goal, context)?
        };
        coefficients[x.n_cols()] = centred.y_mean;
        Ok((centred.operator.uncentred(coefficients), converged))
    }

    fn by_columns(&mut self, l2: f64, context: &Context) -> Result<LinearMap<'static>> {
        let Self { x, y, intercept, .. } = *self;
        if self.scatter.is_none() && x.precision() == Precision::F32 && !x.is_sparse() {
            let single = Scatter::of(x, Some(y), intercept, Precision::F32, context).ok();
            self.scatter =
                single.filter(Scatter::is_clear_of_underflow).map(|s| (s, Precision::F32));
        }
        loop {
            if let Some((scatter, precision)) = &self.scatter {
                let slopes = match precision {
                    Precision::F32 => by_cholesky(&scatter.xx, l2, &scatter.xy, 1e-2),
                    Precision::F64 => Some(solve_symmetric(&scatter.xx, l2, &scatter.xy, true)?),
                };
                if let Some(slopes) = slopes {
                    let offset = scatter.y_mean - dot(&slopes, &scatter.means);
                    return Ok(LinearMap::new(Vec::new(), slopes, vec![offset]));
                }
            }
            let double = Scatter::of(x, Some(y), intercept, Precision::F64, context)?;
            self.scatter = Some((double, Precision::F64));
        }
    }
}

impl Centred<'_> {
    fn by_rows(
        &mut self,
        y: &[f64],
        l2: f64,
        intercept: bool,
        context: &Context,
    ) -> Result<Vec<f64>> {
        let x = self.operator.x;
        let roots: Vec<f64> = (0..y.len()).map(|row| x.weight(row).sqrt()).collect();
        if self.kept.is_empty() {
            self.kept = outer_gram(x, &self.operator.centre, context)?;
            // Centring leaves an empty direction, which the target lacks too. Filling it changes
            // nothing but the condition number.
            let typical = self.squares.iter().sum::<f64>() / y.len() as f64 / dot(&roots, &roots);
            for (row, root) in self.kept.chunks_mut(y.len()).zip(&roots).filter(|_| intercept) {
                add_scaled(row, typical * root, &roots);
            }
        }
        let target: Vec<f64> =
            y.iter().zip(&roots).map(|(y, root)| root * (y - self.y_mean)).collect();
        let mut duals = solve_symmetric(&self.kept, l2, &target, false)?;
        duals.iter_mut().zip(&roots).for_each(|(dual, root)| *dual *= root);
        Ok(self.operator.transposed_times(&duals))
    }

    /// Conjugate gradients on the normal equations, preconditioned by their diagonal.
    fn by_gradients(
        &mut self,
        y: &[f64],
        goal: &Goal,
        context: &Context,
    ) -> Result<(Vec<f64>, bool)> {
        let Self { operator, squares, y_mean, kept: solution, .. } = self;
        let (x, size) = (operator.x, squares.len());
        solution.resize(size + 1, 0.0);
        // The gradient at `at` for a multiple of the target, and the objective there.
        let gradient = |at: &[f64], multiple: f64| {
            let (loss, mut gradient) = operator.round_trip(at, &|rows, outputs| {
                let pull = |(row, output): (usize, &mut f64)| {
                    let error = *output - multiple * (y[row] - *y_mean);
                    *output = x.weight(row) * error;
                    *output * error
                };
                rows.zip(outputs).map(pull).sum()
            });
            add_scaled(&mut gradient, goal.l2, at);
            gradient[size] = 0.0;
            (loss + goal.l2 * dot(at, at), gradient)
        };
        let inverse = |squares: &f64| if *squares > 0.0 { 1.0 / (squares + goal.l2) } else { 0.0 };
        let inverses: Vec<f64> = squares.iter().map(inverse).collect();
        let (mut objective, mut slope) = gradient(solution, 1.0);
        let (mut direction, mut last) = (vec![0.0; size + 1], f64::INFINITY);
        let stage = context.stage("iterations", goal.max_iter);
        for _ in 0..goal.max_iter {
            let left: f64 = slope.iter().zip(&inverses).map(|(g, inverse)| g * g * inverse).sum();
            check_finite([&left, &objective])?;
            if left <= (goal.tol * goal.tol * objective).max(1e-26 * self.y_squares) {
                return Ok((solution.clone(), true));
            }
            for ((d, g), inverse) in direction.iter_mut().zip(&slope).zip(&inverses) {
                *d = *d * (left / last) - g * inverse;
            }
            let (curvature, bend) = gradient(&direction, 0.0);
            add_scaled(solution, left / curvature, &direction);
            add_scaled(&mut slope, left / curvature, &bend);
            (objective, last) = (objective - left * left / curvature, left);
            stage.advance_with_loss(objective)?;
        }
        Ok((solution.clone(), false))
    }
}

/// Solves `(matrix + l2) x = b`, unless a pivot is below `floor` times its cell of the diagonal.
fn by_cholesky(matrix: &[f64], l2: f64, b: &[f64], floor: f64) -> Option<Vec<f64>> {
    let (size, mut shifted, mut x) = (b.len(), matrix.to_vec(), b.to_vec());
    shifted.iter_mut().step_by(size + 1).for_each(|cell| *cell += l2);
    let factor = Cholesky::new(shifted, size)?;
    factor.solve(&mut x);
    (0..size)
        .all(|at| factor.pivot(at).powi(2) > floor * (matrix[at * (size + 1)] + l2))
        .then_some(x)
}

/// Solves `(matrix + l2) x = b`, leaving out directions that are lost in rounding. With `rescale`,
/// that is judged on the matrix scaled to a unit diagonal.
fn solve_symmetric(matrix: &[f64], l2: f64, b: &[f64], rescale: bool) -> Result<Vec<f64>> {
    if let Some(x) = by_cholesky(matrix, l2, b, 1e-12) {
        return Ok(x);
    }
    let size = b.len();
    let scale =
        |cell: &f64| if rescale && cell + l2 > 0.0 { (cell + l2).sqrt().recip() } else { 1.0 };
    let scales: Vec<f64> = matrix.iter().step_by(size + 1).map(scale).collect();
    let cell = |(at, cell): (usize, &f64)| {
        (cell + if at % (size + 1) == 0 { l2 } else { 0.0 }) * scales[at / size] * scales[at % size]
    };
    let spectrum = symmetric_eigen(&matrix.iter().enumerate().map(cell).collect::<Vec<_>>(), size)?;
    let b: Vec<f64> = b.iter().zip(&scales).map(|(b, scale)| b * scale).collect();
    let mut x = vec![0.0; size];
    for (&value, vector) in spectrum.values.iter().zip(spectrum.vectors.chunks(size)) {
        if value > 1e-14 * spectrum.values[0] {
            add_scaled(&mut x, dot(vector, &b) / value, vector);
        }
    }
    Ok(x.iter().zip(&scales).map(|(x, scale)| x * scale).collect())
}
