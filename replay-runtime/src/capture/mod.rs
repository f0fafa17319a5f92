//! Following live transcripts into a store.
