//! Table in, predictions out: preprocessing and a model as one file.
