//! The changes that an undo makes.
