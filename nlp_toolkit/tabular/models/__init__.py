"""The risk models themselves."""
