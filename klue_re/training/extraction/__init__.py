"""Training for the models that find entities and relations in raw text."""
