"""Where typical data lies, on plain arrays."""
