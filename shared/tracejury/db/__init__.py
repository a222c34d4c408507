"""SQL, the record: SQLite in the home, or PostgreSQL for a fleet."""
