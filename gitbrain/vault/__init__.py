"""Secrets, encrypted with age. Only the command line reaches this package."""
