"""The SQLite journal that every process shares, and what is projected from it."""
