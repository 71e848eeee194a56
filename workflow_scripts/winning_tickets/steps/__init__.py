"""The entry points of the rules. A step reads its inputs, calls the library and writes outputs."""
