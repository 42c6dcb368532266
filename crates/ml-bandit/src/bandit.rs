//! A policy at work: its arms, their records and its random stream.

use std::collections::BTreeSet;
use std::path::Path;

use ml_core::file::{self, check_len};
use ml_core::{Result, Saved, ensure, error};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::arm::MAX_COUNT;
use crate::stream::Stream;
use crate::{AnyPolicy, Arm, MAX_VALUE, Policy, Round};

/// Chooses among arms, and learns from their rewards. A call that fails changes nothing.
///
/// Arms are known by their [`id`](Arm::id), so a late reward finds its arm whatever was added or
/// removed meanwhile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bandit<P = AnyPolicy> {
    policy: P,
    /// By rising id.
    arms: Vec<Arm>,
    next_id: usize,
    /// The pulls of all arms, past and present.
    n_pulls: u64,
    random: Stream,
}

impl Bandit {
    /// A bandit with one of this crate's policies and an arm for each name. Its seed is 0.
    pub fn new(
        policy: impl Into<AnyPolicy>,
        arms: impl IntoIterator<Item: ToString>,
    ) -> Result<Self> {
        Self::with_policy(policy.into(), arms)
    }

    /// Reads and validates a saved bandit, which goes on as the original would have. One with a policy
    /// of your own is read by [`ml_core::file::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path)
    }
}

impl<P: Policy> Bandit<P> {
    /// As [`new`](Bandit::new), with a policy of your own.
    pub fn with_policy(policy: P, arms: impl IntoIterator<Item: ToString>) -> Result<Self> {
        policy.check()?;
        let arm = |(id, name)| Arm::new(id, name, policy.new_state());
        let arms: Vec<Arm> =
            arms.into_iter().map(|name| name.to_string()).enumerate().map(arm).collect();
        check_names(&arms)?;
        Ok(Self { next_id: arms.len(), policy, arms, n_pulls: 0, random: Stream::new(0) })
    }

