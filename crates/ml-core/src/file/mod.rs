//! The model file: versioned JSON, exact, written atomically and validated on load.

mod disk;
pub mod exact;

use std::io::Write;
use std::path::Path;

pub use disk::{check_unpacked, failure, open, read, read_all, read_to_end, unpack, write};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, ensure, error};

/// The version of the format that this release writes.
pub const VERSION: u32 = 1;

const FORMAT: &str = "ml-model";

/// Something that can be stored as a model file.
///
/// JSON has no NaN or infinity: a float field that can hold one needs [`exact`].
pub trait Saved: Serialize + DeserializeOwned {
    /// Names the type in the file, as `forest-classifier`.
    const KIND: &'static str;

    /// Refuses contents with which any method would panic or fail to end.
    fn validate(&self) -> Result<()>;
}

#[derive(Serialize, Deserialize)]
struct Envelope<M> {
    format: String,
    version: u32,
    kind: String,
    model: M,
}

/// Writes `model` to `path`, gzipped if the name ends in `.gz`. A failure leaves the file as it was.
pub fn save<M: Saved>(model: &M, path: impl AsRef<Path>) -> Result<()> {
    save_as(M::KIND, model, path.as_ref())
}

pub(crate) fn save_as(kind: &str, model: &impl Serialize, path: &Path) -> Result<()> {
    write(path, |out| {
        // Buffering on this side of the trait object keeps each small write inlined.
        let mut out = std::io::BufWriter::with_capacity(1 << 16, out);
        serde_json::to_writer(&mut out, &envelope(kind, model))?;
        out.write_all(b"\n")?;
        out.flush()
    })
}

/// Reads and validates the model at `path`.
pub fn load<M: Saved>(path: impl AsRef<Path>) -> Result<M> {
    let path = path.as_ref();
    from_bytes(&read(path)?).map_err(|error| error.at(path.display()))
}

/// The JSON of a model file.
pub fn to_bytes<M: Saved>(model: &M) -> Result<Vec<u8>> {
    serde_json::to_vec(&envelope(M::KIND, model))
        .map_err(|cause| error!(ModelFile, "the model cannot be saved: {cause}"))
}

/// Parses and validates the JSON of a model file.
pub fn from_bytes<M: Saved>(json: &[u8]) -> Result<M> {
    match serde_json::from_slice::<Envelope<M>>(json) {
        Ok(file) => {
            file.check::<M>()?;
            file.model.validate().map_err(damaged)?;
            Ok(file.model)
        }
        // Another version or kind explains the failure better than the parser can.
        Err(cause) => Err(header(json)?.check::<M>().err().unwrap_or_else(|| damaged(cause))),
    }
}

/// The [`Saved::KIND`] of the model in the JSON of a model file.
pub fn kind(json: &[u8]) -> Result<String> {
    Ok(header(json)?.kind)
}

fn header(json: &[u8]) -> Result<Envelope<serde::de::IgnoredAny>> {
    serde_json::from_slice(json)
        .map_err(|cause| error!(ModelFile, "not a model file, or a damaged one: {cause}"))
}

fn envelope<M>(kind: &str, model: M) -> Envelope<M> {
    Envelope { format: FORMAT.into(), version: VERSION, kind: kind.into(), model }
}

impl<T> Envelope<T> {
    fn check<M: Saved>(&self) -> Result<()> {
        let Self { format, version, kind, .. } = self;
        ensure!(format == FORMAT, ModelFile, "not a model file: its format is {format:?}");
        ensure!(
            *version == VERSION,
            ModelFile,
            "the model file has version {version}, but this release reads {VERSION}; upgrade ml"
        );
        ensure!(kind == M::KIND, ModelFile, "expected a {} model, got a {kind} model", M::KIND);
        Ok(())
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    error!(ModelFile, "the model file is damaged: {cause}")
}

/// For [`Saved::validate`]: refuses an array of the wrong length.
pub fn check_len(name: &str, len: usize, expected: usize) -> Result<()> {
    ensure!(len == expected, ModelFile, "{name} has {len} entries, not {expected}");
    Ok(())
}
