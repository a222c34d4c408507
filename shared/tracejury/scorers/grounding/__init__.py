"""Is each figure in the answer supported by what the agent was told? Start reading at audit.py.

Read figures from text:               reader, amounts, moments, units, direction, spelled
Decide which are claims:              answer, claims, names, asides
Gather the evidence:                  told, history, evidence, tables, flattened, facts, fields
Look a claim up, and check its owner: known, lookup, conversion, dates, owners, variants, clauses
Evaluate the working that is shown:   shown/
Search for working that is not:       unshown/, and proposals for the judge's
"""

from tracejury.scorers.grounding.scorer import NumericGrounding

__all__ = ["NumericGrounding"]
