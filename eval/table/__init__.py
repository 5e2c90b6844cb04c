"""The paper's tables, measured here: `make eval-table`."""
