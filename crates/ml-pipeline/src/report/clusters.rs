//! The page on a clustering.

use std::borrow::Cow;

use ml_cluster::{DbscanModel, HierarchyModel, Metric, scores};
use ml_core::{Accepts, Moments, Result};
use ml_data::{Column, Table};
use ml_neighbors::NeighborSearch;
use ml_plot::words::{count, fixed, listed, percent, quoted, shortened};
use ml_plot::{self as plot, Page};

use super::map::Map;
use super::{Report, about, amount, highest, sample, sentence};
use crate::{Agreement, AnyClustererModel, Clustering, Design, Profile, Scale, Typical};

/// As many as [`Clustering::scores`] takes, so that both give the same silhouette.
const SCORED_ROWS: usize = 5_000;
const MAX_CLUSTERS: usize = 24;
const MAX_COLUMNS: usize = 6;
/// The distance from the mean, in standard deviations, at which a cluster is called high or low.
const APART: f64 = 0.5;

/// The clusters that are shown, with each column's distance from the mean of all rows.
struct Profiles<'a> {
    all: Vec<Profile>,
    columns: Vec<Cow<'a, Column>>,
    /// The places of the largest clusters, in the order of their labels.
    shown: Vec<usize>,
    /// By cluster and column, in standard deviations; NaN for what is not a number.
    distances: Vec<Vec<f64>>,
}

impl Report {
    /// The clusters that were `found` in the `design` of a `table`.
    pub fn of_clusters(found: &Clustering, design: &Design<'_>, table: &Table) -> Result<Self> {
        let (profiles, model, n_rows) = (Profiles::new(found, table)?, &found.0, table.n_rows());
        let (rows, silhouettes) = silhouettes(found, design)?;
        let mean = (!silhouettes.is_empty()).then(|| Moments::of(&silhouettes, None).mean);
        let mut page = opening(found, &profiles, mean);
        page.topic(model.name());
        about::warn_unless_converged(&mut page, model);

        page.section("What the clusters are like");
        let scale = if model.steps().scales() { Scale::Standard } else { Scale::None };
        if let Some(map) = Map::new(model, table, scale, &[])? {
            page.picture(scatter(found, &map)?, &map.caption);
        }
        profiles.add_heat_map(&mut page)?;
        profiles.add_table(&mut page, n_rows);

        page.section("How well they stand apart");
        let choice = found.choice().map(sentence).unwrap_or_default();
        match found.model() {
            AnyClustererModel::KMeans(means) => {
                if let Some(elbow) = means.elbow() {
                    let points =
                        elbow.curve.iter().map(|point| (point.n_clusters as f64, point.inertia));
                    let (counts, squares): (Vec<_>, Vec<_>) = points.unzip();
                    page.picture(plot::elbow(&counts, &squares, elbow.n_clusters)?, choice);
                }
            }
            AnyClustererModel::Agglomerative(tree) | AnyClustererModel::Divisive(tree) => {
                add_hierarchy(&mut page, tree, &profiles, &choice)?
            }
            AnyClustererModel::Dbscan(dbscan) => {
                add_distances(&mut page, found, dbscan, design, &choice)?
            }
            _ => {}
        }
        if mean.is_some() {
            let labels = Vec::from_iter(rows.iter().map(|&row| found.labels()[row]));
            let sampled =
                if n_rows > SCORED_ROWS { " These are of a sample of the rows." } else { "" };
            let caption =
                "Near 1, a row lies well within its cluster; below 0, it is nearer to another.";
            page.picture(plot::silhouettes(&silhouettes, &labels)?, format!("{caption}{sampled}"));
        }
        about::add(&mut page, model, table, &amount(n_rows as f64))?;
        Ok(Self(page))
    }

