//! `ml bandit`: policies tried on a table of rewards or on a log.

mod rounds;

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use ml_pipeline::Result;
use ml_pipeline::bandit::{self, AnyPolicy, Log, Policy, Simulation, Uniform};
use ml_pipeline::data::spelling::{listed, quoted};
use ml_pipeline::ml_core::{ensure, error};
use serde_json::{Value, json};

use self::rounds::{RoundArgs, Rounds};
use crate::args;
use crate::output::bandit::{self as report, Trial};
use crate::output::{Output, notice, progress};
use crate::report::ReportArgs;

const EXAMPLES: &str = "Examples:
  ml bandit ads.csv
  ml bandit ads.csv --policy ucb,thompson --runs 100
  ml bandit ads.csv --policy epsilon-greedy --set epsilon=0.05
  ml bandit log.csv --arm shown --reward clicked --policy linucb --features age,visits";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Bandit {
    /// A table with a column for each arm and a row for each round, or a log; - is standard input
    rewards: PathBuf,
    /// The policies to set beside random choice
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "ucb",
        ignore_case = true
    )]
    #[arg(value_parser = PossibleValuesParser::new(AnyPolicy::NAMES.iter().copied()))]
    policy: Vec<String>,
    /// Change a setting of every policy that has it, or of one: c=2, thompson.alpha=2
    #[arg(long, value_name = "KEY=VALUE", value_parser = args::setting)]
    set: Vec<(String, String)>,
    /// Also average over this many seeds
    #[arg(long, value_name = "N", conflicts_with = "arm", value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Rewards arrive together, after this many choices
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "arm", value_parser = clap::value_parser!(u32).range(1..))]
    batch_size: u32,
    /// The seed of every random choice [default: 0, or as saved]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save the first policy's bandit
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Go on from a bandit saved by --out
    #[arg(long, value_name = "FILE", conflicts_with_all = ["policy", "set"])]
    resume: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    #[command(flatten)]
    columns: RoundArgs,
}

impl Bandit {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        self.report.check(&[("--out", &self.out)], [&self.rewards])?;
        // --out may replace the bandit that it goes on from.
        self.report.check(&[], &self.resume)?;
        let policies = self.policies()?;
        let saved = self
            .resume
            .as_ref()
            .map(|path| output.time("load", || bandit::Bandit::load(path)))
            .transpose()?;
        let table = output.time("read", || self.columns.read(&self.rewards))?;
        let rounds = output.time("prepare", || self.columns.rounds(&table, saved.as_ref()))?;

