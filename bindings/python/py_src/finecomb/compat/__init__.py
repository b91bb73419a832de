"""Drop-in modules for the libraries that finecomb replaces, none of which need be installed."""
