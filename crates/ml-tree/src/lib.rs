//! Decision trees, forests and gradient boosting.
