//! Everzone's gateway: player sessions and the HTTP API.
