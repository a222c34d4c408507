"""Local mode: private servers on loopback that end with their last user."""
