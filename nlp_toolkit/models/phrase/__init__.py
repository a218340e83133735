"""The default text model."""
