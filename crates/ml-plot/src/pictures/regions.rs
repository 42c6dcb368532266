//! Where a classifier gives which answer, over two columns.

use ml_core::{Result, ensure};

use super::{between, check_len, grouped, pairs};
use crate::Picture;
use crate::draw::canvas::{Look, Marker};
use crate::draw::chart::{Chart, Layer};
use crate::draw::legend::Key;
use crate::draw::palette::{self, GREY};

/// The cells across and up: each is about two and a half pixels.
const CELLS: [usize; 2] = [150, 108];
/// Beyond this, two classes would share a colour.
const MAX_CLASSES: usize = 8;

/// Rows by their two columns, and the place of each one's class among the labels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Labelled<'a> {
    /// The column across.
    pub x: &'a [f64],
    /// The column up.
    pub y: &'a [f64],
    /// The classes.
    pub classes: &'a [u32],
}

/// The makings of a picture of decision regions. Whatever there is none of stays empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Regions<'a> {
    /// The names of the two columns.
    pub axes: [&'a str; 2],
    /// The names of the classes, of which there are at most 8.
    pub labels: &'a [String],
    /// The rows that the model learnt from.
    pub training: Labelled<'a>,
    /// The rows that it did not see.
    pub test: Labelled<'a>,
    /// The places of an SVM's support vectors among the training rows.
    pub support: &'a [usize],
}

impl Regions<'_> {
    /// Asks `classify` for the class at each point of a grid, given as the lists of its two columns,
    /// and draws the rows over the answers.
    pub fn draw(
        &self,
        classify: impl FnOnce(&[f64], &[f64]) -> Result<Vec<u32>>,
    ) -> Result<Picture> {
        let mut chart = self.rows()?;
        let ranges = chart.ranges();
        let place = |axis: usize, cell: f64| between(ranges[axis], cell / CELLS[axis] as f64);
        let cells = (0..CELLS[0] * CELLS[1]).map(|at| [at % CELLS[0], at / CELLS[0]]);
        let centre =
            |[col, row]: [usize; 2]| (place(0, col as f64 + 0.5), place(1, row as f64 + 0.5));
        let (x, y): (Vec<f64>, Vec<f64>) = cells.map(centre).unzip();
        let classes = classify(&x, &y)?;
        check_len("classes, one for each point of the grid", classes.len(), x.len())?;

        let (mut corners, mut owners) = (Vec::new(), Vec::new());
        for (row, classes) in (0..).map(f64::from).zip(classes.chunks(CELLS[0])) {
            let mut col = 0.0;
            for run in classes.chunk_by(|a, b| a == b) {
                corners.push([place(0, col), place(1, row)]);
                col += run.len() as f64;
                corners.push([place(0, col), place(1, row + 1.0)]);
                owners.extend([run[0] as usize; 2]);
            }
        }
        let regions = grouped(corners, owners.into_iter(), self.labels.len())?;
        for (class, corners) in regions.into_iter().enumerate() {
            chart.underlay(ranges, Layer::Boxes(palette::series(class), 0.17), corners);
        }
        Ok(chart.finish("Decision regions"))
    }

    fn rows(&self) -> Result<Chart> {
        let Self { axes, labels, training, test, support } = *self;
        let n_classes = labels.len();
        ensure!(
            n_classes <= MAX_CLASSES,
            Limit,
            "decision regions can show {MAX_CLASSES} classes, and there are {n_classes}"
        );
        let mut chart = Chart::new(axes[0], axes[1]);
        for (class, label) in labels.iter().enumerate() {
            chart.explain(label, Key::Marker(Marker::series(class)));
        }
        for (rows, look, name) in
            [(training, Look::Solid, "training row"), (test, Look::Edged, "test row")]
        {
            let classes = rows.classes.iter().map(|&class| class as usize);
            let lists = grouped(pairs(rows.x, rows.y)?, classes, n_classes)?;
            // The rarer classes go on top, where the others cannot hide them.
            let mut lists = Vec::from_iter(lists.into_iter().enumerate());
            lists.sort_by_key(|(_, points)| std::cmp::Reverse(points.len()));
            for (class, points) in lists {
                chart.add("", Layer::Scatter(Marker::series(class).look(look)), points);
            }
            if !test.x.is_empty() {
                chart.explain(name, Key::Marker(Marker::circle(GREY).look(look)));
            }
        }
        let n_rows = training.x.len();
        let is_known = support.iter().all(|&row| row < n_rows);
        ensure!(is_known, Shape, "a support vector is not among the {n_rows} training rows");
        let rings = support.iter().map(|&row| [training.x[row], training.y[row]]);
        let ring = Marker::circle(palette::MUTED).look(Look::Ring);
        chart.add("support vector", Layer::Scatter(ring), rings);
        Ok(chart)
    }
}
