use std::f32::consts::TAU;
use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};
use ml_nlp::audio::{AudioAnalyzer, Sound};
use serde::Deserialize;

#[derive(Deserialize)]
struct Fixture {
    samples: Vec<f32>,
    times: Vec<f64>,
    frequencies: Vec<f64>,
    density: Vec<f64>,
    mfcc: Vec<f64>,
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let close = actual.iter().zip(expected).all(|(a, e)| (a - e).abs() <= tolerance);
    assert!(close, "{actual:?} is not {expected:?}");
}

/// Half a second of 440 Hz at an amplitude of 0.5.
fn tone(rate: u32) -> Vec<f32> {
    (0..rate / 2).map(|at| 0.5 * (TAU * (440 * at % rate) as f32 / rate as f32).sin()).collect()
}

/// The tone at full strength on the left, beside silence.
fn wav(bits_per_sample: u16, sample_format: SampleFormat) -> Vec<u8> {
    let spec = WavSpec { channels: 2, sample_rate: 8000, bits_per_sample, sample_format };
    let mut file = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut file, spec).unwrap();
    for sample in tone(8000).into_iter().flat_map(|sample| [sample, 0.0]) {
        let whole = (sample * 2f32.powi(i32::from(bits_per_sample) - 1)).round() as i32;
        match sample_format {
            SampleFormat::Float => writer.write_sample(sample).unwrap(),
            SampleFormat::Int => writer.write_sample(whole).unwrap(),
        }
    }
    writer.finalize().unwrap();
    file.into_inner()
}

#[test]
fn the_spectrogram_and_the_coefficients_equal_scipys() {
    let fixture: Fixture = serde_json::from_str(include_str!("../fixtures/sound.json")).unwrap();
    let sound = Sound::new(fixture.samples, 4000).unwrap();
    let analyzer = AudioAnalyzer::new().n_mels(12).n_mfcc(5).fmax(2000.0);
    let frames = analyzer.spectrogram(&sound).unwrap();
    assert_close(&frames.times, &fixture.times, 1e-12);
    assert_close(&frames.frequencies, &fixture.frequencies, 1e-9);
    assert_close(&frames.values.to_vec(), &fixture.density, 1e-9);
    assert_close(&analyzer.mfcc(&sound).unwrap().values.to_vec(), &fixture.mfcc, 1e-3);
    let loudness = fixture.mfcc.iter().step_by(5).sum::<f64>() / 3.0;
    assert_close(&analyzer.features(&sound).unwrap()[..1], &[loudness], 1e-3);
}

#[test]
fn every_sample_format_gives_the_tone_and_its_amplitude() {
    let whole = [8, 16, 24, 32].map(|bits| wav(bits, SampleFormat::Int));
    for file in whole.into_iter().chain([wav(32, SampleFormat::Float)]) {
        let spectrum = Sound::from_wav(&file).unwrap().spectrum();
        assert_eq!(spectrum.peak(), Some(440.0));
        assert_close(&spectrum.amplitudes[220..221], &[0.25], 2e-3);
    }
}

#[test]
fn features_hardly_depend_on_the_sample_rate() {
    let of = |rate| AudioAnalyzer::new().features(&Sound::new(tone(rate), rate).unwrap()).unwrap();
    assert_close(&of(44_100), &of(16_000), 3.0);
}

#[test]
fn silence_and_one_sample_have_features_and_damage_is_an_error() {
    for (len, rate) in [(1, 1), (1, 48_000), (5000, 8000)] {
        let sound = Sound::new(vec![0.0; len], rate).unwrap();
        assert!(AudioAnalyzer::new().features(&sound).unwrap().iter().all(|one| one.is_finite()));
        assert_eq!(sound.spectrum().peak(), None);
    }
    assert!(Sound::new([f32::NAN], 8000).is_err() && Sound::new([], 8000).is_err());
    let file = wav(16, SampleFormat::Int);
    assert!((0..60).all(|len| Sound::from_wav(&file[..len]).is_err()));
    for (at, byte) in (0..44).flat_map(|at| [(at, 0), (at, 1), (at, 255)]) {
        let mut damaged = file.clone();
        damaged[at] = byte;
        assert!(Sound::from_wav(&damaged).ok().is_none_or(|sound| sound.samples().len() <= 16_000));
    }
}
