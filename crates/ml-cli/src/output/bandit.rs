//! How each policy fared, and what the first learned of the arms.

use ml_pipeline::bandit::{Arm, Bandit, Estimate, Outcome, Replay, Value};
use ml_pipeline::ml_core::DMatrix;
use ml_pipeline::{Played, Report, Result, rounded};
use serde_json::json;

use super::Output;
use super::fitted::whole;
use super::text::{bar, count, headed};

const LEVEL: f64 = 0.95;
const MAX_ARMS_SHOWN: usize = 30;

/// One policy on the data.
pub(crate) struct Trial {
    pub(crate) bandit: Bandit,
    selections: Vec<u64>,
    total_reward: f64,
    /// Known for a table, and not for a log.
    replay: Option<Replay>,
    /// Known for a log.
    value: Option<Value>,
    runs: Option<(u32, Outcome)>,
}

impl Trial {
    pub(crate) fn of_table(bandit: Bandit, replay: Replay, runs: Option<(u32, Outcome)>) -> Self {
        let (selections, total_reward) = (replay.selections.clone(), replay.total_reward);
        Self { bandit, selections, total_reward, replay: Some(replay), value: None, runs }
    }

    pub(crate) fn of_log(before: &Bandit, bandit: Bandit, value: Value) -> Self {
        let arms = || bandit.arms().iter().zip(before.arms());
        let selections = arms().map(|(now, before)| now.n_pulls() - before.n_pulls()).collect();
        let total_reward =
            arms().map(|(now, before)| now.total_reward() - before.total_reward()).sum();
        Self { selections, total_reward, replay: None, value: Some(value), runs: None, bandit }
    }

    fn regret(&self) -> Option<f64> {
        self.replay.as_ref().map(|replay| replay.regret)
    }

    fn std_error(&self) -> Option<f64> {
        self.value?.std_error
    }

    fn n_rounds(&self) -> u64 {
        self.selections.iter().sum()
    }

    fn mean_reward(&self) -> f64 {
        self.total_reward / self.n_rounds() as f64
    }

    fn arms(&self) -> Result<Vec<(&Arm, u64, Option<Estimate>)>> {
        let arms =
            self.bandit.arms().iter().zip(&self.selections).zip(self.bandit.estimates(LEVEL)?);
        Ok(arms.map(|((arm, &chosen), estimate)| (arm, chosen, estimate)).collect())
    }

    fn to_json(&self) -> Result<serde_json::Value> {
        let arms = self.arms()?;
        let selections: serde_json::Map<_, _> =
            arms.iter().map(|(arm, chosen, _)| (arm.name().into(), json!(chosen))).collect();
        let arm = |(arm, _, estimate): &(&Arm, u64, Option<Estimate>)| {
            json!({
                "name": arm.name(),
                "pulls": arm.n_pulls(),
                "mean": arm.mean(),
                "low": estimate.map(|estimate| estimate.low),
                "high": estimate.map(|estimate| estimate.high),
                "probability_best": estimate.map(|estimate| estimate.probability_best),
            })
        };
        let runs = self.runs.as_ref().map(|(_, runs)| {
            let point = |at: &ml_pipeline::bandit::RegretPoint| json!({ "round": at.round, "mean": at.mean, "sd": at.sd });
            json!({ "mean_reward": runs.mean_reward, "sd_reward": runs.sd_reward, "regret": Vec::from_iter(runs.regret.iter().map(point)) })
        });
        Ok(json!({
            "policy": self.bandit.policy().name(),
            "rounds": self.n_rounds(),
            "total_reward": whole(self.total_reward),
            "mean_reward": self.mean_reward(),
            "std_error": self.std_error(),
            "regret": self.regret(),
            "selections": selections,
            "best_arm": self.bandit.best_arm().name(),
            "arms": Vec::from_iter(arms.iter().map(arm)),
            "runs": runs,
        }))
    }

