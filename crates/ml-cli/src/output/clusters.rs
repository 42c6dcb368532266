//! The parts of a report on clusters.

use std::io;

use ml_pipeline::cluster::{Elbow, ElbowPoint, PointKind};
use ml_pipeline::{Agreement, AnyClustererModel, ClusterScores, Profile, rounded};
use serde_json::{Value, json};

use super::Output;
use super::text::{bar, count, grid, headed};

/// The clusters and the columns in the table of profiles, and the clusters that stand side by side.
const MAX_CLUSTERS: usize = 40;
const MAX_COLUMNS: usize = 30;
const ACROSS: usize = 8;

/// Adds the JSON keys that only some models have.
pub(crate) fn add_details(object: &mut Value, model: &AnyClustererModel) {
    match model {
        AnyClustererModel::KMeans(model) => {
            object["inertia"] = json!(model.inertia());
            object["n_iter"] = json!(model.n_iter());
            object["elbow"] = json!(model.elbow().map(|elbow| &elbow.curve));
        }
        AnyClustererModel::Agglomerative(model) | AnyClustererModel::Divisive(model) => {
            let tree = model.dendrogram();
            object["heights"] = json!(tree.heights());
            object["children"] =
                tree.merges().map(|merge| json!([merge.left, merge.right])).collect();
            object["leaf_order"] = json!(tree.leaf_order());
        }
        AnyClustererModel::Dbscan(model) => {
            object["eps"] = json!(model.eps());
            object["min_samples"] = json!(model.min_samples());
            object["core"] = model.kinds().map(|kind| kind == PointKind::Core).collect();
        }
        AnyClustererModel::Hdbscan(model) => {
            object["min_cluster_size"] = json!(model.min_cluster_size());
            object["min_samples"] = json!(model.min_samples());
            object["probabilities"] = json!(model.probabilities());
        }
        _ => {}
    }
}

/// Prints what only some models have.
pub(crate) fn print_details(output: &mut Output, model: &AnyClustererModel) -> io::Result<()> {
    match model {
        AnyClustererModel::KMeans(model) => {
            model.elbow().map(|elbow| print_elbow(output, elbow)).transpose()?;
            output.section("Within-cluster sum of squares (WCSS)", rounded(model.inertia(), 7))
        }
        AnyClustererModel::Agglomerative(model) | AnyClustererModel::Divisive(model) => {
            print_merges(output, model.dendrogram().heights(), model.n_clusters())
        }
        AnyClustererModel::Dbscan(model) => {
            let kinds = [PointKind::Core, PointKind::Border, PointKind::Noise];
            let counts =
                kinds.map(|kind| model.kinds().filter(|&own| own == kind).count().to_string());
            output.section("Rows", headed("rrr", ["core", "border", "noise"], [counts]))
        }
        _ => Ok(()),
    }
}

/// One clause to a line.
pub(crate) fn sentences(text: &str) -> String {
    text.replace(": ", ":\n").replace("; ", ";\n")
}

fn score(value: Option<f64>) -> String {
    value.map_or("undefined".into(), |value| format!("{value:.3}"))
}

fn print_elbow(output: &mut Output, elbow: &Elbow) -> io::Result<()> {
    let row = |&ElbowPoint { n_clusters, inertia, silhouette, .. }: &ElbowPoint| {
        let mark = if n_clusters == elbow.n_clusters { " ◀" } else { "" };
        let silhouette = silhouette.map_or("-".into(), |value| format!("{value:.3}"));
        let share = bar(inertia / elbow.curve[0].inertia);
        [n_clusters.to_string(), rounded(inertia, 5), silhouette, share + mark]
    };
    let header = ["clusters", "WCSS", "silhouette", ""];
    let shown = elbow.curve.iter().take((elbow.n_clusters + 4).max(10));
    output.section("Elbow", headed("rrrl", header, shown.map(row)))
}

/// Each number of clusters with the height at which it is reached, so that a gap shows in the bars.
fn print_merges(output: &mut Output, heights: &[f64], chosen: usize) -> io::Result<()> {
    let top = heights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let row = |(n_clusters, &height): (usize, &f64)| {
        let mark = if n_clusters == chosen { " ◀" } else { "" };
        [n_clusters.to_string(), rounded(height, 5), bar(height / top) + mark]
    };
    let header = ["clusters", "height", ""];
    let shown = (1..).zip(heights.iter().rev()).take((chosen + 4).clamp(10, MAX_CLUSTERS));
    output.section("Last merges", headed("rrl", header, shown.map(row)))
}

pub(crate) fn print_profiles(
    output: &mut Output,
    columns: &[&str],
    profiles: &[Profile],
) -> io::Result<()> {
    let n_rows: usize = profiles.iter().map(|profile| profile.size).sum();
    let mut shown = Vec::from_iter(profiles);
    shown.sort_by_key(|profile| std::cmp::Reverse(profile.size));
    shown.truncate(MAX_CLUSTERS);
    shown.sort_by_key(|profile| (profile.cluster < 0, profile.cluster));
    let table = |profiles: &[&Profile]| {
        let line = |title: &str, cell: &dyn Fn(&Profile) -> String| {
            [title.into()].into_iter().chain(profiles.iter().map(|&p| cell(p))).collect::<Vec<_>>()
        };
        let mut lines = vec![
            line("cluster", &|p| {
                if p.cluster < 0 { "noise".into() } else { p.cluster.to_string() }
            }),
            line("rows", &|p| p.size.to_string()),
            line("share", &|p| format!("{:.1}%", 100.0 * p.size as f64 / n_rows as f64)),
        ];
        for (col, name) in columns.iter().enumerate().take(MAX_COLUMNS) {
            lines.push(line(name, &|p| {
                p.values[col].as_ref().map_or("-".into(), |v| v.to_string())
            }));
        }
        grid(&format!("l{}", "r".repeat(profiles.len())), lines)
    };
    let title = match shown.len() == profiles.len() && columns.len() <= MAX_COLUMNS {
        true => "Profiles: means and commonest categories",
        false => "Profiles of the largest clusters in the first columns (--json lists all)",
    };
    output.section(title, shown.chunks(ACROSS).map(table).collect::<Vec<_>>().join("\n\n"))
}

pub(crate) fn print_scores(
    output: &mut Output,
    scores: &ClusterScores,
    n_rows: usize,
) -> io::Result<()> {
    let title = match scores.n_rows < n_rows {
        true => format!("Scores on a sample of {}", count(scores.n_rows, "row")),
        false => "Scores".into(),
    };
    let rows = [
        ["silhouette", &score(scores.silhouette), "-1 to 1, higher is better"],
        ["Davies-Bouldin", &score(scores.davies_bouldin), "lower is better"],
        ["Calinski-Harabasz", &score(scores.calinski_harabasz), "higher is better"],
    ];
    output.section(title, grid("lrl", rows))
}

pub(crate) fn print_agreement(
    output: &mut Output,
    truth: &str,
    scores: &Agreement,
) -> io::Result<()> {
    let rows = [
        ["adjusted Rand", &score(scores.adjusted_rand)],
        ["normalised mutual information", &score(scores.normalized_mutual_info)],
        ["purity", &score(Some(scores.purity))],
    ];
    let title = format!("Agreement with {truth} on {}", count(scores.n_rows, "row"));
    output.section(title, grid("lr", rows))
}
