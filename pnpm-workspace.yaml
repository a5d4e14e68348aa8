packages:
  - packages/*
# .npmrc silences npm alone.
loglevel: info
