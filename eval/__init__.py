"""The judges and metrics behind `ctrlgen eval` and `ctrlgen bench`.

Of the folders here, only `bench` is in the wheel. The others rebuild our models and tables.
"""
