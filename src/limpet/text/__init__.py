"""Text: its units, conditions and generators."""
