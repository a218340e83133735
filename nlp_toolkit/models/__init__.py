"""Text classifiers, their calibration and their saved format."""
