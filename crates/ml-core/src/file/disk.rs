//! Files, gzipped or not.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;
use std::rc::Rc;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use crate::{Error, Result, ensure};

/// The most bytes that are held from one file, after decompression: 8 GiB.
const MAX_INPUT_BYTES: u64 = 8 << 30;
/// Past this size, a file may be at most `MAX_EXPANSION` times as large as when compressed.
const FREE_EXPANSION_BYTES: u64 = 256 << 20;
const MAX_EXPANSION: u64 = 200;

/// The contents of a file, decompressed if it is gzipped.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|cause| Error::io("read", path, cause))?;
    open(file, true).and_then(read_to_end).map_err(|error| error.at(path.display()))
}

/// As [`read`], from any reader; `name` stands for it in errors.
pub fn read_all(reader: impl Read, name: &Path) -> Result<Vec<u8>> {
    unpack(reader, true).and_then(read_to_end).map_err(|error| error.at(name.display()))
}

/// As [`unpack`], with a quick refusal of a file that is too large.
pub fn open(file: File, is_limited: bool) -> Result<Box<dyn BufRead>> {
    let len = file.metadata().map_err(failure)?.len();
    check_unpacked(len, if is_limited { len } else { 0 })?;
    unpack(file, is_limited)
}

/// The bytes of `input`, decompressed if they are gzipped. If it `is_limited`, reading fails as
/// [`check_unpacked`] does.
pub fn unpack<'a>(mut input: impl Read + 'a, is_limited: bool) -> Result<Box<dyn BufRead + 'a>> {
    // A pipe may give its first bytes one at a time.
    let mut start = Vec::new();
    input.by_ref().take(8).read_to_end(&mut start).map_err(failure)?;
    let is_gzipped = start.starts_with(&[0x1f, 0x8b]);
    let packed = Rc::new(Cell::new(0));
    let tally = Rc::clone(&packed);
    let input = Counted::new(io::Cursor::new(start).chain(input), move |len| {
        tally.set(len);
        Ok(())
    });
    let input: Box<dyn Read> =
        if is_gzipped { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
    let check = move |len| if is_limited { check_unpacked(packed.get(), len) } else { Ok(()) };
    Ok(Box::new(BufReader::new(Counted::new(input, check))))
}

/// The rest of what [`unpack`] gives.
pub fn read_to_end(mut input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map_err(failure)?;
    Ok(bytes)
}

/// Refuses a file that is too large to hold, or that grows as only one made to fill memory does.
pub fn check_unpacked(packed_len: u64, len: u64) -> Result<()> {
    let limit = MAX_INPUT_BYTES >> 30;
    ensure!(len <= MAX_INPUT_BYTES, Limit, "it holds more than the limit of {limit} GiB");
    ensure!(
        len <= FREE_EXPANSION_BYTES.max(packed_len.saturating_mul(MAX_EXPANSION)),
        Limit,
        "it expands to more than the limit of {MAX_EXPANSION} times its size; decompress it first"
    );
    Ok(())
}

/// Why reading failed, without the name of the file.
pub fn failure(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| Error::io("read", Path::new("it"), cause))
}

/// Tells `check` how many bytes have been read in all, after each read.
struct Counted<R, F> {
    input: R,
    len: u64,
    check: F,
}

impl<R: Read, F: Fn(u64) -> Result<()>> Counted<R, F> {
    fn new(input: R, check: F) -> Self {
        Self { input, len: 0, check }
    }
}

impl<R: Read, F: Fn(u64) -> Result<()>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.len += len as u64;
        (self.check)(self.len)?;
        Ok(len)
    }
}

/// Replaces the file at `path` with what `fill` writes, gzipped if the name ends in `.gz`.
/// If anything fails, the file stays as it was. An [`Error`] inside one from `fill` comes back as it is.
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
        replace_atomically(path.canonicalize().as_deref().unwrap_or(path), encode)
    };
    replace()
        .map_err(|cause| cause.downcast().unwrap_or_else(|cause| Error::io("write", path, cause)))
}

#[cfg(not(target_family = "wasm"))]
fn replace_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    fill(&mut file)?;
    file.commit()
}

#[cfg(target_family = "wasm")]
fn replace_atomically(
    _: &Path,
    _: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "WebAssembly has no files; use `to_bytes`"))
}
