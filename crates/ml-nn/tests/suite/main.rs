//! The networks, as users call them. The gradient checks are beside the layers that they reach.

mod contract;
mod feedforward;
mod sequences;
mod training;