    /// Starts the random choices afresh from `seed`.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { random: Stream::new(seed), ..self }
    }

    /// The policy.
    pub fn policy(&self) -> &P {
        &self.policy
    }

    /// The arms, by rising id.
    pub fn arms(&self) -> &[Arm] {
        &self.arms
    }

    /// The arm with this id.
    pub fn arm(&self, id: usize) -> Result<&Arm> {
        Ok(&self.arms[self.place(id)?])
    }

    /// The id of the arm with this name.
    pub fn id_of(&self, name: &str) -> Result<usize> {
        let arm = self.arms.iter().find(|arm| arm.name() == name);
        arm.map(Arm::id).ok_or_else(|| error!(Data, "there is no arm {name:?}"))
    }

    /// Adds an arm of which nothing is known, and returns its id.
    pub fn add_arm(&mut self, name: impl ToString) -> Result<usize> {
        let (id, name) = (self.next_id, name.to_string());
        ensure!(self.id_of(&name).is_err(), Data, "there is already an arm {name:?}");
        self.arms.push(Arm::new(id, name, self.policy.new_state()));
        self.next_id += 1;
        Ok(id)
    }

    /// Removes an arm, and returns its record. Its rewards are refused from now on.
    pub fn remove_arm(&mut self, id: usize) -> Result<Arm> {
        let place = self.place(id)?;
        ensure!(self.arms.len() > 1, Data, "the last arm cannot be removed; add another first");
        Ok(self.arms.remove(place))
    }

    /// Pulls an arm, and returns its id. Its reward may come at any later time.
    pub fn choose(&mut self) -> Result<usize> {
        self.choose_for(&[])
    }

    /// As [`choose`](Self::choose), for a policy that looks at the features of each round.
    pub fn choose_for(&mut self, features: &[f64]) -> Result<usize> {
        self.check_features(features)?;
        let place = self.propose(features)?;
        self.pull(place);
        Ok(self.arms[place].id())
    }

    /// Takes the reward of a pull. One that no choice awaits counts as a pull made elsewhere.
    pub fn learn(&mut self, arm: usize, reward: f64) -> Result<()> {
        self.learn_for(arm, &[], reward)
    }

    /// As [`learn`](Self::learn), with the features that the choice was made for.
    pub fn learn_for(&mut self, arm: usize, features: &[f64], reward: f64) -> Result<()> {
        let place = self.check_feedback(arm, features, reward)?;
        self.record(place, features, reward);
        Ok(())
    }

    /// Takes pairs of arm and reward: all of them or, if one is refused, none.
    pub fn learn_batch(&mut self, batch: &[(usize, f64)]) -> Result<()> {
        self.learn_all(batch.iter().map(|&(arm, reward)| (arm, &[][..], reward)))
    }

    /// As [`learn_batch`](Self::learn_batch), with the features of each choice.
    pub fn learn_batch_for(&mut self, batch: &[(usize, impl AsRef<[f64]>, f64)]) -> Result<()> {
        self.learn_all(
            batch.iter().map(|(arm, features, reward)| (*arm, features.as_ref(), *reward)),
        )
    }

    /// Takes back a choice whose reward will never come.
    pub fn forget_choice(&mut self, arm: usize) -> Result<()> {
        let place = self.place(arm)?;
        let arm = &mut self.arms[place];
        ensure!(arm.n_pending > 0, Data, "no choice of arm {:?} awaits a reward", arm.name());
        arm.n_pending -= 1;
        self.n_pulls -= 1;
        Ok(())
    }

    /// Refuses a reward that the policy cannot learn from.
    #[inline]
    pub fn check_reward(&self, reward: f64) -> Result<()> {
        let range = self.policy.rewards();
        ensure!(reward.is_finite(), Data, "the reward is missing or not finite");
        ensure!(
            range.contains(&reward),
            Data,
            "this policy takes rewards from {:?} to {:?}, got {reward:?}; rescale them{}",
            range.start(),
            range.end(),
            if reward.abs() <= MAX_VALUE { ", or use the gaussian-thompson policy" } else { "" }
        );
        Ok(())
    }

    /// The coming round, as the policy will see it.
    pub fn round<'a>(&'a self, features: &'a [f64]) -> Round<'a> {
        Round { number: self.n_pulls + 1, arms: &self.arms, features }
    }

    /// The place of the arm that the policy would pull.
    #[inline]
    pub(crate) fn propose(&mut self, features: &[f64]) -> Result<usize> {
        let round = Round { number: self.n_pulls + 1, arms: &self.arms, features };
        let (place, n_arms) =
            (self.policy.choose(&round, &mut self.random.random), self.arms.len());
        ensure!(place < n_arms, Shape, "expected the policy to choose below {n_arms}, got {place}");
        Ok(place)
    }

    #[inline]
    pub(crate) fn pull(&mut self, place: usize) {
        self.arms[place].n_pending += 1;
        self.n_pulls += 1;
    }

    /// Learns from what has been checked.
    #[inline]
    pub(crate) fn record(&mut self, place: usize, features: &[f64], reward: f64) {
        if self.arms[place].n_pending == 0 {
            self.pull(place);
        }
        let arm = &mut self.arms[place];
        arm.n_pending -= 1;
        arm.record(reward);
        self.policy.learn(&mut arm.state, features, reward);
    }

    fn learn_all<'a>(
        &mut self,
        mut batch: impl Iterator<Item = (usize, &'a [f64], f64)> + Clone,
    ) -> Result<()> {
        for (at, (arm, features, reward)) in batch.clone().enumerate() {
            self.check_feedback(arm, features, reward)
                .map_err(|error| error.at(format_args!("entry {at}")))?;
        }
        batch.try_for_each(|(arm, features, reward)| self.learn_for(arm, features, reward))
    }

    #[inline]
    fn place(&self, id: usize) -> Result<usize> {
        let found = self.arms.binary_search_by_key(&id, Arm::id);
        found.map_err(|_| {
            error!(Data, "there is no arm {id}{}", if id < self.next_id { " any more" } else { "" })
        })
    }

    #[inline]
    fn check_feedback(&self, arm: usize, features: &[f64], reward: f64) -> Result<usize> {
        self.check_reward(reward)?;
        self.check_features(features)?;
        self.place(arm)
    }

    #[inline]
    pub(crate) fn check_features(&self, features: &[f64]) -> Result<()> {
        let (expected, got) = (self.policy.n_features(), features.len());
        ensure!(got == expected, Shape, "expected {expected} features for this policy, got {got}");
        for (at, value) in features.iter().enumerate() {
            ensure!(
                value.abs() <= MAX_VALUE,
                Data,
                "feature {at} must be a number within ±{MAX_VALUE:?}, got {value:?}"
            );
        }
        Ok(())
    }
}

impl<P: Policy + Serialize + DeserializeOwned> Bandit<P> {
    /// Writes a model file, gzipped if the name ends in `.gz`. A failure leaves the file as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(self, path)
    }
}

impl<P: Policy + Serialize + DeserializeOwned> Saved for Bandit<P> {
    const KIND: &'static str = "bandit";

    fn validate(&self) -> Result<()> {
        self.policy.check()?;
        check_names(&self.arms)?;
        let ids_rise =
            self.arms.iter().map(Arm::id).chain([self.next_id]).is_sorted_by(|a, b| a < b);
        ensure!(
            ids_rise && self.next_id < usize::MAX / 2,
            ModelFile,
            "the arms' ids do not rise to next_id"
        );
        let state_len = self.policy.new_state().len();
        for arm in &self.arms {
            arm.validate(self.policy.rewards())?;
            check_len("an arm's state", arm.state.len(), state_len)?;
            self.policy.check_state(&arm.state)?;
        }
        let n_pulls = self.arms.iter().map(Arm::n_pulls).fold(0, u64::saturating_add);
        ensure!(
            (n_pulls..=MAX_COUNT).contains(&self.n_pulls),
            ModelFile,
            "n_pulls does not fit the arms' pulls"
        );
        Ok(())
    }
}

fn check_names(arms: &[Arm]) -> Result<()> {
    ensure!(!arms.is_empty(), Data, "a bandit needs at least one arm");
    let mut names = BTreeSet::new();
    for name in arms.iter().map(Arm::name) {
        ensure!(names.insert(name), Data, "two arms are named {name:?}; rename one");
    }
    Ok(())
}