    fn row(&self) -> Vec<String> {
        let mut row = vec![self.bandit.policy().name().into()];
        let mean = shown(Some(self.mean_reward()));
        match self.regret() {
            Some(regret) => row.extend([rounded(self.total_reward, 4), mean, rounded(regret, 4)]),
            None => row.extend([self.n_rounds().to_string(), mean, shown(self.std_error())]),
        }
        row.push(self.bandit.best_arm().name().into());
        row.extend(self.runs.as_ref().map(|(_, runs)| {
            format!("{} ± {}", rounded(runs.mean_reward, 4), rounded(runs.sd_reward, 2))
        }));
        row
    }
}

fn shown(value: Option<f64>) -> String {
    value.filter(|value| value.is_finite()).map_or("-".into(), |value| rounded(value, 3))
}

/// The page on trials that were all on a log, or all on the table of `rewards`.
pub(crate) fn page(trials: &[Trial], rewards: impl FnOnce() -> DMatrix<f64>) -> Result<Report> {
    let logged =
        Vec::from_iter(trials.iter().filter_map(|trial| Some((&trial.bandit, trial.value?))));
    if !logged.is_empty() {
        return Report::of_logged(&logged);
    }
    let games = trials.iter().filter_map(|Trial { bandit, replay, runs, .. }| {
        Some(Played { bandit, replay: replay.as_ref()?, runs: runs.as_ref().map(|runs| &runs.1) })
    });
    Report::of_bandits(&rewards(), &Vec::from_iter(games))
}

/// There is at least one trial, on a file of `n_rows`.
pub(crate) fn print(output: &mut Output, trials: &[Trial], n_rows: usize) -> anyhow::Result<()> {
    let first = &trials[0];
    if output.is_json() {
        let policies = trials.iter().map(Trial::to_json).collect::<Result<Vec<_>>>()?;
        let mut object = policies[0].clone();
        object["policies"] = policies.into();
        return Ok(output.json(object)?);
    }
    let (noun, header) = match first.regret() {
        Some(_) => ("round", ["policy", "total reward", "per round", "regret", "best arm"]),
        None => {
            ("logged round", ["policy", "rows used", "reward per round", "std error", "best arm"])
        }
    };
    let seeds = first.runs.as_ref().map(|(n_runs, _)| count(*n_runs as usize, "seed"));
    let total = seeds.map(|seeds| format!("total over {seeds}"));
    let header = header.into_iter().chain(total.as_deref());
    let title = format!("{} with {}", count(n_rows, noun), count(first.selections.len(), "arm"));
    output.section(title, headed("lrrrlr", header, trials.iter().map(Trial::row)))?;

    let mut arms = first.arms()?;
    arms.sort_by_key(|&(_, chosen, _)| std::cmp::Reverse(chosen));
    let row = |&(arm, chosen, estimate): &(&Arm, u64, Option<Estimate>)| {
        let interval = estimate.map(|estimate| {
            format!("{} to {}", rounded(estimate.low, 3), rounded(estimate.high, 3))
        });
        let chance = estimate.map(|estimate| match 100.0 * estimate.probability_best {
            ..0.05 => "<0.1%".into(),
            99.95.. => ">99.9%".into(),
            percent => format!("{percent:.1}%"),
        });
        let [interval, chance] = [interval, chance].map(|text| text.unwrap_or("-".into()));
        [
            arm.name().into(),
            chosen.to_string(),
            shown(arm.mean()),
            interval,
            chance,
            bar(chosen as f64 / first.n_rounds().max(1) as f64),
        ]
    };
    let header = ["arm", "chosen", "mean", "95% interval", "chance best", ""];
    let cut = if arms.len() > MAX_ARMS_SHOWN {
        format!(" (the {MAX_ARMS_SHOWN} most chosen)")
    } else {
        String::new()
    };
    let title = format!("What {} learned of the arms{cut}", first.bandit.policy().name());
    Ok(output
        .section(title, headed("lrrrrl", header, arms.iter().take(MAX_ARMS_SHOWN).map(row)))?)
}
