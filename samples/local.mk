# Sample programs.
