"""Reads and writes files, with a folder for each family of formats."""
