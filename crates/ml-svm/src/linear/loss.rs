//! The four losses, as one function of the residual `target - margin`.
//!
//! A row's multiplier in the dual is its cost times its *share*. At the optimum the share is the slope
//! of the loss, and the weights are the sum of the rows times their multipliers.

#[derive(Clone, Copy)]
pub(super) struct Loss {
    /// For classes: a margin beyond the target of ±1 costs nothing.
    pub(super) one_sided: bool,
    pub(super) squared: bool,
    pub(super) epsilon: f64,
}

#[inline(always)]
fn above_zero(value: f64) -> f64 {
    if value > 0.0 { value } else { 0.0 }
}

impl Loss {
    /// What the square adds to the curvature of the dual.
    #[inline(always)]
    pub(super) fn ridge(self) -> f64 {
        if self.squared { 0.5 } else { 0.0 }
    }

    #[inline(always)]
    fn excess(self, target: f64, residual: f64) -> f64 {
        above_zero(if self.one_sided { target * residual } else { residual.abs() - self.epsilon })
    }

    #[inline(always)]
    pub(super) fn of(self, target: f64, residual: f64) -> f64 {
        let excess = self.excess(target, residual);
        if self.squared { excess * excess } else { excess }
    }

    /// Never negative, and zero where the share is a slope of the loss.
    #[inline(always)]
    pub(super) fn gap(self, target: f64, residual: f64, share: f64) -> f64 {
        let conjugate = self.epsilon * share.abs() + self.ridge() * share * share / 2.0;
        self.of(target, residual) + conjugate - share * residual
    }

    /// The best share for a residual, when moving it from `anchor` costs `stiffness / 2` times the
    /// square of the move.
    #[inline(always)]
    pub(super) fn share(self, target: f64, residual: f64, anchor: f64, stiffness: f64) -> f64 {
        let pull = residual + stiffness * anchor;
        let size = self.excess(target, pull) / (stiffness + self.ridge());
        (if size > 1.0 && !self.squared { 1.0 } else { size }).copysign(pull)
    }

    /// Whether a share follows its residual, being at neither zero nor its bound.
    #[inline(always)]
    pub(super) fn is_free(self, share: f64) -> bool {
        (share != 0.0) & (self.squared | (share.abs() < 1.0))
    }
}
