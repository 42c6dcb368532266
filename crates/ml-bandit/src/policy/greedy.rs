//! Exploring by chance.

use ml_core::rand::RngExt;
use ml_core::seed::Random;
use ml_core::settings::between;
use ml_core::{Result, settings};

use super::{Policy, Round};

settings! {
    /// Pulls an untried arm or the one with the best mean, but now and then any arm at random.
    pub struct EpsilonGreedy {
        /// The share of rounds that choose at random.
        epsilon: f64 = 0.1,
    }
}

impl Policy for EpsilonGreedy {
    fn choose(&self, round: &Round<'_>, random: &mut Random) -> usize {
        if random.random::<f64>() < self.epsilon {
            return Uniform::new().choose(round, random);
        }
        round.best_by_index(|mean, _| mean)
    }

    fn check(&self) -> Result<()> {
        between("epsilon", self.epsilon, 0.0, 1.0)
    }
}

settings! {
    /// Pulls any arm with the same chance, as an A/B test does: the baseline to beat.
    pub struct Uniform {}
}

impl Policy for Uniform {
    fn choose(&self, round: &Round<'_>, random: &mut Random) -> usize {
        random.random_range(0..round.arms.len())
    }
}
