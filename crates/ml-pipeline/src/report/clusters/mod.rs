//! The page on a clustering.

mod finding;
mod profiles;

use ml_cluster::{DbscanModel, HierarchyModel, Metric, scores};
use ml_core::{Moments, Result};
use ml_data::Table;
use ml_neighbors::NeighborSearch;
use ml_plot::words::{fixed, percent, quoted};
use ml_plot::{self as plot, Page};

use self::profiles::Profiles;
use super::map::Map;
use super::{Report, about, amount, sample, sentence};
use crate::{Agreement, AnyClustererModel, Clustering, Design, Scale};

impl Report {
    /// The clusters that were `found` in the `design` of a `table`.
    pub fn of_clusters(found: &Clustering, design: &Design<'_>, table: &Table) -> Result<Self> {
        let (profiles, model, n_rows) = (Profiles::new(found, table)?, &found.0, table.n_rows());
        let (labels, silhouettes, is_sample) = silhouettes(found, design)?;
        let mean = (!silhouettes.is_empty()).then(|| Moments::of(&silhouettes, None).mean);
        let mut page = finding::opening(found, design.x(), &profiles, mean);
        page.topic("Clustering");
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
            let sampled = if is_sample { " These are of a sample of the rows." } else { "" };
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

/// The cluster and the silhouette of each scored row that has one, and whether those are a sample.
fn silhouettes(found: &Clustering, design: &Design<'_>) -> Result<(Vec<i32>, Vec<f64>, bool)> {
    let Some((x, labels)) = found.scored_rows(design)? else { return Ok(Default::default()) };
    let all = labels.iter().zip(scores::silhouette_samples(&x, &labels)?);
    let (labels, values) = all.filter_map(|(&label, value)| Some((label, value?))).unzip();
    Ok((labels, values, x.n_rows() < found.labels().len()))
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
