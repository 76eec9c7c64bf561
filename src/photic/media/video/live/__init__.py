"""Receiving and sending live feeds."""
