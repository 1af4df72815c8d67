"""Doing tasks in other processes."""
