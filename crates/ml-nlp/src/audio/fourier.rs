//! The power at each frequency of one frame.

use std::f64::consts::TAU;
use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{RealFftPlanner, RealToComplex};

pub(super) struct Fourier {
    plan: Arc<dyn RealToComplex<f32>>,
    /// A periodic Hann window.
    window: Vec<f32>,
    sample_rate: f64,
    /// The sum of the window's squares.
    energy: f64,
}

pub(super) struct Buffers {
    input: Vec<f32>,
    output: Vec<Complex<f32>>,
    scratch: Vec<Complex<f32>>,
    values: Vec<f64>,
}

impl Fourier {
    /// For frames of `frame_len` samples, at least 2, that are padded to `size`.
    pub(super) fn new(frame_len: usize, size: usize, sample_rate: u32) -> Self {
        let hann = |at: usize| (0.5 - 0.5 * (TAU * at as f64 / frame_len as f64).cos()) as f32;
        let window: Vec<f32> = (0..frame_len).map(hann).collect();
        Self {
            plan: RealFftPlanner::new().plan_fft_forward(size),
            energy: window.iter().map(|&weight| f64::from(weight).powi(2)).sum(),
            window,
            sample_rate: sample_rate.into(),
        }
    }

    pub(super) fn frame_len(&self) -> usize {
        self.window.len()
    }

    pub(super) fn frequencies(&self) -> Vec<f64> {
        let step = self.sample_rate / self.plan.len() as f64;
        (0..self.plan.complex_len()).map(|bin| bin as f64 * step).collect()
    }

    pub(super) fn buffers(&self) -> Buffers {
        Buffers {
            input: self.plan.make_input_vec(),
            output: self.plan.make_output_vec(),
            scratch: self.plan.make_scratch_vec(),
            values: vec![0.0; self.plan.complex_len()],
        }
    }

    /// The power per hertz of the frame at the start of `samples`.
    pub(super) fn density<'a>(&self, samples: &[f32], buffers: &'a mut Buffers) -> &'a [f64] {
        let scale = 1.0 / (self.sample_rate * self.energy);
        self.one_sided(samples, buffers, |power| power * scale)
    }

    /// The amplitude of the wave at each frequency.
    pub(super) fn amplitudes(&self, samples: &[f32]) -> Vec<f64> {
        let (mut buffers, window_sum) = (self.buffers(), self.frame_len() as f64 / 2.0);
        self.one_sided(samples, &mut buffers, |power| power.sqrt() / window_sum);
        buffers.values
    }

    /// Maps each squared magnitude, and doubles those that also stand for a negative frequency.
    fn one_sided<'a>(
        &self,
        samples: &[f32],
        buffers: &'a mut Buffers,
        map: impl Fn(f64) -> f64,
    ) -> &'a [f64] {
        let Buffers { input, output, scratch, values } = buffers;
        input.fill(0.0);
        for ((input, sample), weight) in input.iter_mut().zip(samples).zip(&self.window) {
            *input = sample * weight;
        }
        self.plan.process_with_scratch(input, output, scratch).expect("the plan made the buffers");
        for (value, bin) in values.iter_mut().zip(output) {
            *value = map(f64::from(bin.re).powi(2) + f64::from(bin.im).powi(2));
        }
        values[1..self.plan.len().div_ceil(2)].iter_mut().for_each(|value| *value *= 2.0);
        values
    }
}
