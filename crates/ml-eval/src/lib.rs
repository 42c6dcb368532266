//! Metrics and hypothesis tests.
