//! The table of timings, from the results that `cargo xtask bench --save` wrote.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;
use xshell::Shell;

const RESULTS: &str = "benches/results";

#[derive(Deserialize)]
struct Race {
    row: String,
    input: String,
    settings: serde_json::Map<String, serde_json::Value>,
    measure: String,
    goal: f64,
    machine: String,
    contenders: Vec<Contender>,
}

#[derive(Deserialize)]
struct Contender {
    name: String,
    fit: Option<f64>,
    predict: Option<f64>,
    quality: Option<f64>,
    added_mib: Option<f64>,
    equal: bool,
    versions: BTreeMap<String, String>,
}

/// One of the two things that a race times.
type Step = fn(&Contender) -> Option<f64>;
const STEPS: [Step; 2] = [|contender| contender.fit, |contender| contender.predict];
const RUST_PEERS: [&str; 2] = ["linfa", "smartcore"];

/// A section for each machine and thread count, the most threads first.
pub(super) fn tables(shell: &Shell) -> Result<String> {
    let mut machines: BTreeMap<String, Vec<Race>> = BTreeMap::new();
    for folder in shell.read_dir(RESULTS)? {
        for path in shell.read_dir(folder)? {
            let race: Race = serde_json::from_str(&shell.read_file(&path)?)
                .with_context(|| format!("cannot read {}", path.display()))?;
            machines.entry(race.machine.clone()).or_default().push(race);
        }
    }
    Ok(machines.iter().rev().map(|(machine, races)| section(machine, races)).collect())
}

fn section(machine: &str, races: &[Race]) -> String {
    let ratios =
        races.iter().flat_map(|race| STEPS.map(|step| Some((race.ratio(step)?, race.goal))));
    let ratios = Vec::from_iter(ratios.flatten());
    let n_met = ratios.iter().filter(|(ratio, goal)| ratio >= goal).count();
    let n_slower = ratios.iter().filter(|&&(ratio, goal)| ratio < goal && ratio < 1.0).count();
    let versions: BTreeSet<String> = (races.iter().flat_map(|race| &race.contenders))
        .flat_map(|contender| &contender.versions)
        .map(|(package, version)| format!("{package} {version}"))
        .collect();
    let header = ["row", "input and settings", "fit", "predict", "quality", "memory added, MiB"];
    let mut text = format!(
        "\n### {machine}\n\nOf {} timings in {} rows, {n_met} reach their goal. Of the others, \
         {n_slower} are slower than their peer.\n{}\nPeers: {}.\n",
        ratios.len(),
        races.len(),
        super::table(header, races.iter().map(Race::cells)),
        Vec::from_iter(versions).join(", ")
    );
    let mut in_rust = races.iter().filter_map(Race::rust_cells).peekable();
    if in_rust.peek().is_some() {
        let header = ["row", "linfa: fit", "predict", "smartcore: fit", "predict"];
        text += "\nOur speed as a multiple of the Rust libraries', in the same runs. A figure in \
                 brackets is that of a result below the bar.\n";
        text += &super::table(header, in_rust);
    }
    text
}

impl Race {
    fn ours(&self) -> &Contender {
        &self.contenders[0]
    }

    /// The fastest peer of equal quality, and its time.
    fn fastest(&self, step: Step) -> Option<(&Contender, f64)> {
        let equals = self.contenders[1..].iter().filter(|peer| peer.equal);
        equals.filter_map(|peer| Some((peer, step(peer)?))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn ratio(&self, step: Step) -> Option<f64> {
        Some(self.fastest(step)?.1 / step(self.ours())?)
    }

    fn time(&self, step: Step) -> String {
        let ours = step(self.ours()).map(duration).unwrap_or_default();
        let (Some(ratio), Some((peer, theirs))) = (self.ratio(step), self.fastest(step)) else {
            return ours;
        };
        let shown = if ratio < self.goal { times(ratio) } else { format!("**{}**", times(ratio)) };
        format!("{ours}, {shown} {} ({})", peer.name, duration(theirs))
    }

    fn cells(&self) -> [String; 6] {
        let rival = self.fastest(STEPS[0]).map(|(peer, _)| peer);
        let beside_rival = |value: Step, digits| {
            let show = |contender| value(contender).map(|value| significant(value, digits));
            let theirs = rival.and_then(show).map(|theirs| format!(" ({theirs})"));
            show(self.ours()).map(|ours| ours + &theirs.unwrap_or_default()).unwrap_or_default()
        };
        let settings = self.settings.iter().map(|(key, value)| format!(", `{key}={value}`"));
        let goal = (self.goal != 2.0).then(|| format!("; goal {}", times(self.goal)));
        let lower = if self.ours().equal { "" } else { ", below the bar" };
        [
            self.row.clone(),
            format!("{}{}", self.input, settings.chain(goal).collect::<String>()),
            self.time(STEPS[0]),
            self.time(STEPS[1]),
            format!("{} {}{lower}", self.measure, beside_rival(|contender| contender.quality, 4)),
            beside_rival(|contender| contender.added_mib, 2),
        ]
    }

    fn rust_cells(&self) -> Option<[String; 5]> {
        let peers = RUST_PEERS.map(|name| self.contenders.iter().find(|peer| peer.name == name));
        let cell = |peer: Option<&Contender>, step: Step| {
            let ratio = times(step(peer?)? / step(self.ours())?);
            Some(if peer?.equal { ratio } else { format!("({ratio})") })
        };
        let [[a, b], [c, d]] =
            peers.map(|peer| STEPS.map(|step| cell(peer, step).unwrap_or_default()));
        peers.iter().any(Option::is_some).then(|| [self.row.clone(), a, b, c, d])
    }
}

/// Rounded down, so that a near miss does not read as its goal.
fn times(ratio: f64) -> String {
    let decimals = if ratio < 1.0 { 2 } else { usize::from(ratio < 10.0) };
    let scale = 10f64.powi(decimals as i32);
    format!("{:.decimals$}x", (ratio * scale).floor() / scale)
}

fn duration(seconds: f64) -> String {
    let (value, unit) = if seconds < 1.0 { (seconds * 1e3, "ms") } else { (seconds, "s") };
    format!("{} {unit}", significant(value, 3))
}

fn significant(value: f64, digits: usize) -> String {
    match value.abs().log10().floor() {
        _ if value == 0.0 => "0".into(),
        ..-4.0 => format!("{value:.*e}", digits - 1),
        magnitude => format!("{value:.*}", (digits as f64 - 1.0 - magnitude) as usize),
    }
}
