"""Figures, the page, and the folder that a study is saved to."""
