"""One profile's long-term memory. `service.Memory` is the way in."""
