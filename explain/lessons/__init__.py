"""The experiments behind the lessons: small known models, put through the library's own methods."""
