//! A module per measure. Each checks its results, and prints its figures.

mod cells;
mod dot;
mod histogram;
mod launch;
mod matmul;
mod saxpy;
mod scatter_add;
mod start_up;

use anyhow::Result;

use crate::bench::Bench;

type Measure = fn(&Bench) -> Result<()>;

pub const ALL: [(&str, Measure); 8] = [
    ("start-up", start_up::run),
    ("cells", cells::run),
    ("saxpy", saxpy::run),
    ("scatter-add", scatter_add::run),
    ("dot", dot::run),
    ("histogram", histogram::run),
    ("matmul", matmul::run),
    ("launch", launch::run),
];
