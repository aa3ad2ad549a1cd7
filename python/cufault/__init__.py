"""Fault injection and regression testing for CUDA.

pytest imports this package in every run, so it imports nothing itself.
"""
