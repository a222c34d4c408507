"""Everything in SQL as one file, which either kind of database can be restored from."""
