//! Agent transcripts as cases.
