//! Thompson sampling: draw a mean for each arm from what is believed of it, and pull the highest.

use std::ops::RangeInclusive;

use ml_core::rand::RngExt;
use ml_core::seed::Random;
use ml_core::settings::{between, positive};
use ml_core::{Result, settings};
use rand_distr::{Gamma, StandardNormal, StudentT};

use super::{Policy, Round};
use crate::Arm;
use crate::belief::{Pool, Student};

settings! {
    /// Draws from Beta(successes + `alpha`, failures + `beta`). A reward between 0 and 1 is that much
    /// of a success.
    pub struct Thompson {
        /// The successes that each arm starts with.
        alpha: f64 = 1.0,
        /// The failures that each arm starts with.
        beta: f64 = 1.0,
    }
}

impl Thompson {
    /// The two shapes of the beta distribution that `arm` draws from.
    #[inline]
    pub fn posterior(&self, arm: &Arm) -> (f64, f64) {
        (arm.total_reward() + self.alpha, arm.n_rewards() as f64 - arm.total_reward() + self.beta)
    }
}

impl Policy for Thompson {
    fn choose(&self, round: &Round<'_>, random: &mut Random) -> usize {
        // The odds of a beta value are a ratio of gamma values, which are the quicker to draw.
        let mut gamma =
            |shape| Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| random.sample(gamma));
        round.best_by(|arm| {
            let (successes, failures) = self.posterior(arm);
            gamma(successes) / gamma(failures)
        })
    }

    fn rewards(&self) -> RangeInclusive<f64> {
        0.0..=1.0
    }

    fn check(&self) -> Result<()> {
        between("alpha", self.alpha, 0.01, 1e15)?;
        between("beta", self.beta, 0.01, 1e15)
    }
}

settings! {
    /// Thompson sampling for real rewards in any unit. Untried arms go first.
    pub struct GaussianThompson {
        /// The standard deviation of an arm's rewards. Without it each arm's is estimated, and the
        /// draw is from Student's t.
        noise_sd: Option<f64> = None,
    }
}

impl Policy for GaussianThompson {
    fn choose(&self, round: &Round<'_>, random: &mut Random) -> usize {
        let pool @ Pool { all, .. } = Pool::of(round.arms);
        let knows_spread = all.weight > 0.0 && (all.squares > 0.0 || self.noise_sd.is_some());
        if !knows_spread || round.arms.iter().any(|arm| arm.n_pulls() == 0) {
            return round.best_by(|arm| -(arm.n_pulls() as f64));
        }
        round.best_by(|arm| {
            let Student { centre, scale, df } = Student::of(arm, pool);
            match self.noise_sd {
                Some(sd) => centre + sd / df.sqrt() * random.sample::<f64, _>(StandardNormal),
                None => centre + scale * StudentT::new(df).map_or(f64::NAN, |t| random.sample(t)),
            }
        })
    }

    fn check(&self) -> Result<()> {
        positive("noise_sd", self.noise_sd.unwrap_or(1.0))
    }
}
