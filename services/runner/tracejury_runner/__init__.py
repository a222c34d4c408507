"""Golden runs: ask the agent a set of cases, have the answers scored, and report. Start at `asking`."""
