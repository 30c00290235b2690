//! Looks up history and runs undos, as an operator would.
