"""The figures behind the trends pages."""
