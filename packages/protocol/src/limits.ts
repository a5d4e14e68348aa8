const MIB = 1024 * 1024;

export const LIMITS = {
  titleCharacters: 1000,
  textBytes: MIB,
  labels: 100,
  labelCharacters: 200,
  criteria: 100,
  dependencies: 1000,
  subtaskDepth: 32,
  attachmentBytes: 1024 * MIB,
  /** One device's value in a slot outside the log. */
  slotBytes: 256 * 1024,
  requestBytes: 16 * MIB,
  importBytes: 256 * MIB,
  /** Rows of a table, or items or lines of JSON. Tiny ones take far more memory than bytes. */
  importRecords: 1_000_000,
  importBrackets: 10_000_000,
  importCommas: 30_000_000,
  /** In one commit, receipt or sealed part, for the same reason. */
  jsonValues: 500_000,
  /** Of one account. Every epoch is wrapped to each. */
  devices: 32,
  changesPerCommit: 1000,
  /** A relay ends a page of entries once it holds this many, or this many bytes. */
  pageEntries: 2000,
  pageBytes: 4 * MIB,
  /** A full page, then one more entry of the largest size. */
  replyBytes: 24 * MIB,
} as const;
