//! The elbow method: the number of clusters after which the WCSS stops falling fast.
//!
//! The curve is read on logarithmic axes, where data without groups gives a straight line and the
//! bend does not depend on the range that was searched.

use ml_core::rand::seq::index;
use ml_core::{Context, Features, Result, seed};
use rayon::prelude::*;
use serde::Serialize;

use super::{KMeans, count_distinct};
use crate::scores;

/// The range starts at the first of these, grows past the second while no elbow is clear, and to the
/// third while the answer lies near its end.
const RANGES: [usize; 3] = [12, 32, 128];
/// At a clear elbow the curve is at least this many times as steep before as after.
const CLEAR_BEND: f64 = 1.7;
/// A share of the WCSS, and a difference of silhouettes, that the luck of a fit can explain.
const LUCK: f64 = 0.02;
/// Below this silhouette there may be no real groups (Kaufman and Rousseeuw).
const WEAK: f64 = 0.25;
/// The most rows that are clustered for each count, and the most that give its silhouette.
const MAX_ROWS: usize = 20_000;
const SILHOUETTE_ROWS: usize = 2_000;

/// The search for a number of clusters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Elbow {
    /// Each count that was tried, from 1 up.
    pub curve: Vec<ElbowPoint>,
    /// The count chosen.
    pub n_clusters: usize,
    /// Why, in plain words.
    pub reason: String,
}

/// One count of an [`Elbow`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ElbowPoint {
    /// The number of clusters.
    pub n_clusters: usize,
    /// The WCSS; above 20,000 rows, an estimate from that many.
    pub inertia: f64,
    /// The mean silhouette of up to 2,000 rows, without weights. One cluster has none.
    pub silhouette: Option<f64>,
}

pub(super) fn search(settings: &KMeans, x: Features<'_>, context: &Context) -> Result<Elbow> {
    let mut random = seed::stream(settings.seed, u64::MAX);
    let mut draw = |from: usize, most: usize| {
        let mut rows = index::sample(&mut random, from, most.min(from)).into_vec();
        rows.sort_unstable();
        rows
    };
    let sample = (x.n_rows() > MAX_ROWS).then(|| x.select_rows(&draw(x.n_rows(), MAX_ROWS)));
    let part = sample.as_ref().map_or(x, |sample| sample.view());
    let scored_rows = draw(part.n_rows(), SILHOUETTE_ROWS);
    let scored = part.with_optional_weights(None).select_rows(&scored_rows);
    // With hardly more rows than clusters, the curve dives whatever the data.
    let most = (x.n_rows() / 2).clamp(2, RANGES[0]).max(x.n_rows() / 5).min(RANGES[2]);
    let limit = count_distinct(part, most);

    let (mut curve, mut end) = (Vec::new(), RANGES[0].min(limit));
    loop {
        let stage = context.stage("cluster counts", end - curve.len());
        let point = |k: usize| {
            let run = settings.best_run(part, k, &context.quiet())?;
            let labels: Vec<i32> = scored_rows.iter().map(|&row| run.labels[row]).collect();
            let silhouette = scores::silhouette(&scored, &labels)?;
            let inertia = run.inertia * (x.n_rows() as f64 / part.n_rows() as f64);
            stage.advance(1).map(|()| ElbowPoint { n_clusters: k, inertia, silhouette })
        };
        let counts = (curve.len() + 1..=end).into_par_iter();
        curve.extend(counts.map(point).collect::<Result<Vec<_>>>()?);
        let (elbow, widest) = (sharpest_bend(&curve), best_silhouette(&curve));
        let near_end = |k: usize| 4 * k >= 3 * end;
        let is_rising = near_end(widest) && curve[widest - 1].silhouette > Some(WEAK);
        let grows = is_rising || elbow.map_or(end < RANGES[1], |(k, _)| near_end(k));
        if !grows || end == limit {
            return Ok(conclude(curve, elbow, widest));
        }
        end = (end * 5 / 3).min(limit);
    }
}

/// The count at the clearest elbow, and how many times steeper the curve is before it.
fn sharpest_bend(curve: &[ElbowPoint]) -> Option<(usize, f64)> {
    let slope = |from: usize, to: usize, luck: f64| {
        let fall = curve[from - 1].inertia / curve[to - 1].inertia;
        (fall.ln() - luck) / (to as f64 / from as f64).ln()
    };
    // Two steps after it, so that one poor fit does not pass for an elbow.
    let bend = |k: usize| {
        let after = slope(k, curve.len().min(k + 2), 0.0);
        (after > 0.0).then(|| (k, slope(k - 1, k, LUCK) / after))
    };
    let clear = (2..curve.len()).filter_map(bend).filter(|&(_, bend)| bend >= CLEAR_BEND);
    clear.max_by(|a, b| a.1.total_cmp(&b.1))
}

/// The smallest count whose silhouette is about as high as any.
fn best_silhouette(curve: &[ElbowPoint]) -> usize {
    let scores: Vec<f64> = curve.iter().map(|point| point.silhouette.unwrap_or(-2.0)).collect();
    let highest = scores[ml_core::math::argmax(&scores)];
    1 + scores.iter().take_while(|&&score| score < highest - LUCK / 2.0).count()
}

fn conclude(curve: Vec<ElbowPoint>, elbow: Option<(usize, f64)>, widest: usize) -> Elbow {
    let (end, score) = (curve.len(), curve[widest - 1].silhouette);
    let (n_clusters, reason) = match (elbow, score) {
        (Some((k, bend)), _) => {
            let silhouette = match widest == k {
                true => "the silhouette peaks there too".into(),
                false => format!("the silhouette peaks at {widest}"),
            };
            let fall = format!("the WCSS falls {bend:.1} times as steeply before it as after");
            (k, format!("the elbow among 1 to {end} clusters is at {k}: {fall}, and {silhouette}"))
        }
        (None, Some(score)) => {
            let weak = if score < WEAK { ", so low that there may be no real groups" } else { "" };
            let best = format!("the silhouette peaks at {widest} with {score:.2}{weak}");
            (widest, format!("there is no clear elbow among 1 to {end} clusters; {best}"))
        }
        (None, None) => {
            (end, format!("there are too few different rows to compare counts, so {end}"))
        }
    };
    Elbow { curve, n_clusters, reason }
}
