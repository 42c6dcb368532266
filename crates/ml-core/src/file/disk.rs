//! Whole files, gzipped or not.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::bufread::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::{Error, Result, ensure};

/// The most bytes that are read from one file, after decompression: 8 GiB.
pub const MAX_INPUT_BYTES: u64 = 8 << 30;

/// The contents of a file, decompressed if it is gzipped.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, cause);
    let file = File::open(path).map_err(failed)?;
    check_size(file.metadata().map_err(failed)?.len(), path)?;
    read_all(file, path)
}

/// As [`read`], from any reader; `name` stands for it in errors.
pub fn read_all(reader: impl Read, name: &Path) -> Result<Vec<u8>> {
    let bytes = read_bounded(reader, name)?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        return read_bounded(MultiGzDecoder::new(bytes.as_slice()), name);
    }
    Ok(bytes)
}

fn read_bounded(reader: impl Read, name: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|cause| Error::io("read", name, cause))?;
    check_size(bytes.len() as u64, name)?;
    Ok(bytes)
}

fn check_size(n_bytes: u64, name: &Path) -> Result<()> {
    let (name, limit) = (name.display(), MAX_INPUT_BYTES >> 30);
    ensure!(n_bytes <= MAX_INPUT_BYTES, Limit, "{name} holds more than the limit of {limit} GiB");
    Ok(())
}

/// Replaces the file at `path` with what `fill` writes, gzipped if the name ends in `.gz`.
/// If anything fails, the file stays as it was.
pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let encode = |file: &mut dyn Write| {
        let mut out = BufWriter::new(file);
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            let mut packed = BufWriter::new(GzEncoder::new(&mut out, Compression::new(2)));
            fill(&mut packed)?;
            packed.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
        } else {
            fill(&mut out)?;
        }
        out.flush()
    };
    let replace = || {
        // Renaming over a device or a pipe would replace it, and over a link would cut it.
        if path.metadata().is_ok_and(|target| !target.is_file()) {
            return encode(&mut File::create(path)?);
        }
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        encode(&mut file)?;
        file.commit()
    };
    replace().map_err(|cause| Error::io("write", path, cause))
}
