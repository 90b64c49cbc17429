//! Tests of the whole product: the real builder, and the programs that it writes.

mod bad_files;
mod cells;
mod config;
mod drivers;
mod examples;
mod faults;
mod field_cases;
mod inspect;
mod install;
mod kernels;
mod rebuilds;
mod releases;
mod support;
