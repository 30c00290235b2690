//! The game that ships with Everzone.
