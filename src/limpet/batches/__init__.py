"""Many explanations at once: workers, checkpoints and shared rules."""
