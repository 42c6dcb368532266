//! The settings that a search may try.

use std::collections::HashSet;
use std::fmt;

use ml_core::rand::RngExt;
use ml_core::seed::{self, Random};
use ml_core::{Result, bail, ensure, error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const MAX_CANDIDATES: usize = 100_000;

/// The values that one setting may take. Only a list can be part of a grid.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Choices {
    /// One of these.
    List(Vec<Value>),
    /// A whole number between these two, both included.
    Whole(i64, i64),
    /// A number between these two.
    Uniform(f64, f64),
    /// A number between these two, with each power of ten as likely as any other.
    Log(f64, f64),
}

/// New values for some settings. It prints as `c=3 gamma=0.1`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes(pub Vec<(String, Value)>);

impl Choices {
    fn check(&self, key: &str) -> Result<()> {
        let fine = match *self {
            Self::List(ref values) => !values.is_empty(),
            Self::Whole(low, high) => low <= high,
            Self::Uniform(low, high) => low <= high && (high - low).is_finite(),
            Self::Log(low, high) => 0.0 < low && low <= high && high.is_finite(),
        };
        let needs = match self {
            Self::List(_) => "at least one value",
            Self::Log(..) => "a finite range above 0, from low to high",
            _ => "a finite range, from low to high",
        };
        ensure!(fine, Setting, "the search of {key} needs {needs}");
        Ok(())
    }

    fn draw(&self, random: &mut Random) -> Value {
        let mut between = |low: f64, high: f64| low + (high - low) * random.random::<f64>();
        // Few digits, so that what is printed is what was tried.
        let short = |value: f64| format!("{value:.2e}").parse().unwrap_or(value);
        match *self {
            Self::Uniform(low, high) => {
                let value = between(low, high);
                let is_close = (short(value) - value).abs() < (high - low) / 100.0;
                (if is_close { short(value) } else { value }).clamp(low, high).into()
            }
            Self::Log(low, high) => {
                short(between(low.ln(), high.ln()).exp()).clamp(low, high).into()
            }
            Self::Whole(low, high) => random.random_range(low..=high).into(),
            Self::List(ref values) => values[random.random_range(0..values.len())].clone(),
        }
    }
}

impl Changes {
    /// Each setting with its value, as a person would type them.
    pub fn as_text(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(key, value)| match value {
            Value::Null => (key.as_str(), "none".into()),
            Value::String(text) => (key.as_str(), text.clone()),
            _ => (key.as_str(), value.to_string()),
        })
    }

    /// A copy of `settings` with these changes. Dots in a key reach into a member.
    pub fn apply<S: Clone + Serialize + DeserializeOwned>(&self, settings: &S) -> Result<S> {
        if self.0.is_empty() {
            return Ok(settings.clone());
        }
        let refuse = |cause: serde_json::Error| error!(Setting, "cannot set {self}: {cause}");
        let mut json = serde_json::to_value(settings).map_err(refuse)?;
        for (key, value) in &self.0 {
            let Some(place) = json.pointer_mut(&format!("/{}", key.replace('.', "/"))) else {
                let known = json.as_object().into_iter().flat_map(|fields| fields.keys().cloned());
                let known = known.collect::<Vec<_>>().join(", ");
                bail!(Setting, "there is no setting {key:?}; the settings are {known}");
            };
            *place = value.clone();
        }
        serde_json::from_value(json).map_err(refuse)
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.as_text().map(|(key, value)| format!("{key}={value}")).collect();
        if pairs.is_empty() { f.pad("unchanged") } else { f.pad(&pairs.join(" ")) }
    }
}

/// Every combination or, given `n_draws`, so many different ones at random.
pub(super) fn candidates(
    space: &[(String, Choices)],
    n_draws: Option<usize>,
    seed: u64,
) -> Result<Vec<Changes>> {
    ensure!(!space.is_empty(), Setting, "the search has no setting to vary");
    for (at, (key, choices)) in space.iter().enumerate() {
        let is_new = space[..at].iter().all(|other| other.0 != *key);
        ensure!(is_new, Setting, "the search names {key} twice");
        choices.check(key)?;
    }
    let size = space.iter().try_fold(1_usize, |size, (key, choices)| match choices {
        Choices::List(values) => Ok(size.saturating_mul(values.len())),
        _ => Err(error!(Setting, "a grid needs a list of values for {key}, not a range")),
    });
    let (count, is_grid) = match (size, n_draws) {
        (Ok(size), Some(n_draws)) => (size.min(n_draws), size <= n_draws),
        (Err(_), Some(n_draws)) => (n_draws, false),
        (size, None) => (size?, true),
    };
    ensure!(count > 0, Setting, "the search needs at least 1 candidate");
    ensure!(count <= MAX_CANDIDATES, Limit, "a search tries at most {MAX_CANDIDATES} candidates");
    Ok(if is_grid { grid(space) } else { draws(space, count, seed) })
}

fn grid(space: &[(String, Choices)]) -> Vec<Changes> {
    space.iter().fold(vec![Changes::default()], |so_far, (key, choices)| {
        let Choices::List(values) = choices else { return so_far };
        let with = |Changes(others): &Changes, value: &Value| {
            Changes(others.iter().cloned().chain([(key.clone(), value.clone())]).collect())
        };
        so_far.iter().flat_map(|others| values.iter().map(|value| with(others, value))).collect()
    })
}

fn draws(space: &[(String, Choices)], count: usize, seed: u64) -> Vec<Changes> {
    let (mut random, mut seen) = (seed::stream(seed, u64::MAX - 1), HashSet::new());
    let mut draw =
        || Changes(space.iter().map(|(k, c)| (k.clone(), c.draw(&mut random))).collect());
    // A narrow range may hold fewer than are wanted.
    let attempts = (0..50 * count).map(|_| draw());
    attempts.filter(|changes| seen.insert(changes.to_string())).take(count).collect()
}
