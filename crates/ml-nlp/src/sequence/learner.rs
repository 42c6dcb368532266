//! The weights of a chain while it learns: AdaGrad on the likelihood of all the paths that the labels
//! allow. Features are dropped at random, so that none, not even the word, is leaned on alone.

use ml_core::rand::RngExt;
use ml_core::seed::Random;

use super::lattice::{Lattice, STEP, add_scaled};

/// Saved weights are whole multiples of one over this.
pub(super) const SCALE: f32 = 32.0;
/// Bounds on exponents, within which the lattice's products neither overflow nor vanish.
const LOWEST_SCORE: f32 = -30.0;
const LARGEST_TRANSITION: f32 = 12.0;
/// Most words are soon learned, and a squared gradient below this is not worth a step.
const SETTLED: f32 = 1e-4;

#[derive(Default)]
pub(super) struct Learner {
    n_labels: usize,
    n_templates: usize,
    /// The length of a row: the labels, and some padding.
    width: usize,
    weights: Vec<f32>,
    transitions: Vec<f32>,
    /// The sums of squared gradients: one for each row of weights, and one for each transition.
    row_squares: Vec<f32>,
    transition_squares: Vec<f32>,
    /// The rows of the current sentence, with 0 for those left out, and what makes up for them.
    rows: Vec<u32>,
    gain: f32,
    lattice: Lattice,
    potentials: Vec<f32>,
    exponentials: Vec<f32>,
    gradient: Vec<f32>,
    pairs: Vec<f32>,
}

impl Learner {
    pub(super) fn new(n_labels: usize, n_rows: usize, n_templates: usize) -> Self {
        let width = n_labels.next_multiple_of(STEP);
        Self {
            n_labels,
            n_templates,
            width,
            weights: vec![0.0; n_rows * width],
            transitions: vec![0.0; n_labels * width],
            row_squares: vec![1.0; n_rows],
            transition_squares: vec![1.0; n_labels * width],
            exponentials: vec![1.0; n_labels * width],
            pairs: vec![0.0; n_labels * width],
            ..Self::default()
        }
    }

    /// Takes up a sentence, without a share of its features.
    pub(super) fn choose_features(&mut self, rows: &[u32], dropout: f64, random: &mut Random) {
        let threshold = (dropout * 256.0) as u8;
        self.gain = 256.0 / (256.0 - f32::from(threshold));
        self.rows.clear();
        for rows in rows.chunks(8) {
            let draws = random.random::<u64>().to_le_bytes();
            self.rows.extend(
                rows.iter().zip(draws).map(|(&row, draw)| row * u32::from(draw >= threshold)),
            );
        }
    }

    /// `allowed` has, for each word, 1 for the labels that may be right and 0 for the others.
    pub(super) fn find_gradient<'a>(&mut self, allowed: impl Iterator<Item = &'a [f32]>) {
        let width = self.width;
        for buffer in [&mut self.potentials, &mut self.gradient] {
            buffer.clear();
            buffer.resize(self.rows.len() / self.n_templates * width, 0.0);
        }
        for (scores, rows) in
            self.potentials.chunks_mut(width).zip(self.rows.chunks(self.n_templates))
        {
            for &row in rows {
                add_scaled(scores, self.gain, &self.weights[row as usize * width..][..width]);
            }
            let scores = &mut scores[..self.n_labels];
            let top = scores.iter().copied().fold(f32::MIN, f32::max);
            scores.iter_mut().for_each(|score| *score = (*score - top).max(LOWEST_SCORE).exp());
        }
        self.pairs.fill(0.0);
        self.add_expectations(-1.0);
        for (potentials, allowed) in self.potentials.chunks_mut(width).zip(allowed) {
            potentials.iter_mut().zip(allowed).for_each(|(potential, keep)| *potential *= keep);
        }
        self.add_expectations(1.0);
    }

    fn add_expectations(&mut self, sign: f32) {
        let scores = (&self.potentials[..], &self.exponentials[..], self.width);
        self.lattice.add_expectations(scores, sign, &mut self.gradient, &mut self.pairs);
    }

    pub(super) fn step(&mut self, rate: f32) {
        let width = self.width;
        for (gradient, rows) in self.gradient.chunks(width).zip(self.rows.chunks(self.n_templates))
        {
            let square: f32 = gradient.iter().map(|slope| slope * slope).sum();
            if square < SETTLED {
                continue;
            }
            for row in rows.iter().filter(|&&row| row != 0).map(|&row| row as usize) {
                self.row_squares[row] += square;
                let size = rate / self.row_squares[row].sqrt();
                add_scaled(&mut self.weights[row * width..][..width], size, gradient);
            }
        }
        for (at, pair) in self.pairs.iter().enumerate() {
            let slope = pair * self.exponentials[at];
            if slope.abs() > SETTLED {
                self.transition_squares[at] += slope * slope;
                let moved =
                    self.transitions[at] + rate * slope / self.transition_squares[at].sqrt();
                self.transitions[at] = moved.clamp(-LARGEST_TRANSITION, LARGEST_TRANSITION);
                self.exponentials[at] = self.transitions[at].exp();
            }
        }
    }

    /// The keys and the weights of at most `limit` features: those with the longest rows.
    pub(super) fn strongest(&self, keys: &[u32], limit: usize) -> (Vec<u32>, Vec<i16>) {
        let length = |row: &[f32]| row.iter().map(|weight| weight * weight).sum::<f32>();
        let rows = keys.iter().zip(self.weights.chunks(self.width));
        let mut rows: Vec<_> = rows.map(|(&key, row)| (length(row), key, row)).collect();
        rows.retain(|row| row.0 * SCALE * SCALE > 1.0);
        rows.sort_by(|a, b| b.0.total_cmp(&a.0));
        rows.truncate(limit);
        let weights = rows.iter().flat_map(|row| self.rounded(row.2));
        (rows.iter().map(|row| row.1).collect(), weights.collect())
    }

    pub(super) fn transitions(&self) -> Vec<i16> {
        self.transitions.chunks(self.width).flat_map(|row| self.rounded(row)).collect()
    }

    fn rounded(&self, row: &[f32]) -> impl Iterator<Item = i16> {
        row[..self.n_labels].iter().map(|weight| (weight * SCALE).round() as i16)
    }
}
