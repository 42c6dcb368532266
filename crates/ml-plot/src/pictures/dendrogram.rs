//! A hierarchy of rows, alone or over a heat map of their values.

use ml_core::{Moments, Result, ensure};

use super::check_len;
use crate::draw::WIDTH;
use crate::draw::axis::{Scale, extent};
use crate::draw::canvas::{Canvas, Stroke, Text};
use crate::draw::legend::{self, Key};
use crate::draw::palette::{self, MUTED};
use crate::{Axis, Picture, words};

/// A larger hierarchy is drawn down to this many branches.
const MAX_TIPS: usize = 80;
const MAX_STRIPS: usize = 20;
const STRIP: f64 = 22.0;
/// The number of standard deviations at which the colour is strongest.
const FAR: f64 = 2.5;

/// The top of a hierarchy. Nodes below the number of rows are rows, and each merge makes one more.
struct Top<'a> {
    linkage: &'a [[f64; 4]],
    /// The first merge that is drawn.
    first: usize,
    /// The nodes at which the drawing ends, from left to right.
    tips: Vec<usize>,
    /// For each node, the cluster of its rows, if they share one.
    clusters: Vec<Option<usize>>,
}

impl<'a> Top<'a> {
    fn new(linkage: &'a [[f64; 4]], labels: &[i32]) -> Result<Self> {
        let n_rows = labels.len();
        check_len("labels, one more than the merges", n_rows, linkage.len() + 1)?;
        let mut clusters = Vec::from_iter(labels.iter().map(|&label| usize::try_from(label).ok()));
        let mut is_merged = vec![false; 2 * n_rows];
        for (at, merge) in linkage.iter().enumerate() {
            for node in &merge[..2] {
                let is_known = (0.0..clusters.len() as f64).contains(node);
                let is_free = is_known && !std::mem::replace(&mut is_merged[*node as usize], true);
                ensure!(is_free, Data, "merge {at} takes node {node}, which is not there to merge");
            }
            ensure!(merge[2].is_finite(), Data, "merge {at} has no finite height");
            let [left, right] = children(merge).map(|node| clusters[node]);
            clusters.push(left.filter(|_| left == right));
        }
        let first = n_rows.saturating_sub(MAX_TIPS);
        let (mut tips, mut pending) = (Vec::new(), vec![clusters.len() - 1]);
        while let Some(node) = pending.pop() {
            match node.checked_sub(n_rows).filter(|&merge| merge >= first) {
                Some(merge) => pending.extend(children(&linkage[merge]).into_iter().rev()),
                None => tips.push(node),
            }
        }
        Ok(Self { linkage, first, tips, clusters })
    }

    fn n_rows(&self) -> usize {
        self.linkage.len() + 1
    }

    /// Halfway from the highest merge within a cluster to the lowest between two.
    fn cut(&self) -> Option<f64> {
        let heights = |within: bool| {
            let merges = self.linkage.iter().zip(&self.clusters[self.n_rows()..]);
            extent(
                merges
                    .filter(|(_, cluster)| cluster.is_some() == within)
                    .map(|(merge, _)| merge[2]),
            )
        };
        Some(heights(true).map_or(0.0, |ends| ends[1]) / 2.0 + heights(false)?[0] / 2.0)
    }

    fn range(&self, axis: &Axis) -> [f64; 2] {
        axis.range(self.linkage[self.first..].iter().map(|merge| merge[2]))
    }

    /// Draws the branches between `left` and the right edge, and returns the entries of the legend.
    fn draw(&self, canvas: &mut Canvas, left: f64, y: Scale) -> Vec<(Key, String)> {
        let pitch = (WIDTH - left) / self.tips.len() as f64;
        let mut places = std::collections::HashMap::new();
        for (at, &tip) in self.tips.iter().enumerate() {
            places.insert(tip, [left + pitch * (at as f64 + 0.5), y.at(0.0)]);
        }
        let stroke =
            |node: usize| Stroke::solid(self.clusters[node].map_or(MUTED, palette::series), 1.4);
        for (at, merge) in self.linkage.iter().enumerate().skip(self.first) {
            let (height, children) = (y.at(merge[2]), children(merge));
            let ends = children.map(|child| (child, places[&child]));
            ends.iter()
                .for_each(|&(child, end)| canvas.line(&[end, [end[0], height]], stroke(child)));
            let [from, to] = ends.map(|(_, end)| end[0]);
            canvas.line(&[[from, height], [to, height]], stroke(self.n_rows() + at));
            places.insert(self.n_rows() + at, [(from + to) / 2.0, height]);
        }
        let mut shown = Vec::from_iter(self.tips.iter().filter_map(|&tip| self.clusters[tip]));
        shown.sort_unstable();
        shown.dedup();
        let entry = |&cluster: &usize| {
            (Key::Area(palette::series(cluster), 1.0), format!("cluster {cluster}"))
        };
        let mut entries = Vec::from_iter(shown.iter().filter(|_| shown.len() <= 8).map(entry));
        if let Some(cut) = self.cut() {
            canvas.line(&[[left, y.at(cut)], [WIDTH, y.at(cut)]], Stroke::GUIDE);
            entries.push((Key::Line(Stroke::GUIDE), format!("cut at {}", words::number(cut, 3))));
        }
        entries
    }

