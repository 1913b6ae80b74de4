# Pools' size limits, as the first release that read them did. Every later release must read this file unchanged.
version: 1
nodePools:
  - {name: burst, minNodes: 2, maxNodes: 20}
