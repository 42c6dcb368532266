//! Any of this crate's policies, chosen at run time.

use std::ops::RangeInclusive;

use ml_core::seed::Random;
use ml_core::{Result, error};
use serde::{Deserialize, Serialize};

use super::{
    EpsilonGreedy, GaussianThompson, KlUcb, LinUcb, Policy, Round, Thompson, Ucb, Uniform,
};

macro_rules! policies {
    ($($name:literal: $policy:ident),+ $(,)?) => {
        /// Any of this crate's policies. Each converts into it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum AnyPolicy {
            $(
                #[doc = concat!("[`", stringify!($policy), "`], named `", $name, "`.")]
                #[serde(rename = $name)]
                $policy($policy),
            )+
        }

        $(impl From<$policy> for AnyPolicy {
            fn from(policy: $policy) -> Self {
                Self::$policy(policy)
            }
        })+

        impl AnyPolicy {
            /// The name of each policy.
            pub const NAMES: &[&str] = &[$($name),+];

            /// The policy of this name, with its default settings.
            pub fn named(name: &str) -> Result<Self> {
                match name {
                    $($name => Ok($policy::new().into()),)+
                    _ => Err(error!(Setting, "there is no policy {name:?}; the policies are {}", Self::NAMES.join(", "))),
                }
            }

            /// Its name.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$policy(_) => $name,)+
                }
            }
        }

        impl Policy for AnyPolicy {
            fn choose(&self, round: &Round<'_>, random: &mut Random) -> usize {
                match self { $(Self::$policy(policy) => policy.choose(round, random),)+ }
            }

            #[inline]
            fn learn(&self, state: &mut [f64], features: &[f64], reward: f64) {
                match self { $(Self::$policy(policy) => policy.learn(state, features, reward),)+ }
            }

            fn new_state(&self) -> Vec<f64> {
                match self { $(Self::$policy(policy) => policy.new_state(),)+ }
            }

            #[inline]
            fn n_features(&self) -> usize {
                match self { $(Self::$policy(policy) => Policy::n_features(policy),)+ }
            }

            #[inline]
            fn rewards(&self) -> RangeInclusive<f64> {
                match self { $(Self::$policy(policy) => policy.rewards(),)+ }
            }

            fn check(&self) -> Result<()> {
                match self { $(Self::$policy(policy) => policy.check(),)+ }
            }

            fn check_state(&self, state: &[f64]) -> Result<()> {
                match self { $(Self::$policy(policy) => policy.check_state(state),)+ }
            }
        }
    };
}

policies! {
    "ucb": Ucb,
    "thompson": Thompson,
    "gaussian-thompson": GaussianThompson,
    "kl-ucb": KlUcb,
    "epsilon-greedy": EpsilonGreedy,
    "linucb": LinUcb,
    "random": Uniform,
}
