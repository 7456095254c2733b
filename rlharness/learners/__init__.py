"""The learners' contract, exploration, and one short file for each algorithm."""
