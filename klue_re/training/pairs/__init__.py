"""Training the models that label pairs."""
