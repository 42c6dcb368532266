//! The ml command.
