"""Erasures and opt-outs, in files and in tables."""
