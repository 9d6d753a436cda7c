"""From the arguments of a public method to a job for the scheduler.

Each method is a frozen record of checked options, whose `job(x)` serves one instance or many.
"""
