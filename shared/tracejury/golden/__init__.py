"""Golden cases, the variants that are run on them, and pass rates over repeats."""
