"""Answers as text, CSV, JSON, Markdown and charts, for the command and the site alike."""
