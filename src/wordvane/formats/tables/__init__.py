"""Vectors in tables: CSV, TSV, Parquet, Excel, JSON records and data frames."""
