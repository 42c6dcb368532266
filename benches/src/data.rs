//! Reads the arrays that `peers/harness/data.py` wrote.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ml_core::bytemuck::{self, Pod};
use ml_core::{FeatureMatrix, Features, Real};
use serde::Deserialize;

#[derive(Deserialize)]
struct Manifest {
    arrays: BTreeMap<String, Layout>,
    categorical: Vec<usize>,
}

#[derive(Deserialize)]
struct Layout {
    dtype: String,
    shape: Vec<usize>,
    sparse: bool,
}

/// The input of a row. Asking for a part that it lacks panics.
pub struct Data {
    folder: PathBuf,
    matrices: BTreeMap<String, FeatureMatrix>,
    vectors: BTreeMap<String, Vec<f64>>,
}

impl Data {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let manifest: Manifest = serde_json::from_slice(&std::fs::read(folder.join("data.json"))?)?;
        let (mut matrices, mut vectors) = (BTreeMap::new(), BTreeMap::new());
        for (name, layout) in manifest.arrays {
            let path = folder.join(&name);
            if layout.shape.len() == 2 {
                let read = if layout.dtype == "float32" { matrix::<f32> } else { matrix::<f64> };
                let marks = manifest.categorical.clone();
                matrices.insert(name, read(&path, &layout)?.with_categorical(marks));
            } else {
                vectors.insert(name, values(&path)?);
            }
        }
        Ok(Self { folder: folder.into(), matrices, vectors })
    }

    /// The training rows.
    pub fn x(&self) -> Features<'_> {
        self.matrix("x")
    }

    /// The rows to predict.
    pub fn x_test(&self) -> Features<'_> {
        self.matrix("x_test")
    }

    /// The training targets.
    pub fn y(&self) -> &[f64] {
        self.vector("y")
    }

    /// The training targets as class labels.
    pub fn labels(&self) -> Vec<i32> {
        self.y().iter().map(|&label| label as i32).collect()
    }

    /// A two-dimensional array by name.
    pub fn matrix(&self, name: &str) -> Features<'_> {
        self.matrices.get(name).unwrap_or_else(|| panic!("the input has no matrix {name}")).view()
    }

    /// A one-dimensional array by name.
    pub fn vector(&self, name: &str) -> &[f64] {
        self.vectors.get(name).unwrap_or_else(|| panic!("the input has no vector {name}"))
    }

    /// Where one of the input's `files` is.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

fn matrix<T: Real>(path: &Path, layout: &Layout) -> Result<FeatureMatrix> {
    let (n_rows, n_cols, stored) = (layout.shape[0], layout.shape[1], values::<T>(path)?);
    if !layout.sparse {
        return Ok(FeatureMatrix::row_major(stored, n_rows, n_cols)?);
    }
    let indices = |part| -> Result<Vec<usize>> {
        Ok(values::<u32>(&path.with_extension(part))?.into_iter().map(|i| i as usize).collect())
    };
    Ok(FeatureMatrix::sparse(n_cols, indices("indptr")?, indices("indices")?, stored)?)
}

fn values<T: Pod>(path: &Path) -> Result<Vec<T>> {
    let mut file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    let mut values = vec![T::zeroed(); file.metadata()?.len() as usize / size_of::<T>()];
    file.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    Ok(values)
}
