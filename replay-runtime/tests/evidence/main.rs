//! The flight log and the reports.

mod schemas;
