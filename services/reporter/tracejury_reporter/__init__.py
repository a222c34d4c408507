"""Run summaries, digests, comparisons and the pages."""