        let seed = self.seed.unwrap_or(0);
        let fresh = |policy: AnyPolicy| Ok(bandit::Bandit::new(policy, &rounds.names)?.seed(seed));
        let mut bandits = match saved {
            Some(saved) if self.seed.is_some() => vec![saved.seed(seed)],
            Some(saved) => vec![saved],
            None => policies.into_iter().map(fresh).collect::<Result<_>>()?,
        };
        bandits.iter().try_for_each(|bandit| rounds.check(bandit))?;
        notices(&bandits, &rounds).into_iter().for_each(notice);
        let n_asked = bandits.len();
        if bandits.iter().all(|bandit| bandit.policy().name() != "random") {
            bandits.push(fresh(Uniform::new().into())?);
        }
        let mut trials = Vec::new();
        for (at, bandit) in bandits.into_iter().enumerate() {
            trials.push(self.try_out(
                output,
                if at < n_asked { "fit" } else { "baseline" },
                bandit,
                &rounds,
            )?);
        }
        if let Some(path) = &self.out {
            output.save(|| trials[0].bandit.save(path))?;
        }
        self.report
            .write(output, &self.rewards, || report::page(&trials, || rounds.reward_matrix()))?;
        report::print(output, &trials, table.n_rows())
    }

    fn try_out(
        &self,
        output: &mut Output,
        phase: &'static str,
        mut bandit: bandit::Bandit,
        rounds: &Rounds<'_>,
    ) -> Result<Trial> {
        let seed = self.seed.unwrap_or(0);
        if let Some(logged) = &rounds.logged {
            let ids =
                rounds.names.iter().map(|name| bandit.id_of(name)).collect::<Result<Vec<_>>>()?;
            let arms: Vec<usize> = logged.iter().map(|&place| ids[place]).collect();
            let mut log = Log::new(&arms, &rounds.rewards[0].1).features(rounds.features()?);
            if let Some(propensities) = &rounds.propensities {
                log = log.propensities(propensities);
            }
            let before = bandit.clone();
            let value = output.time(phase, || log.replay(&mut bandit, seed))?;
            return Ok(Trial::of_log(&before, bandit, value));
        }
        let matrix = output.time("prepare", || rounds.reward_matrix());
        let environment = bandit::Environment::contextual(&matrix, rounds.features()?);
        let simulation = Simulation::new().batch_size(self.batch_size as usize).seed(seed);
        let average = |n_runs: u32| {
            let simulation = simulation.clone().n_runs(n_runs as usize);
            progress::show(bandit.policy().name(), |context| {
                simulation.run_with(&bandit, &environment, context)
            })
        };
        let runs = self.runs.map(|n_runs| output.time("runs", || average(n_runs))).transpose()?;
        let replay = output.time(phase, || simulation.play(&mut bandit, &environment))?;
        Ok(Trial::of_table(bandit, replay, self.runs.zip(runs)))
    }

    /// The policies that were named, with `--set` applied.
    fn policies(&self) -> Result<Vec<AnyPolicy>> {
        let mut policies: Vec<(String, Value)> = Vec::new();
        for name in self.policy.iter().map(|name| name.to_lowercase()) {
            ensure!(
                policies.iter().all(|(other, _)| *other != name),
                Setting,
                "--policy names {name} twice"
            );
            let mut settings = json!(AnyPolicy::named(&name)?)[&name].take();
            settings
                .get_mut("n_features")
                .into_iter()
                .for_each(|n| *n = self.columns.features.len().into());
            policies.push((name, settings));
        }
        for (key, text) in &self.set {
            let key = key.trim().to_lowercase();
            let (only, field) =
                key.split_once('.').map_or((None, &*key), |(name, field)| (Some(name), field));
            let value = serde_json::from_str(&text.to_lowercase().replace("none", "null"));
            let value = value
                .ok()
                .or_else(|| text.parse::<f64>().ok().map(Value::from))
                .unwrap_or_else(|| json!(text));
            let named =
                policies.iter_mut().filter(|(name, _)| only.is_none_or(|only| only == name));
            if named
                .filter_map(|(_, settings)| settings.get_mut(field))
                .map(|old| *old = value.clone())
                .count()
                == 0
            {
                let fields = policies.iter().filter_map(|(_, settings)| settings.as_object());
                let known: Vec<&str> =
                    fields.flat_map(|fields| fields.keys().map(String::as_str)).collect();
                let known =
                    if known.is_empty() { "none".into() } else { listed(known.into_iter()) };
                return Err(error!(
                    Setting,
                    "there is no setting {} here; the settings are {known}",
                    quoted(&key)
                ));
            }
        }
        let build = |(name, settings): (String, Value)| {
            let policy = serde_json::from_value::<AnyPolicy>(json!({ &name: settings }));
            let policy = policy.map_err(|cause| {
                error!(Setting, "{name}: {}", cause.to_string().replace("f64", "a number"))
            })?;
            policy.check().map_err(|error| error.at(name)).map(|()| policy)
        };
        policies.into_iter().map(build).collect()
    }
}

/// What may not work as the user expects.
fn notices(bandits: &[bandit::Bandit], rounds: &Rounds<'_>) -> Vec<String> {
    let (mut notices, policies) = (Vec::new(), || bandits.iter().map(bandit::Bandit::policy));
    if !rounds.features.is_empty() && policies().all(|policy| policy.n_features() == 0) {
        notices.push("only --policy linucb uses --features".into());
    }
    if policies().next().is_some_and(|policy| policy.n_features() > 0) {
        notices.push("each arm's figures are for the rounds that it was given, which differ in their features".into());
    }
    if rounds.logged.is_some() && rounds.propensities.is_none() {
        notices.push(
            "taking the log to be an A/B test with fixed shares; if it is not, give --propensity"
                .into(),
        );
    }
    let rewards = || rounds.rewards.iter().flat_map(|(_, values)| values.iter().copied());
    let range = rewards().fold(f64::MIN, f64::max) - rewards().fold(f64::MAX, f64::min);
    let expects_range_of_one = |policy: &&AnyPolicy| {
        ["ucb", "linucb"]
            .into_iter()
            .any(|name| AnyPolicy::named(name).is_ok_and(|plain| plain == **policy))
    };
    if let Some(policy) = policies()
        .find(expects_range_of_one)
        .filter(|_| range > 0.0 && !(0.2..=5.0).contains(&range))
    {
        let (name, range) = (policy.name(), ml_pipeline::rounded(range, 3));
        notices.push(format!("{name} explores as if rewards had a range of 1, not {range}; --policy gaussian-thompson suits any unit"));
    }
    notices
}
