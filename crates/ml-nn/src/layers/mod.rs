//! The layers. Each has a forward pass, and a backward pass that leaves the derivative of the loss
//! (the deltas) beside each value. No row's result depends on the rows that are computed with it.

pub(crate) mod attention;
pub(crate) mod convolution;
mod embedding;
mod gru;
mod linear;
mod signal;
mod stack;

pub(crate) use embedding::{Embedding, Lookup};
pub(crate) use gru::{Direction, Gru, GruTrace};
pub(crate) use linear::{Input, Linear};
pub use signal::Activation;
pub(crate) use signal::{Noise, Signal};
pub(crate) use stack::{Stack, StackTrace};
