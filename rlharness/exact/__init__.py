"""Dynamic programming: optimal values, and the true value of any policy."""
