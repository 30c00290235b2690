//! The Rust client and bot runner for Everzone.
