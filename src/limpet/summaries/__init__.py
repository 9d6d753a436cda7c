"""A few explanations that together describe the model: the papers' submodular picks."""
