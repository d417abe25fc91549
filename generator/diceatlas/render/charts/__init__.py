"""Charts, drawn as SVG for a page or as a file."""
