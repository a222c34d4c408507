"""The page that breaks the figures down by a tag."""
