"""The dashboard: Datasette, with pages of our own."""
