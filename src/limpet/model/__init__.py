"""The user's model: how it is called, how its answers are read, and who may call it."""
