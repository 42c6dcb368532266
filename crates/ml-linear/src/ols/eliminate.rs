//! Backward elimination, without another look at the rows.
//!
//! Each term has a vector whose products with the others are the covariances of the coefficients.
//! Dropping a term is one Gram-Schmidt step on those vectors.

use ml_core::distributions::f_above;
use ml_core::linalg::{add_scaled, dot};
use ml_core::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::OlsRegressorModel;
use super::design::Term;

/// One step: a term, or all the levels of a column, and the test that let it go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) terms: Vec<Term>,
    pub(super) f: f64,
    pub(super) p: f64,
}

#[derive(Clone)]
struct Candidate {
    term: Term,
    slope: f64,
    vector: Vec<f64>,
}

/// Holds the first `count` candidates at zero, and returns the rise in the residual squares.
fn constrain(candidates: &mut [Candidate], count: usize) -> f64 {
    let mut rise = 0.0;
    for at in 0..count {
        let (held, rest) = candidates[at..].split_first_mut().expect("a candidate");
        let variance = dot(&held.vector, &held.vector);
        rise += held.slope * held.slope / variance;
        for other in rest {
            let share = dot(&other.vector, &held.vector) / variance;
            other.slope -= share * held.slope;
            add_scaled(&mut other.vector, -share, &held.vector);
        }
    }
    rise
}

pub(super) fn backward(
    model: &OlsRegressorModel,
    alpha: f64,
    context: &Context,
) -> Result<Vec<Step>> {
    let (mut squares, mut df) = (model.residual_squares, model.df_residual() as f64);
    ensure!(
        squares > 0.0 && df > 0.0,
        Data,
        "the full model fits the target exactly, so it has no p-values to eliminate by"
    );
    let terms = model.design.terms.iter().zip(model.map.weights.iter()).zip(model.root_rows());
    let mut left: Vec<Candidate> = terms
        .map(|((&term, &slope), row)| Candidate { term, slope, vector: row.to_vec() })
        .collect();
    let (mut steps, stage) = (Vec::new(), context.stage("eliminations", left.len()));
    loop {
        // Levels go together, and a power only once the higher ones have gone.
        let mut end = 0;
        let tests = left.chunk_by(|a, b| a.term.column() == b.term.column()).map(|group| {
            end += group.len();
            let count = if matches!(group[0].term, Term::Level { .. }) { group.len() } else { 1 };
            let f = constrain(&mut left[end - count..end].to_vec(), count)
                / count as f64
                / (squares / df);
            (f_above(f, count as f64, df), f, end - count..end)
        });
        let weakest = tests.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|test| test.0 > alpha);
        let Some((p, f, span)) = weakest else { return Ok(steps) };
        left[..span.end].rotate_right(span.len());
        squares += constrain(&mut left, span.len());
        df += span.len() as f64;
        steps.push(Step { terms: left.drain(..span.len()).map(|gone| gone.term).collect(), f, p });
        stage.advance(span.len())?;
    }
}
