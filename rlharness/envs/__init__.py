"""Environments: a finite MDP held as arrays, and what builds one."""
