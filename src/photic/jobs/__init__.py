"""Whole runs over photos, clips, live feeds and folders."""
