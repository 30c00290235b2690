//! Everzone's zone actor, its supervisor, mail and replication.
