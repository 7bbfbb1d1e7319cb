//! The method store: named, versioned parameter sets, kept as files.
