"""Images: segments that are kept or hidden, and neighbours from a VAE."""
