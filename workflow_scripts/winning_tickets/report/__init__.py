"""Tables and figures. They read the small files of finished runs, never weights or masks."""
