"""Second opinions for `diceatlas verify`. Nothing here may use `diceatlas.maths`; a test holds it to that."""
