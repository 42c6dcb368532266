//! Groups of rows, and the pictures by which their number is chosen.

use std::collections::BTreeMap;

use ml_core::Result;

use super::curves::Line;
use super::regression::Points;
use super::{check_len, pairs, sorted};
use crate::draw::canvas::{Look, Marker, Stroke};
use crate::draw::chart::{Chart, Layer};
use crate::draw::legend::Key;
use crate::draw::palette::{self, ACCENT, GREY, INK, MAIN};
use crate::{Axis, Picture, words};

/// More centres than this would cover the rows.
const MAX_BADGES: usize = 30;
/// Clusters past this many share one layer for each of the markers, which then repeat.
const N_MARKERS: usize = 40;

/// The items of each cluster, by its number. Noise, which is any negative label, comes first.
fn by_cluster<T>(items: Vec<T>, labels: &[i32]) -> Result<BTreeMap<Option<usize>, Vec<T>>> {
    check_len("labels, one for each row", labels.len(), items.len())?;
    let mut lists = BTreeMap::<_, Vec<T>>::new();
    for (item, &label) in items.into_iter().zip(labels) {
        lists.entry(usize::try_from(label).ok()).or_default().push(item);
    }
    Ok(lists)
}

/// Rows in the colour and shape of their cluster; a negative label is noise. `centres` has one for
/// each cluster from 0, or none.
pub fn clusters(
    axes: [&str; 2],
    [x, y]: [&[f64]; 2],
    labels: &[i32],
    centres: &[[f64; 2]],
) -> Result<Picture> {
    let mut chart = Chart::new(axes[0], axes[1]);
    let mut layers = vec![Vec::new(); N_MARKERS];
    let lists = by_cluster(pairs(x, y)?, labels)?;
    let is_named = lists.len() <= N_MARKERS / 2;
    for (cluster, points) in lists {
        let Some(cluster) = cluster else {
            chart.add("noise", Layer::Scatter(Marker::circle(GREY).look(Look::Hollow)), points);
            continue;
        };
        if is_named {
            chart.explain(&format!("cluster {cluster}"), Key::Marker(Marker::series(cluster)));
        }
        layers[cluster % N_MARKERS].extend(points);
    }
    for (at, points) in layers.into_iter().enumerate() {
        chart.add("", Layer::Scatter(Marker::series(at)), points);
    }
    if centres.len() > MAX_BADGES {
        let marks = Layer::Marks(Marker::circle(INK), 2.5);
        chart.add("centres", marks, centres.iter().copied().take(1_000));
    } else {
        for (cluster, &centre) in centres.iter().enumerate() {
            chart.add(if cluster == 0 { "centres" } else { "" }, Layer::Badge(cluster), [centre]);
        }
    }
    Ok(chart.finish("The clusters"))
}

/// Any rows and, on top of them, those that are `marked`, such as outliers.
pub fn scatter(
    title: &str,
    [x, y]: [&str; 2],
    rows: Points<'_>,
    marked: Option<Points<'_>>,
) -> Result<Picture> {
    let mut chart = Chart::new(x, y);
    let markers = [Marker::circle(MAIN), Marker { colour: ACCENT, shape: 3, look: Look::Edged }];
    for (points, marker) in [rows].into_iter().chain(marked).zip(markers) {
        chart.add(points.name, Layer::Scatter(marker), pairs(points.x, points.y)?);
    }
    Ok(chart.finish(title))
}

/// The within-cluster sum of squares for each number of clusters, with the `chosen` one marked.
pub fn elbow(counts: &[f64], squares: &[f64], chosen: usize) -> Result<Picture> {
    let y = Axis::from("Within-cluster sum of squares").including(0.0);
    let mut chart = Chart::new(Axis::whole("Number of clusters"), y);
    Line::new("", counts, squares).add_to(&mut chart, Stroke::solid(MAIN, 2.0))?;
    let marked = pairs(counts, squares)?.into_iter().find(|point| point[0] == chosen as f64);
    chart.add(&format!("chosen: {chosen}"), Layer::Marks(Marker::circle(ACCENT), 5.5), marked);
    Ok(chart.finish("Elbow"))
}

/// Each row's silhouette, falling within each cluster, and their mean. Noise is left out.
pub fn silhouettes(values: &[f64], labels: &[i32]) -> Result<Picture> {
    let mut lists = by_cluster(values.to_vec(), labels)?;
    lists.remove(&None);
    let x = Axis::from("Silhouette").including(1.0);
    let mut chart = Chart::new(x, Axis::unmarked("Rows, by cluster"));
    let (n_rows, n_clusters) = (lists.values().map(Vec::len).sum::<usize>(), lists.len());
    let (mut top, mut counted, mut total) = (0.0, 0.0, 0.0);
    for (at, (cluster, values)) in lists.into_iter().enumerate() {
        let (cluster, values) = (cluster.unwrap_or(0), sorted(values));
        (counted, total) = (counted + values.len() as f64, total + values.iter().sum::<f64>());
        if at >= 5 * N_MARKERS {
            continue;
        }
        let edge = (0..).map(f64::from).zip(values.iter().rev());
        let edge = edge.flat_map(|(row, &value)| [[value, top - row], [value, top - row - 1.0]]);
        let bottom = top - values.len() as f64;
        let outline = [[0.0, top]].into_iter().chain(edge).chain([[0.0, bottom]]);
        let name = if n_clusters <= 8 { format!("cluster {cluster}") } else { String::new() };
        chart.add(&name, Layer::Area(palette::series(cluster), 0.9), outline);
        top = bottom - 0.1 * n_rows as f64 / n_clusters as f64;
    }
    chart.level(&format!("mean: {}", words::fixed(total / counted, 2)), 0, total / counted);
    let omitted = (n_clusters > 5 * N_MARKERS)
        .then(|| format!("The first {} clusters are drawn.", 5 * N_MARKERS));
    Ok(chart.finish("Silhouettes").omitting(omitted))
}

/// Each row's distance to its `k`th nearest, rising, with the radius `eps` that DBSCAN used.
pub fn k_distances(distances: &[f64], k: usize, eps: f64) -> Picture {
    let distances = sorted(distances.iter().copied());
    let x = Axis::shares("Rows, from the most crowded").including(0.0).including(1.0);
    let y =
        Axis::from(&format!("Distance that takes in {}", words::count(k, "row"))).including(0.0);
    let mut chart = Chart::new(x, y);
    let n_rows = distances.len() as f64;
    let points = (1..).zip(distances).map(|(rank, distance)| [f64::from(rank) / n_rows, distance]);
    chart.add("", Layer::Line(Stroke::solid(MAIN, 2.0)), points);
    chart.level(&format!("eps: {}", words::number(eps, 3)), 1, eps);
    chart.finish("k-distance")
}
