"""One module per command: tables and settings in, a result out."""
