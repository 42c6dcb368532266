//! `ml text audio`: WAV files as rows of numbers.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ml_pipeline::data::Column;
use ml_pipeline::ml_core::ensure;
use ml_pipeline::nlp::audio::{AudioAnalyzer, Frames, Sound};
use ml_pipeline::{Error, Predictions, Result, rounded};
use rayon::prelude::*;
use serde_json::json;

use crate::args;
use crate::files;
use crate::output::{Output, predictions, progress};

const EXAMPLES: &str = "Examples:
  ml text audio sounds/*/ --out sounds.csv && ml train sounds.csv --target folder --model svm
  ml text audio note.wav --show spectrum";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Audio {
    /// WAV files, or folders of them; - is standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_name = "WHAT", default_value = "features")]
    show: Show,
    /// Change a setting; `ml models audio` lists them
    #[arg(long, value_name = "KEY=VALUE", value_parser = args::setting)]
    set: Vec<(String, String)>,
    /// Write the CSV to this file in place of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Show {
    /// A row for each file, ready for a classifier
    Features,
    /// The coefficients of each frame of one file
    Mfcc,
    /// The power per hertz in each frame of one file
    Spectrogram,
    /// The amplitude at each frequency of one file
    Spectrum,
}

/// Columns of text, and then named columns of numbers, row after row.
type Rows = (Vec<Column>, Vec<String>, Vec<f64>);

impl Audio {
    pub(super) fn run(&self, output: &mut Output) -> anyhow::Result<()> {
        let analyzer = args::changed(AudioAnalyzer::new(), "audio", &self.set)?;
        analyzer.check_settings()?;
        let files =
            self.files.iter().map(|path| listed(path)).collect::<Result<Vec<_>>>()?.concat();
        files::check_inputs("FILES", &files)?;
        files::check_outputs(&[("--out", &self.out)], &files)?;
        let rows = || progress::show("analysing", |_| self.rows(&analyzer, &files));
        let (texts, names, values) = output.time("fit", rows)?;

        let n_rows = values.len() / names.len();
        let json = output.is_json().then(|| {
            let files = Vec::from_iter(files.iter().map(|path| files::name_of(path)));
            json!({ "files": files, "names": names, "rows": Vec::from_iter(values.chunks(names.len())) })
        });
        let (texts, numbers) = (Vec::from_iter(&texts), Predictions::Features { names, values });
        output.csv(self.out.as_deref(), |out| {
            predictions::write_csv(out, n_rows, &texts, &numbers, Default::default())
        })?;
        Ok(json.map_or(Ok(()), |json| output.json(json))?)
    }

    fn rows(&self, analyzer: &AudioAnalyzer, files: &[PathBuf]) -> Result<Rows> {
        let (n_files, is_of_one) = (files.len(), self.show != Show::Features);
        ensure!(
            n_files == 1 || !is_of_one,
            Setting,
            "only features take several files, got {n_files}"
        );
        Ok(match self.show {
            Show::Features => {
                let of_file = |path: &PathBuf| analyzer.features(&read(path)?);
                // Collected in two steps, so that the error is the first file's.
                let rows: Vec<Result<_>> = files.par_iter().map(of_file).collect();
                let texts = vec![
                    Column::text("file", files.iter().map(|path| files::name_of(path))),
                    Column::text("folder", files.iter().map(|path| folder(path))),
                ];
                let values = rows.into_iter().collect::<Result<Vec<_>>>()?.concat();
                (texts, analyzer.feature_names(), values)
            }
            Show::Mfcc => {
                let names = (0..analyzer.n_mfcc).map(|number| format!("mfcc_{number}"));
                by_time(&analyzer.mfcc(&read(&files[0])?)?, names)
            }
            Show::Spectrogram => {
                let frames = analyzer.spectrogram(&read(&files[0])?)?;
                let name = |&hertz: &f64| format!("hz_{}", rounded(hertz, 7));
                by_time(&frames, frames.frequencies.iter().map(name))
            }
            Show::Spectrum => {
                let spectrum = read(&files[0])?.spectrum();
                let pairs = spectrum.frequencies.into_iter().zip(spectrum.amplitudes);
                let names = vec!["hertz".into(), "amplitude".into()];
                (Vec::new(), names, pairs.flat_map(<[f64; 2]>::from).collect())
            }
        })
    }
}

fn by_time(frames: &Frames, names: impl Iterator<Item = String>) -> Rows {
    let values = frames.values.to_vec();
    let rows = frames.times.iter().zip(values.chunks(frames.values.n_cols()));
    let values = rows.flat_map(|(time, row)| [time].into_iter().chain(row)).copied().collect();
    (Vec::new(), ["seconds".into()].into_iter().chain(names).collect(), values)
}

fn read(path: &Path) -> Result<Sound> {
    if files::is_stdin(path) { Sound::from_wav(&files::read(path)?) } else { Sound::read(path) }
}

/// The name of the folder that holds a file, which is often its label.
fn folder(path: &Path) -> String {
    let name = path.parent().and_then(Path::file_name);
    name.unwrap_or_default().to_string_lossy().into()
}

/// A file, or the WAV files of a folder in sorted order.
fn listed(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = path.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|cause| Error::io("read", path, cause))?;
    files.retain(|file| file.extension().is_some_and(|end| end.eq_ignore_ascii_case("wav")));
    files.sort();
    let name = path.display();
    ensure!(
        !files.is_empty(),
        Data,
        "{name} holds no WAV file; for folders inside it, give {name}/*"
    );
    Ok(files)
}