    /// Adds to the finding how well the clusters agree with the known labels in the column `truth`.
    pub fn agreement(mut self, truth: &str, agreement: &Agreement) -> Self {
        self.0.say(format!(
            "Set against {}, {} of the rows have their cluster’s commonest label, and the adjusted Rand \
             index is {}, where chance gives 0 and the same grouping 1.",
            quoted(truth),
            percent(agreement.purity),
            fixed(agreement.adjusted_rand.unwrap_or(f64::NAN), 2),
        ));
        self
    }
}

fn opening(found: &Clustering, profiles: &Profiles<'_>, silhouette: Option<f64>) -> Page {
    let (n_rows, n_clusters) = (found.labels().len(), found.n_clusters());
    let (rows, clusters) = (count(n_rows, "row"), count(n_clusters, "cluster"));
    let n_noise = found.labels().iter().filter(|&&label| label < 0).count();
    let by_density =
        matches!(found.model(), AnyClustererModel::Dbscan(_) | AnyClustererModel::Hdbscan(_));
    // The words follow Kaufman and Rousseeuw's scale.
    let mut page = Page::new(match (n_clusters, silhouette.filter(|_| !by_density)) {
        (0, _) => format!("No clusters were found among {rows}"),
        (1, _) => format!("No separate clusters were found among {rows}"),
        (_, None) => format!("The {rows} hold {clusters}"),
        (_, Some(..=0.25)) => {
            format!("The {rows} were cut into {clusters}, with no real gaps between them")
        }
        (_, Some(..=0.5)) => format!("The {rows} fall into {clusters}, which overlap"),
        (_, Some(..=0.7)) => format!("The {rows} fall into {clusters}, which are fairly distinct"),
        _ => format!("The {rows} fall into {clusters}, which stand well apart"),
    });
    let of_all = |n: usize| percent(n as f64 / n_rows as f64);
    page.tile(
        "Clusters",
        amount(n_clusters as f64),
        if found.choice().is_some() { "chosen from the data" } else { "" },
    );
    if let Some(silhouette) = silhouette.map(|mean| fixed(mean, 2)) {
        let shapes = if by_density { " It undervalues clusters that are not round." } else { "" };
        page.say(format!(
            "Their silhouette is {silhouette}, where a random grouping scores about 0 and clusters far \
             apart nearly 1.{shapes}"
        ));
        page.tile("Silhouette", silhouette, "a random grouping: about 0");
    }
    let sizes = profiles.all.iter().take(n_clusters).map(|profile| profile.size);
    if let Some(&at) = highest(sizes.clone().map(|size| size as f64), 1).first() {
        let (size, traits) = (profiles.all[at].size, profiles.traits(at));
        let traits = if traits.is_empty() { traits } else { format!(", with {traits}") };
        page.say(format!("The largest cluster holds {} of the rows{traits}.", of_all(size)));
        page.tile("Largest", count(size, "row"), format!("cluster {at}"));
    }
    if by_density {
        page.say(format!("The noise, which is in no cluster, is {} of the rows.", of_all(n_noise)));
        page.tile("Noise", count(n_noise, "row"), of_all(n_noise));
    } else if let Some((at, size)) = sizes.enumerate().min_by_key(|&(_, size)| size) {
        page.tile("Smallest", count(size, "row"), format!("cluster {at}"));
    }
    page
}

/// A sample of the rows that are not noise, with their silhouettes, if they have any.
fn silhouettes(found: &Clustering, design: &Design<'_>) -> Result<(Vec<usize>, Vec<f64>)> {
    let rows = sample(found.labels().len(), SCORED_ROWS);
    let labels = Vec::from_iter(rows.iter().map(|&row| found.labels()[row]));
    let x = design.x().with_optional_weights(None).select_rows(&rows);
    if x.view().check_for_training(Accepts { sparse: true, ..Accepts::PLAIN }).is_err() {
        return Ok(Default::default());
    }
    let values = scores::silhouette_samples(&x, &labels)?;
    Ok(rows.into_iter().zip(values).filter_map(|(row, value)| Some((row, value?))).unzip())
}

