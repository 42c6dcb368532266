//! Linear and kernel support vector machines.
