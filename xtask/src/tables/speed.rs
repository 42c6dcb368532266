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

/// One table for each machine and thread count.
pub(super) fn tables(shell: &Shell) -> Result<String> {
    let mut machines: BTreeMap<String, Vec<Race>> = BTreeMap::new();
    let paths = if shell.path_exists(RESULTS) { shell.read_dir(RESULTS)? } else { Vec::new() };
    for path in paths {
        let race: Race = serde_json::from_str(&shell.read_file(&path)?)
            .with_context(|| format!("cannot read {}", path.display()))?;
        machines.entry(race.machine.clone()).or_default().push(race);
    }
    let header = ["row", "input and settings", "fit", "predict", "quality", "memory added, MiB"];
    let section = |(machine, races): (&String, &Vec<Race>)| {
        let versions: BTreeSet<String> = (races.iter().flat_map(|race| &race.contenders))
            .flat_map(|contender| &contender.versions)
            .map(|(package, version)| format!("{package} {version}"))
            .collect();
        let table = super::table(header, races.iter().filter_map(Race::cells));
        format!("\n### {machine}\n{table}\nPeers: {}.\n", Vec::from_iter(versions).join(", "))
    };
    Ok(machines.iter().map(section).collect())
}

impl Race {
    fn cells(&self) -> Option<[String; 6]> {
        let (ours, peers) = self.contenders.split_first()?;
        let fastest = |time: fn(&Contender) -> Option<f64>| {
            let timed = peers.iter().filter(|p| p.equal).filter_map(|p| Some((p, time(p)?)));
            timed.min_by(|a, b| a.1.total_cmp(&b.1))
        };
        let time = |time: fn(&Contender) -> Option<f64>| match (time(ours), fastest(time)) {
            (Some(ours), Some((peer, theirs))) => {
                let (ratio, name) = (theirs / ours, &peer.name);
                format!("{}, **{ratio:.1}x** {name} ({})", duration(ours), duration(theirs))
            }
            (ours, _) => ours.map(duration).unwrap_or_default(),
        };
        let rival = fastest(|contender| contender.fit).map(|(peer, _)| peer);
        let beside_rival = |value: fn(&Contender) -> Option<f64>, digits| {
            let show = |contender| value(contender).map(|value| significant(value, digits));
            let theirs = rival.and_then(show).map(|theirs| format!(" ({theirs})"));
            show(ours).map(|ours| ours + &theirs.unwrap_or_default()).unwrap_or_default()
        };
        let settings = self.settings.iter().map(|(key, value)| format!(", `{key}={value}`"));
        let lower = if ours.equal { "" } else { ", below the bar" };
        Some([
            self.row.clone(),
            format!("{}{}", self.input, settings.collect::<String>()),
            time(|contender| contender.fit),
            time(|contender| contender.predict),
            format!("{} {}{lower}", self.measure, beside_rival(|contender| contender.quality, 4)),
            beside_rival(|contender| contender.added_mib, 2),
        ])
    }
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