fn scatter(found: &Clustering, map: &Map) -> Result<plot::Picture> {
    let labels = Vec::from_iter(map.rows.iter().map(|&row| found.labels()[row]));
    // The mean of a cluster of any shape may lie outside it.
    let has_centres = matches!(found.model(), AnyClustererModel::KMeans(_));
    let mut means = vec![[Moments::default(); 2]; if has_centres { found.n_clusters() } else { 0 }];
    for (at, &label) in labels.iter().enumerate().filter(|_| has_centres) {
        (0..2).for_each(|axis| means[label as usize][axis].push(map.places[axis][at], 1.0));
    }
    let mean = |moments: Moments| if moments.weight > 0.0 { moments.mean } else { f64::NAN };
    let centres = Vec::from_iter(means.into_iter().map(|both| both.map(mean)));
    plot::clusters(map.axes(), [&map.places[0], &map.places[1]], &labels, &centres)
}

fn add_hierarchy(
    page: &mut Page,
    tree: &HierarchyModel,
    profiles: &Profiles<'_>,
    choice: &str,
) -> Result<()> {
    let linkage = tree.dendrogram().linkage_matrix();
    let caption = format!("The higher two branches join, the less alike they are. {choice}");
    page.picture(plot::dendrogram(&linkage, tree.labels())?, caption);
    let telling = profiles.telling(12).into_iter().map(|at| &profiles.columns[at]);
    let columns =
        Vec::from_iter(telling.filter_map(|column| Some((column.name(), column.as_numbers()?))));
    if !columns.is_empty() {
        let caption = "Each stripe is the mean of the rows in one branch.";
        page.picture(plot::ordered_heat_map(&linkage, tree.labels(), &columns)?, caption);
    }
    Ok(())
}

fn add_distances(
    page: &mut Page,
    found: &Clustering,
    dbscan: &DbscanModel,
    design: &Design<'_>,
    choice: &str,
) -> Result<()> {
    let (x, settings) = (design.x().with_optional_weights(None), found.settings());
    let metric: Metric =
        serde_json::from_value(settings["metric"].clone()).unwrap_or(Metric::Minkowski);
    let search = NeighborSearch::new().metric(metric).p(settings["p"].as_f64().unwrap_or(2.0));
    let k = dbscan.min_samples().max(2).min(x.n_rows());
    let queries = x.select_rows(&sample(x.n_rows(), (1_000_000 / k).clamp(50, 2_000)));
    let nearest = search.index(x)?.nearest(&queries, k)?;
    let distances = Vec::from_iter(nearest.iter().filter_map(|list| Some(list.last()?.distance)));
    let caption =
        format!("Rows under the line are crowded enough to be the core of a cluster. {choice}");
    page.picture(plot::k_distances(&distances, k, dbscan.eps()), caption);
    Ok(())
}

