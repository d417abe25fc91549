"""What users ask of a model: its answer at one choice of settings, or its table at every combination."""
