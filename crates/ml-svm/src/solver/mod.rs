//! The dual problem of every kernel machine, solved by decomposition.
//!
//! It minimises `½ βᵀKβ - yᵀβ + ε|β|` over coefficients `β` that keep their sum and stay within
//! bounds; with signed coefficients, regression needs one a row and not two. Each round takes a
//! working set of the worst offenders, solves it in the cache by SMO, and only then brings the whole
//! gradient up to date, with the kernel rows of the coefficients that moved. When most coefficients
//! have settled, the rest become a smaller problem of the same kind.

mod cache;
mod dual;
mod gram;
mod smo;
mod working_set;

pub(crate) use cache::Cache;
pub(crate) use dual::Dual;
pub(crate) use gram::{Gram, pack};
use ml_core::tile::Lanes;
use ml_core::{Result, Stage, ensure};

use self::working_set::WorkingSet;

/// The steps of progress that one solution reports.
pub(crate) const PROGRESS_STEPS: usize = 20;

pub(crate) struct Solver<'a> {
    tol: f64,
    max_iter: usize,
    /// Pairs of coefficients moved so far.
    pub(crate) n_iter: usize,
    stage: &'a Stage<'a>,
    reported: usize,
    first_gap: f64,
}

impl<'a> Solver<'a> {
    pub(crate) fn new(tol: f64, max_iter: usize, stage: &'a Stage<'a>) -> Self {
        Self { tol, max_iter, n_iter: 0, stage, reported: 0, first_gap: 0.0 }
    }

    /// Returns whether the optimality conditions hold within the tolerance.
    pub(crate) fn solve<T: Lanes>(
        &mut self,
        gram: &mut Gram<'_, T>,
        dual: &mut Dual,
    ) -> Result<bool> {
        gram.fill_cache_if_wide(self.stage)?;
        let started = (0..dual.len()).filter(|&at| dual.beta[at] != 0.0);
        gram.add_rows(
            &started.map(|at| (at, dual.beta[at])).collect::<Vec<_>>(),
            &mut dual.gradient,
            self.stage,
        )?;
        let converged = self.descend(gram, dual, self.tol)?;
        let finite = dual.gradient.iter().all(|value| value.is_finite());
        ensure!(finite, Numerical, "the kernel overflows; rescale the data or lower gamma");
        self.stage.advance(PROGRESS_STEPS - self.reported)?;
        Ok(converged)
    }

    fn descend<T: Lanes>(
        &mut self,
        gram: &mut Gram<'_, T>,
        dual: &mut Dual,
        tol: f64,
    ) -> Result<bool> {
        let mut set = WorkingSet::new(dual.len());
        loop {
            let (low, high) = dual.extremes();
            let gap = high - low;
            if gap <= tol || self.n_iter >= self.max_iter || !gap.is_finite() {
                return Ok(gap <= tol);
            }
            self.report(gap)?;
            let unsettled = gram.gains_by_shrinking().then(|| dual.unsettled(low, high)).flatten();
            let members = unsettled.as_deref().unwrap_or_else(|| set.renew(dual, (low, high), tol));
            let mut part = dual.select(members);
            if unsettled.is_some() {
                let tol = tol.max(gap / 32.0);
                gram.with_part(members, |gram| self.descend(gram, &mut part, tol))?;
            } else {
                let most = (8 * members.len()).max(64).min(self.max_iter - self.n_iter);
                self.n_iter +=
                    smo::solve(&gram.block(members), &mut part, (0.9 * tol).max(gap / 8.0), most);
            }
            let changes = dual.adopt(members, &part);
            if changes.is_empty() {
                return Ok(false);
            }
            gram.add_rows(&changes, &mut dual.gradient, self.stage)?;
        }
    }

    /// Progress is how far the gap has fallen towards the tolerance, on a logarithmic scale.
    fn report(&mut self, gap: f64) -> Result<()> {
        self.first_gap = self.first_gap.max(gap);
        let share = (self.first_gap / gap).ln() / (self.first_gap / self.tol).ln();
        let reached =
            ((share * PROGRESS_STEPS as f64) as usize).clamp(self.reported, PROGRESS_STEPS);
        self.stage.advance(reached - std::mem::replace(&mut self.reported, reached))
    }
}
