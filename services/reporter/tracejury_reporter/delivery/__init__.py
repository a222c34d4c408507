"""Getting a digest out once: `schedule` says when, `editions` stores it, and `sender` carries it."""
