"""What the replicas share about the judge: remembered replies, spend and limits."""
