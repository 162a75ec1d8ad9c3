"""Make Dagster's record of the assets agree with the lake, whatever changed the lake.

A new instance knows of no load, and `land`, `restore`, `erase` and `maintain` start no run.
"""
