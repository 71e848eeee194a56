"""What rules call. Each step reads, calls the library and writes."""