    /// For each row, the place of the tip that it lies under.
    fn tip_of_rows(&self) -> Vec<usize> {
        let mut tip_of = vec![0; self.clusters.len()];
        self.tips.iter().enumerate().for_each(|(at, &tip)| tip_of[tip] = at);
        for (at, merge) in self.linkage[..self.first].iter().enumerate().rev() {
            children(merge)
                .into_iter()
                .for_each(|child| tip_of[child] = tip_of[self.n_rows() + at]);
        }
        tip_of.truncate(self.n_rows());
        tip_of
    }

    fn omitted(&self) -> Option<String> {
        let rows = words::count(self.n_rows(), "row");
        (self.first > 0).then(|| format!("The {rows} are gathered into {MAX_TIPS} branches."))
    }
}

fn children(merge: &[f64; 4]) -> [usize; 2] {
    [merge[0] as usize, merge[1] as usize]
}

/// A dendrogram, cut into the clusters that `labels` gives the rows. `linkage` is as SciPy's: the two
/// nodes, the height and the size of each merge.
pub fn dendrogram(linkage: &[[f64; 4]], labels: &[i32]) -> Result<Picture> {
    let (top, axis) =
        (Top::new(linkage, labels)?, Axis::from("Height of the merge").including(0.0));
    let (mut canvas, y) =
        (Canvas::default(), Scale { range: top.range(&axis), pixels: [300.0, 10.0] });
    let left = axis.margin(y.range);
    axis.draw_beside(&mut canvas, y, [left, WIDTH]);
    let entries = top.draw(&mut canvas, left, y);
    let bottom = legend::draw(&mut canvas, &entries, left.min(60.0), 312.0);
    Ok(Picture::new("Dendrogram", [WIDTH, bottom], canvas).omitting(top.omitted()))
}

/// A strip for each of the first 20 named `columns`, with the rows in the order of the [`dendrogram`]
/// above them. The colour is the distance from the column's mean, in standard deviations.
pub fn ordered_heat_map(
    linkage: &[[f64; 4]],
    labels: &[i32],
    columns: &[(&str, &[f64])],
) -> Result<Picture> {
    let (top, axis) = (Top::new(linkage, labels)?, Axis::from("").including(0.0));
    let columns = &columns[..columns.len().min(MAX_STRIPS)];
    let name = |name| Text::new(name).size(12.0).ending().fit(140.0);
    let left = 8.0 + columns.iter().map(|column| name(column.0).width()).fold(0.0, f64::max);
    let (mut canvas, mut y) = (Canvas::default(), 114.0);
    let entries =
        top.draw(&mut canvas, left, Scale { range: top.range(&axis), pixels: [y - 2.0, 4.0] });

    let (tip_of, pitch) = (top.tip_of_rows(), (WIDTH - left) / top.tips.len() as f64);
    let height = (150.0 / columns.len() as f64).clamp(STRIP, 50.0);
    for &(label, values) in columns {
        check_len("values in each column", values.len(), tip_of.len())?;
        let (all, mut tips) = (Moments::of(values, None), vec![Moments::default(); top.tips.len()]);
        tip_of.iter().zip(values).for_each(|(&tip, &value)| tips[tip].push(value, 1.0));
        for (at, tip) in (0..).map(f64::from).zip(tips).filter(|(_, tip)| tip.weight > 0.0) {
            let spread = all.variance().sqrt();
            let distance = if spread > 0.0 { (tip.mean - all.mean) / spread } else { 0.0 };
            let corners = [[left + pitch * at, y], [left + pitch * (at + 1.0), y + height - 1.0]];
            canvas.boxes(&[corners], &palette::diverging(0.5 + distance / FAR / 2.0), 1.0);
        }
        canvas.text([left - 7.0, y + height / 2.0], name(label));
        y += height;
    }
    let [low, high] = [-FAR, FAR].map(|end| words::number(end, 2));
    let title = "Standard deviations";
    let y = legend::ramp(&mut canvas, title, [&low, &high], palette::diverging, y + 4.0);
    let bottom = legend::draw(&mut canvas, &entries, 40.0, y);
    Ok(Picture::new("Heat map, ordered by the dendrogram", [WIDTH, bottom], canvas)
        .omitting(top.omitted()))
}
