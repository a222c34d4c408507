"""Golden sets, and runs of them against the agent. Start at `app`."""
