"""How good is a judge? It is asked about cases whose right verdicts are known."""
