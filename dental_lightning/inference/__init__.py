"""From a raw scan to numbered teeth and their files. Nothing here needs Lightning."""
