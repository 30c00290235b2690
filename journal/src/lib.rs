//! One Everzone zone's SQLite file and the actor that writes it.
