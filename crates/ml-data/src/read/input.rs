//! Where bytes come from.

use std::fs::File;
use std::io::{BufRead, Cursor, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ml_core::{Error, Result, file};

/// Bytes that can be read from their start, more than once unless they are a stream.
pub(super) enum Input<'a> {
    File(PathBuf),
    Memory(Shared),
    Stream(Box<dyn Read + 'a>),
}

#[derive(Clone)]
pub(super) struct Shared(Rc<Vec<u8>>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl<'a> Input<'a> {
    /// A file, or a pipe that has a name.
    pub(super) fn at(path: &Path) -> Result<Self> {
        let failed = |cause| Error::io("read", path, cause);
        let file = File::open(path).map_err(failed)?;
        let is_file = file.metadata().map_err(failed)?.is_file();
        Ok(if is_file { Self::File(path.into()) } else { Self::Stream(Box::new(file)) })
    }

    pub(super) fn memory(bytes: Vec<u8>) -> Self {
        Self::Memory(Shared(Rc::new(bytes)))
    }

    /// The number of bytes, as they are stored; 0 of a stream.
    pub(super) fn n_bytes(&self) -> u64 {
        match self {
            Self::File(path) => path.metadata().map_or(0, |file| file.len()),
            Self::Memory(bytes) => bytes.0.len() as u64,
            Self::Stream(_) => 0,
        }
    }

    #[cfg(feature = "parquet")]
    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The bytes, decompressed. Unless they `are_streamed`, they are limited in size and can be
    /// opened again.
    pub(super) fn open(&mut self, are_streamed: bool) -> Result<Box<dyn BufRead + 'a>> {
        let is_limited = !are_streamed;
        match self {
            Self::File(path) => file::open(File::open(path).map_err(file::failure)?, is_limited),
            Self::Memory(bytes) => file::unpack(Cursor::new(bytes.clone()), is_limited),
            Self::Stream(stream) => {
                let stream = std::mem::replace(stream, Box::new(std::io::empty()));
                let bytes = file::unpack(stream, is_limited)?;
                if are_streamed {
                    return Ok(bytes);
                }
                *self = Self::memory(file::read_to_end(bytes)?);
                self.open(false)
            }
        }
    }
}
