//! Frequency analysis of sound: WAV in; a spectrum, a spectrogram or MFCC features out.

mod fourier;
mod mel;
mod sound;

use ml_core::settings::{between, not_negative};
use ml_core::{FeatureMatrix, Moments, Result, ensure};
use rayon::prelude::*;
pub use sound::{Sound, Spectrum};

use self::fourier::Fourier;
use self::mel::Cepstrum;

/// The most values in the frames of one sound: 8 GB.
const MAX_VALUES: usize = 1 << 30;
/// The frames that one task analyses.
const BATCH: usize = 128;

ml_core::settings! {
    /// Analyses a sound in short, overlapping frames. Its settings are in seconds and hertz, so
    /// the features of sounds at different sample rates can be compared.
    pub struct AudioAnalyzer {
        /// The length of a frame, in seconds.
        frame_seconds: f64 = 0.025,
        /// The time from one frame to the next, in seconds.
        hop_seconds: f64 = 0.01,
        /// The number of mel-frequency cepstral coefficients.
        n_mfcc: usize = 13,
        /// The number of mel bands.
        n_mels: usize = 40,
        /// Where the lowest band starts, in hertz.
        fmin: f64 = 0.0,
        /// Where the highest band ends, in hertz. Bands above half the sample rate are silent.
        fmax: f64 = 8000.0,
    }
}

/// Some numbers for each frame of a sound.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frames {
    /// The middle of each frame, in seconds.
    pub times: Vec<f64>,
    /// The frequency of each column of a spectrogram, in hertz; otherwise none.
    pub frequencies: Vec<f64>,
    /// A row for each frame.
    pub values: FeatureMatrix,
}

impl AudioAnalyzer {
    /// Refuses settings that are out of range.
    pub fn check_settings(&self) -> Result<()> {
        between("frame_seconds", self.frame_seconds, 0.001, 10.0)?;
        between("hop_seconds", self.hop_seconds, self.frame_seconds / 100.0, 3600.0)?;
        between("n_mels", self.n_mels, 1, 512)?;
        between("n_mfcc", self.n_mfcc, 1, self.n_mels)?;
        not_negative("fmin", self.fmin)?;
        between("fmax", self.fmax, self.fmin + 1.0, 1e6)
    }

    /// The power per hertz of each frame, under a Hann window.
    pub fn spectrogram(&self, sound: &Sound) -> Result<Frames> {
        let fourier = self.fourier(sound)?;
        let frequencies = fourier.frequencies();
        let copy = |density: &[f64], out: &mut [f64]| out.copy_from_slice(density);
        let frames = self.frames(sound, &fourier, frequencies.len(), &copy)?;
        Ok(Frames { frequencies, ..frames })
    }

    /// The mel-frequency cepstral coefficients of each frame. The first is its loudness.
    pub fn mfcc(&self, sound: &Sound) -> Result<Frames> {
        let fourier = self.fourier(sound)?;
        let cepstrum = Cepstrum::new(self, &fourier.frequencies());
        self.frames(sound, &fourier, self.n_mfcc, &|density, out| cepstrum.write(density, out))
    }

    /// One row for a classifier, whatever the sound's length: the mean of each
    /// [coefficient](Self::mfcc) over the frames, and then the standard deviation of each.
    pub fn features(&self, sound: &Sound) -> Result<Vec<f64>> {
        let columns = Moments::of_columns(self.mfcc(sound)?.values.view());
        let spreads = columns.iter().map(|column| column.variance().sqrt());
        Ok(columns.iter().map(|column| column.mean).chain(spreads).collect())
    }

    /// The name of each of the [`features`](Self::features), as `mfcc_0_mean`.
    pub fn feature_names(&self) -> Vec<String> {
        let names = |what| (0..self.n_mfcc).map(move |number| format!("mfcc_{number}_{what}"));
        names("mean").chain(names("std")).collect()
    }

    fn fourier(&self, sound: &Sound) -> Result<Fourier> {
        self.check_settings()?;
        let len = sound.n_samples_in(self.frame_seconds).max(2);
        Ok(Fourier::new(len, len.next_power_of_two(), sound.sample_rate()))
    }

    /// Only whole frames count, but a sound shorter than one is padded with silence.
    fn frames(
        &self,
        sound: &Sound,
        fourier: &Fourier,
        width: usize,
        write: &(dyn Fn(&[f64], &mut [f64]) + Sync),
    ) -> Result<Frames> {
        let (samples, hop) = (sound.samples(), sound.n_samples_in(self.hop_seconds).max(1));
        let n_frames = samples.len().saturating_sub(fourier.frame_len()) / hop + 1;
        ensure!(
            n_frames.saturating_mul(width) <= MAX_VALUES,
            Limit,
            "{n_frames} frames of {width} values are past the limit of {MAX_VALUES}; raise \
             hop_seconds"
        );
        let mut values = vec![0.0; n_frames * width];
        values.par_chunks_mut(BATCH * width).enumerate().for_each(|(batch, rows)| {
            let mut buffers = fourier.buffers();
            for (frame, row) in (batch * BATCH..).zip(rows.chunks_exact_mut(width)) {
                write(fourier.density(&samples[frame * hop..], &mut buffers), row);
            }
        });
        let middle = |frame: usize| (frame * hop) as f64 + fourier.frame_len() as f64 / 2.0;
        Ok(Frames {
            times: (0..n_frames).map(|n| middle(n) / f64::from(sound.sample_rate())).collect(),
            frequencies: Vec::new(),
            values: FeatureMatrix::row_major(values, n_frames, width)?,
        })
    }
}
