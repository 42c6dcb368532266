//! A decision tree, from its root at the left to its leaves at the right.

use ml_core::{Result, ensure};

use crate::Picture;
use crate::draw::canvas::{Canvas, Stroke, Text};
use crate::draw::palette::{self, GREY, MUTED};

const MAX_DEPTH: usize = 6;
const MAX_BOX: f64 = 212.0;
const BOX_HEIGHT: f64 = 42.0;
const GAP: [f64; 2] = [26.0, 8.0];

/// One box of a [`tree`].
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// The number of tests above it; the root has 0.
    pub depth: usize,
    /// The test that leads to it.
    pub condition: String,
    /// What is predicted there.
    pub outcome: String,
    /// The predicted class, which gives the colour.
    pub class: Option<usize>,
    /// Whether it has branches that are not drawn.
    pub goes_on: bool,
}

/// Draws `nodes`, in which each comes straight before its branches, down to a depth of 6.
pub fn tree(nodes: &[Node]) -> Result<Picture> {
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); nodes.len()];
    let mut path: Vec<usize> = Vec::new();
    for (at, &Node { depth, .. }) in nodes.iter().enumerate() {
        ensure!(depth <= path.len() && (depth > 0 || at == 0), Data, "node {at} has no parent");
        ensure!(depth <= MAX_DEPTH, Limit, "a tree can be drawn to a depth of {MAX_DEPTH}");
        path.truncate(depth);
        path.last().into_iter().for_each(|&parent| children[parent].push(at));
        path.push(at);
    }
    let lines = |at: usize| {
        let Node { condition, outcome, .. } = &nodes[at];
        [Text::new(condition).size(12.0).bold(), Text::new(outcome).size(12.0)]
            .map(|line| line.fit(MAX_BOX))
    };
    let mut widths = [0.0; MAX_DEPTH + 1];
    for (at, node) in nodes.iter().enumerate() {
        let needed = lines(at).map(|line| line.width() + 20.0);
        widths[node.depth] = needed.into_iter().fold(widths[node.depth], f64::max);
    }
    let left = |depth: usize| widths[..depth].iter().map(|width| width + GAP[0]).sum::<f64>();

    let (mut middles, mut height) = (vec![0.0; nodes.len()], 0.0);
    for at in (0..nodes.len()).filter(|&at| children[at].is_empty()) {
        middles[at] = height + BOX_HEIGHT / 2.0;
        height += BOX_HEIGHT + GAP[1];
    }
    let (mut canvas, mut width) = (Canvas::default(), 1.0);
    for (at, node) in nodes.iter().enumerate().rev() {
        if let (Some(&first), Some(&last)) = (children[at].first(), children[at].last()) {
            middles[at] = (middles[first] + middles[last]) / 2.0;
        }
        let (x, y) = (left(node.depth), middles[at]);
        let (right, [top, bottom]) =
            (x + widths[node.depth], [-0.5, 0.5].map(|side| y + side * BOX_HEIGHT));
        for end in children[at].iter().map(|&child| middles[child]) {
            let fork = right + GAP[0] / 2.0;
            canvas.line(
                &[[right, y], [fork, y], [fork, end], [right + GAP[0], end]],
                Stroke::solid(GREY, 1.2),
            );
        }
        if node.goes_on {
            canvas.line(
                &[[right, y], [right + 16.0, y]],
                Stroke { colour: MUTED, width: 1.6, dashes: "2 3" },
            );
        }
        let colour = node.class.map_or(GREY, palette::series);
        canvas.boxes(&[[[x, top], [right, bottom]]], colour, 0.14);
        canvas.boxes(&[[[x, top], [x + 4.0, bottom]]], colour, 1.0);
        for (line, offset) in lines(at).into_iter().zip([-8.5, 8.5]) {
            canvas.text([x + 12.0, y + offset], line);
        }
        width = f64::max(width, right + 18.0);
    }
    Ok(Picture::new("The tree", [width, height.max(1.0)], canvas))
}
