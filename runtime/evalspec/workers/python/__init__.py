"""The Python worker. It runs on 3.10 or later, also where evalspec is not installed.

So these modules import each other relatively, and beyond that only the standard library.
"""
