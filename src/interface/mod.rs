//! Optimization across stages, and the assignment of slots.
