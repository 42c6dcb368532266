//! A sound, and its spectrum.

use std::path::Path;

use hound::{SampleFormat, WavReader};
use ml_core::{Result, ensure, error, file, math};

use super::fourier::Fourier;

const MAX_SAMPLE_RATE: u32 = 1_000_000;
/// Far above any integer format's range, and far below what overflows in a transform.
const MAX_SAMPLE: f32 = 1e15;

/// One channel of samples, in which full scale is 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Sound {
    samples: Vec<f32>,
    sample_rate: u32,
}

/// The waves that make up a whole sound.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spectrum {
    /// In hertz, from 0 to half the sample rate.
    pub frequencies: Vec<f64>,
    /// The amplitude at each.
    pub amplitudes: Vec<f64>,
}

impl Sound {
    /// At least one sample, at `sample_rate` a second.
    pub fn new(samples: impl Into<Vec<f32>>, sample_rate: u32) -> Result<Self> {
        let samples = samples.into();
        ensure!(
            (1..=MAX_SAMPLE_RATE).contains(&sample_rate),
            Data,
            "expected a sample rate from 1 to {MAX_SAMPLE_RATE}, got {sample_rate}"
        );
        ensure!(!samples.is_empty(), Data, "the sound has no samples");
        let wrong = samples.iter().position(|sample| !(-MAX_SAMPLE..MAX_SAMPLE).contains(sample));
        match wrong {
            Some(at) => Err(error!(Data, "sample {at} is {}, which is no sound", samples[at])),
            None => Ok(Self { samples, sample_rate }),
        }
    }

    /// Reads a WAV file of whole numbers or floats. Its channels are averaged.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_wav(&file::read(path)?).map_err(|error| error.at(path.display()))
    }

    /// As [`read`](Self::read), from the bytes of the file.
    pub fn from_wav(bytes: &[u8]) -> Result<Self> {
        let (samples, sample_rate) = decode(bytes)
            .map_err(|cause| error!(Data, "expected a whole, uncompressed WAV file: {cause}"))?;
        Self::new(samples, sample_rate)
    }

    /// The samples.
    pub fn samples(&self) -> &[f32] {
        &self.samples
    }

    /// The samples in a second.
    pub fn sample_rate(&self) -> u32 {
        self.sample_rate
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.sample_rate)
    }

    /// The spectrum of the whole sound, under a Hann window.
    pub fn spectrum(&self) -> Spectrum {
        let len = self.samples.len().max(2);
        let fourier = Fourier::new(len, len, self.sample_rate);
        Spectrum {
            frequencies: fourier.frequencies(),
            amplitudes: fourier.amplitudes(&self.samples),
        }
    }

    pub(super) fn n_samples_in(&self, seconds: f64) -> usize {
        (seconds * f64::from(self.sample_rate)).round() as usize
    }
}

impl Spectrum {
    /// The frequency of the strongest wave, a constant offset apart; `None` for silence.
    pub fn peak(&self) -> Option<f64> {
        // The window spreads an offset over the first two frequencies.
        let waves =
            self.amplitudes.get(2..).filter(|waves| waves.iter().any(|&wave| wave > 0.0))?;
        self.frequencies.get(2 + math::argmax(waves)).copied()
    }
}

fn decode(bytes: &[u8]) -> hound::Result<(Vec<f32>, u32)> {
    let mut reader = WavReader::new(bytes)?;
    let spec = reader.spec();
    let mut samples: Vec<f32> = match spec.sample_format {
        SampleFormat::Float => reader.samples::<f32>().collect::<hound::Result<_>>()?,
        SampleFormat::Int => {
            let unit = 0.5f32.powi(i32::from(spec.bits_per_sample) - 1);
            reader.samples::<i32>().map(|n| Ok(n? as f32 * unit)).collect::<hound::Result<_>>()?
        }
    };
    if spec.channels > 1 {
        let mean = |frame: &[f32]| frame.iter().sum::<f32>() / f32::from(spec.channels);
        samples = samples.chunks_exact(spec.channels.into()).map(mean).collect();
    }
    Ok((samples, spec.sample_rate))
}
