"""A folder for each command: its settings, its run and its page. None knows which front end calls it."""