impl<'a> Profiles<'a> {
    fn new(found: &Clustering, table: &'a Table) -> Result<Self> {
        let (all, weights) = (found.profiles(table)?, found.0.weights(table)?);
        let mut columns = found.0.schema().columns(table)?;
        for field in found.0.schema().text_fields() {
            columns.push(Cow::Borrowed(table.column(&field.name)?));
        }
        let overall = |column: &Cow<'_, Column>| {
            Moments::of(
                column.as_numbers().unwrap_or_default(),
                column.as_numbers().and(weights.as_deref()),
            )
        };
        let overall: Vec<Moments> = columns.iter().map(overall).collect();
        let distance = |(value, all): (&Option<Typical>, &Moments)| match value {
            Some(Typical::Number { mean, .. }) => (mean - all.mean) / all.variance().sqrt(),
            _ => f64::NAN,
        };
        let distances =
            all.iter().map(|one| one.values.iter().zip(&overall).map(distance).collect()).collect();
        let mut shown = highest(all.iter().map(|profile| profile.size as f64), MAX_CLUSTERS);
        shown.sort_unstable();
        Ok(Self { all, columns, shown, distances })
    }

    /// The columns in which the clusters differ most, in the table's order.
    fn telling(&self, most: usize) -> Vec<usize> {
        let between = |col: usize| {
            let clusters = self.all.iter().zip(&self.distances);
            clusters.map(|(profile, row)| profile.size as f64 * row[col].powi(2).max(0.0)).sum()
        };
        let mut cols = highest((0..self.columns.len()).map(between), most);
        cols.sort_unstable();
        cols
    }

    /// What sets a cluster apart, as `high income and low age`.
    fn traits(&self, at: usize) -> String {
        let (distances, values) = (&self.distances[at], &self.all[at].values);
        let name = |col: usize| shortened(self.columns[col].name(), 32);
        let far = highest(distances.iter().map(|distance| distance.abs()), 3).into_iter();
        let numbers = far.filter(|&col| distances[col].abs() >= APART).map(|col| {
            format!("{} {}", if distances[col] > 0.0 { "high" } else { "low" }, name(col))
        });
        let others = values.iter().enumerate().filter_map(|(col, value)| match value.as_ref()? {
            Typical::Category { level, share } if *share >= 0.9 => {
                let differs = |other: &Profile| !matches!(&other.values[col], Some(Typical::Category { level: own, .. }) if own == level);
                self.all.iter().any(differs).then(|| format!("{} {}", name(col), quoted(level)))
            }
            words @ Typical::Text { .. } => Some(format!("words such as {words}")),
            _ => None,
        });
        listed(numbers.chain(others).take(3), 3)
    }

    fn name(&self, at: usize) -> String {
        if self.all[at].cluster < 0 { "noise".into() } else { at.to_string() }
    }

    fn add_heat_map(&self, page: &mut Page) -> Result<()> {
        let mut cols = self.telling(14);
        cols.retain(|&col| self.distances.iter().any(|row| row[col].is_finite()));
        if cols.is_empty() || self.all.len() < 2 {
            return Ok(());
        }
        let columns = Vec::from_iter(cols.iter().map(|&col| self.columns[col].name().to_owned()));
        let clusters = Vec::from_iter(self.shown.iter().map(|&at| self.name(at)));
        let of_column =
            |&col: &usize| self.shown.iter().map(|&at| self.distances[at][col]).collect();
        let values = Vec::from_iter(cols.iter().map(of_column));
        let picture = plot::heat_map(
            "How each cluster differs",
            "Standard deviations",
            &columns,
            &clusters,
            &values,
        )?;
        page.picture(
            picture,
            "How far the mean of each numbered cluster lies from the mean of all rows.",
        );
        Ok(())
    }

    fn add_table(&self, page: &mut Page, n_rows: usize) {
        let cols = self.telling(MAX_COLUMNS);
        let names = cols.iter().map(|&col| self.columns[col].name());
        let header =
            Vec::from_iter(["Cluster", "Rows", "Share", "Stands out by"].into_iter().chain(names));
        let mut table = plot::Table::new("The typical row of each cluster", &header);
        for &at in &self.shown {
            let Profile { size, values, .. } = &self.all[at];
            let typical =
                |&col: &usize| values[col].as_ref().map_or("–".into(), ToString::to_string);
            let traits = Some(self.traits(at)).filter(|traits| !traits.is_empty());
            let first = [
                self.name(at),
                amount(*size as f64),
                percent(*size as f64 / n_rows as f64),
                traits.unwrap_or("–".into()),
            ];
            table.row(first.into_iter().chain(cols.iter().map(typical)));
        }
        let mut caption =
            String::from("Numbers are means, and a category is the commonest, with its share.");
        if self.shown.len() < self.all.len() {
            caption += &format!(" These are the {MAX_CLUSTERS} largest clusters.");
        }
        if cols.len() < self.columns.len() {
            caption += &format!(" The columns are the {MAX_COLUMNS} whose means differ most.");
        }
        page.table(table, caption);
    }
}
