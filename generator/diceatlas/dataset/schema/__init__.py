"""What derives from the tables' declarations: SQL, Datasette's metadata, the canned queries and the data dictionary."""
