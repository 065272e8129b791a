"""Working out what a file's cells mean. The only result is a filled-in study file.

`study.guess` is the way in.
"""
