"""The dashboard: Datasette, with one page of our own."""
