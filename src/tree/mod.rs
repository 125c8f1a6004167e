//! The typed tree IR.
