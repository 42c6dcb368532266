//! Mel-frequency cepstral coefficients (Davis and Mermelstein, 1980): the power in triangular
//! bands, in decibels, through an orthonormal cosine transform.

use std::f64::consts::PI;

use super::AudioAnalyzer;

/// The power of silence: 100 dB below full scale, about the noise of 16 bits.
const FLOOR: f64 = 1e-10;

pub(super) struct Cepstrum(Vec<Band>);

struct Band {
    first_bin: usize,
    /// The hertz that it takes of each bin from the first.
    widths: Vec<f64>,
    /// Its part in each coefficient.
    cosines: Vec<f64>,
}

impl Cepstrum {
    /// `frequencies` are evenly spaced from 0, and at least two.
    pub(super) fn new(settings: &AudioAnalyzer, frequencies: &[f64]) -> Self {
        let AudioAnalyzer { n_mels, n_mfcc, fmin, fmax, .. } = *settings;
        // The mel scale is proportional to ln(1 + hertz / 700).
        let (low, high) = ((fmin / 700.0).ln_1p(), (fmax / 700.0).ln_1p());
        let edge =
            |at: usize| 700.0 * (low + (high - low) * at as f64 / (n_mels + 1) as f64).exp_m1();
        let band = |at: usize| {
            let [start, peak, end] = [at, at + 1, at + 2].map(edge);
            let height =
                |hertz: f64| ((hertz - start) / (peak - start)).min((end - hertz) / (end - peak));
            let first_bin = frequencies.partition_point(|&hertz| hertz <= start);
            let inside = frequencies[first_bin..].iter().take_while(|&&hertz| hertz < end);
            let cosine = |number: usize| {
                let norm = (if number == 0 { 1.0 } else { 2.0 } / n_mels as f64).sqrt();
                norm * (PI * number as f64 * (at as f64 + 0.5) / n_mels as f64).cos()
            };
            Band {
                first_bin,
                widths: inside.map(|&hertz| height(hertz) * frequencies[1]).collect(),
                cosines: (0..n_mfcc).map(cosine).collect(),
            }
        };
        Self((0..n_mels).map(band).collect())
    }

    /// Adds the coefficients of one frame's power per hertz to the zeros in `out`.
    pub(super) fn write(&self, density: &[f64], out: &mut [f64]) {
        for band in &self.0 {
            let bins = band.widths.iter().zip(&density[band.first_bin..]);
            let decibels =
                10.0 * bins.map(|(width, bin)| width * bin).sum::<f64>().max(FLOOR).log10();
            out.iter_mut().zip(&band.cosines).for_each(|(sum, cosine)| *sum += cosine * decibels);
        }
    }
}
