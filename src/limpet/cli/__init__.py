"""The `limpet` command, and the files that it reads and writes."""
