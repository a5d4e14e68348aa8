packages:
  - packages/*
# .npmrc silences npm alone.
loglevel: info
# Every dependency ships its binaries, and the build is a step of its own.
ignoreScripts: true
