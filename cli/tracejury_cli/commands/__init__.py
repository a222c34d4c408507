"""The commands. Each imports its services and views when it runs, so that --help stays fast."""
