"""What code reads off every turn, beside the verdicts. No model has a say in any of it."""
