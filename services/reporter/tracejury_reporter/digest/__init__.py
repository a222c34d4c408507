"""A day's digest: `build` makes the one `model.Digest`, `outline` words it, and renderers lay it out."""
