"""Random samples of verdicts that people rule on blind, and the rates that they correct."""
