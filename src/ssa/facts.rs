//! What is known of values.
#[derive(Default)]
pub struct Facts;
