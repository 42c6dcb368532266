//! Tables, file readers, encoders, imputers and scalers.
