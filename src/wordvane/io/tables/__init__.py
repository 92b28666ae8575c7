"""Reading and writing tables: CSV, TSV, Parquet, JSON, Excel and data frames."""
