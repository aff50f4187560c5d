"""Turning what an agent wrote into what a phone can safely show."""
