# The exporter needs no configuration. To give it some, replace this file from an overlay: see docs/deploy.md.
version: 1
