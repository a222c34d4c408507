"""Tables that people keep in CSV, XLSX or JSON Lines files, as rows of text."""

from tracejury.sheets.reading import read_table
from tracejury.sheets.rows import Columns, Row, Table
from tracejury.sheets.writing import write_table

__all__ = ["Columns", "Row", "Table", "read_table", "write_table"]
