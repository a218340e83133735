"""How a setting is defined, once, for Python, the command line, study.toml and the reference.

Nothing heavy is imported here, so that `--help` answers at once.
"""
